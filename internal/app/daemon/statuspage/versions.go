package statuspage

import (
	"context"
	"net/http"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/seen"
	"github.com/wikisync/wikisync/syncer"
)

// fileTimeline is the history of one file, and what the folder has now.
type fileTimeline struct {
	timeline
	Exists bool `json:"exists"`
	// Content is zero if there is no file. It is left out for what cannot be read as one, such as a link or a folder.
	Content *digest.Hash `json:"content,omitempty"`
}

func namedFile(r *http.Request) (string, error) {
	path := bundlepath.Normal(r.URL.Query().Get("path"))
	if err := bundlepath.Check(path); err != nil {
		return "", fault.New(fault.Usage, "%q cannot be used: %w", path, err).WithHint("pick a file from the history")
	}
	return path, nil
}

// current returns what the folder has at path, or nil if it has no such file.
func current(ctx context.Context, engine *syncer.Bundle, path string) (content []byte, err error) {
	_, err = engine.Edit(ctx, func(files *syncer.Editor) (err error) {
		content, err = files.Read(path)
		return err
	})
	return content, err
}

func serveVersions(w http.ResponseWriter, r *http.Request, b Bundle) error {
	path, err := namedFile(r)
	if err != nil {
		return err
	}
	return replyIfNew(w, r, []any{ledgerWritten(b), written(b, path), r.URL.Query().Get("limit")}, func() (fileTimeline, error) {
		return read(b, func(engine *syncer.Bundle) (shown fileTimeline, err error) {
			// The content comes first: if it changes meanwhile, a restore is refused.
			if content, err := current(r.Context(), engine, path); content != nil {
				shown.Exists, shown.Content = true, new(digest.Of(content))
			} else if err == nil {
				shown.Content = new(digest.Hash)
			}
			shown.timeline, err = readTimeline(r, b, engine, path)
			return shown, err
		})
	})
}

// serveWords compares the versions `from` and `to` of a file. "now" is what the folder has, and "" is no file.
func serveWords(w http.ResponseWriter, r *http.Request, b Bundle) error {
	path, err := namedFile(r)
	if err != nil {
		return err
	}
	var texts [2][]byte
	err = consult(r, b, "wikisync show", func(ctx context.Context, engine *syncer.Bundle) (err error) {
		for i, name := range []string{r.URL.Query().Get("from"), r.URL.Query().Get("to")} {
			if name == "now" {
				texts[i], err = current(ctx, engine, path)
			} else if name != "" {
				_, texts[i], err = engine.Show(ctx, syncer.ShowRequest{Path: path, Version: name})
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return reply(w, struct {
		wordDiff
		// Made: there was no file before.
		Made bool `json:"made"`
	}{diffWords(texts[0], texts[1]), texts[0] == nil})
}

func serveRestoreVersion(w http.ResponseWriter, r *http.Request, b Bundle) error {
	path, err := namedFile(r)
	if err != nil {
		return err
	}
	var asked struct {
		Version string `json:"version"`
		// Content is the one that the page showed.
		Content *digest.Hash `json:"content"`
	}
	if err := decode(w, r, &asked); err != nil {
		return err
	}
	if asked.Content == nil {
		return fault.New(fault.Usage, "the request does not say which text was shown").WithHint("reload the page")
	}
	return change(w, r, b, func(ctx context.Context, engine *syncer.Bundle) ([]string, error) {
		return []string{path}, promptly(r.WithContext(seen.WithContent(ctx, *asked.Content)), "wikisync restore --version", func(ctx context.Context) error {
			return engine.RestoreVersion(ctx, path, asked.Version)
		})
	})
}
