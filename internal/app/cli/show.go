package cli

import (
	"encoding/base64"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/moment"
	"github.com/wikisync/wikisync/internal/base/plaintext"
	"github.com/wikisync/wikisync/syncer"
)

// shownFile is the JSON of show.
type shownFile struct {
	Path    string      `json:"path"`
	Hash    digest.Hash `json:"hash"`
	Size    int         `json:"size"`
	Content string      `json:"content"`
	// Encoding is base64 for a file that is not UTF-8 text.
	Encoding string `json:"encoding,omitempty"`
}

func (a *app) showCommand() *cobra.Command {
	var request syncer.ShowRequest
	var at string
	command := &cobra.Command{
		Use:   "show PATH",
		Short: "Print a file as it once was",
		Long: "Print a file as it was at a time, or in a version that wikisync history lists. It may have been deleted or moved since.\n" +
			"TIME is an age such as 90m, 2h, 3d or 1w, a local date with or without a time of day, or RFC 3339.",
		Example: "  wikisync show faq.md --at 2h\n  wikisync show faq.md --at '2026-01-02 15:04'\n  wikisync show faq.md --version ID > old.md",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) (err error) {
			if (at == "") == (request.Version == "") {
				return usage("give either --at TIME or --version ID", "say which text of %s to show", args[0])
			}
			if at != "" {
				if request.At, err = moment.Parse(at, time.Now()); err != nil {
					return err
				}
			}
			return a.withBundle(command.Context(), args, func(bundle *syncer.Bundle, paths []string) error {
				request.Path = paths[0]
				if !a.json && !isTerminal(os.Stdout) {
					return bundle.ShowTo(command.Context(), request, os.Stdout)
				}
				path, content, err := bundle.Show(command.Context(), request)
				if err != nil {
					return err
				}
				return a.printFile(path, content)
			})
		},
	}
	command.Flags().StringVar(&at, "at", "", "the `TIME` at which it had the text")
	command.Flags().StringVar(&request.Version, "version", "", "the version's `ID`, from wikisync history")
	command.Flags().BoolVar(&request.Offline, "offline", false, "skip the network")
	return command
}

// printFile writes JSON, or to a terminal, which a file must not steer.
func (a *app) printFile(path string, content []byte) error {
	file, isText := shownFile{Path: path, Hash: digest.Of(content), Size: len(content), Content: string(content)}, plaintext.Check(content) == nil
	switch {
	case a.json:
		if !isText {
			file.Content, file.Encoding = base64.StdEncoding.EncodeToString(content), "base64"
		}
		a.printJSON(file)
		return nil
	case !isText:
		return usage("send it to a file with > FILE", "%s is not text, so it is not printed to a terminal", path)
	default:
		content = []byte(printable(strings.ReplaceAll(file.Content, "\r\n", "\n")))
	}
	_, err := os.Stdout.Write(content)
	return err
}
