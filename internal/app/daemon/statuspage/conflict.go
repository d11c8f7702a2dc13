package statuspage

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/seen"
	"github.com/wikisync/wikisync/syncer"
)

// disputable are the kinds that a person settles by looking at two sides. Diff shows a rejected file only if a review rejected it.
var disputable = []syncer.Kind{syncer.KindConflict, syncer.KindEmptied, syncer.KindDestructive, syncer.KindRejected}

// listedDispute returns what the daemon's status says of the file that the request names.
func listedDispute(r *http.Request, b Bundle) (syncer.Attention, bool) {
	path, remote := r.URL.Query().Get("path"), r.URL.Query().Get("remote")
	for _, item := range b.Status().Attention {
		if item.Path == path && item.Remote == remote && slices.Contains(disputable, item.Kind) {
			return item, true
		}
	}
	return syncer.Attention{}, false
}

// serveDisputed is cheap enough to poll. A change in its reply means that the sides are worth another look.
func serveDisputed(w http.ResponseWriter, r *http.Request, b Bundle) error {
	item, _ := listedDispute(r, b)
	return reply(w, item)
}

// dispute returns the sides of the file that the request names, as the last run saw
// them. It asks the remote only for content that the ledger lacks, of a file that is listed.
func dispute(r *http.Request, b Bundle, engine *syncer.Bundle) (found *syncer.Difference, err error) {
	path, remote := r.URL.Query().Get("path"), r.URL.Query().Get("remote")
	if path == "" {
		return nil, fault.New(fault.Usage, "no file was named").WithHint("pick one from the bundle's page")
	}
	look := func(offline bool) error {
		return promptly(r, "wikisync diff", func(ctx context.Context) error {
			return engine.Diff(ctx, path, offline, func(d syncer.Difference) error {
				if d.Path == path && d.RemoteName == remote && slices.Contains(disputable, d.Kind) {
					found = &d
				}
				return nil
			})
		})
	}
	if err = look(true); err == nil && found == nil {
		if _, listed := listedDispute(r, b); listed {
			err = look(false)
		}
	}
	if err == nil && found == nil {
		err = fault.New(fault.NotFound, "%s is no longer in conflict", path).WithHint("go back to the bundle")
	}
	return found, err
}

func readDispute(r *http.Request, b Bundle) (*syncer.Difference, error) {
	return read(b, func(engine *syncer.Bundle) (*syncer.Difference, error) { return dispute(r, b, engine) })
}

type side struct {
	Hash   string `json:"hash"`
	Size   int    `json:"size"`
	Absent bool   `json:"absent,omitempty"`
	Author string `json:"author,omitempty"`
}

func hashOf(content []byte) string { return digest.Of(content).String() }

type shownDispute struct {
	Kind syncer.Kind `json:"kind"`
	// Base stays the same for as long as this is the same conflict.
	Base     string  `json:"base"`
	Local    side    `json:"local"`
	Remote   side    `json:"remote"`
	Obstacle string  `json:"obstacle,omitempty"`
	Blocks   []block `json:"blocks"`
	// Narrowed is what a person who combines the sides starts from: Blocks, less what merges.
	Narrowed []block `json:"narrowed,omitempty"`
}

func show(d syncer.Difference, item syncer.Attention) shownDispute {
	shown := shownDispute{
		Kind: d.Kind, Base: hashOf(d.Base), Obstacle: obstacle(d.Local, d.Remote), Blocks: []block{},
		Local:  side{hashOf(d.Local), len(d.Local), d.Local == nil, item.LocalAuthor},
		Remote: side{hashOf(d.Remote), len(d.Remote), d.Remote == nil, item.RemoteAuthor},
	}
	if shown.Obstacle != "" {
		return shown
	}
	if shown.Blocks = compare(d.Path, d.Base, d.Local, d.Remote); len(shown.Blocks) > maxBlocks {
		shown.Obstacle, shown.Blocks = "large", []block{}
		return shown
	}
	local, remote := d.Narrowed()
	shown.Narrowed = compare(d.Path, d.Base, local, remote)
	return shown
}

func serveConflict(w http.ResponseWriter, r *http.Request, b Bundle) error {
	d, err := readDispute(r, b)
	if err != nil {
		return err
	}
	item, _ := listedDispute(r, b)
	return reply(w, show(*d, item))
}

// serveSide sends one side's bytes as a download, which no browser renders.
func serveSide(w http.ResponseWriter, r *http.Request, b Bundle) error {
	d, err := readDispute(r, b)
	if err != nil {
		return err
	}
	content, ok := map[syncer.Side][]byte{syncer.SideLocal: d.Local, syncer.SideRemote: d.Remote}[syncer.Side(r.URL.Query().Get("side"))]
	if !ok {
		return fault.New(fault.Usage, "no side was named").WithHint("ask for local or remote")
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", "attachment")
	_, _ = w.Write(content)
	return nil
}

// choice is a side or a text, with the hashes of the sides that the person saw.
type choice struct {
	Take     syncer.Side `json:"take"`
	Text     string      `json:"text"`
	IfLocal  string      `json:"if_local"`
	IfRemote string      `json:"if_remote"`
}

func serveResolve(w http.ResponseWriter, r *http.Request, b Bundle) error {
	var c choice
	if err := decode(w, r, &c); err != nil {
		return err
	}
	switch {
	case c.IfLocal == "" || c.IfRemote == "":
		return fault.New(fault.Usage, "the request does not say which versions were shown").WithHint("reload the page")
	case (c.Take == "") == (strings.TrimSpace(c.Text) == ""):
		return fault.New(fault.Usage, "give either a side or a text that is not empty").WithHint("a file is deleted only through a plan")
	}
	return change(w, r, b, func(ctx context.Context, engine *syncer.Bundle) ([]string, error) {
		d, err := dispute(r, b, engine)
		if err != nil {
			return nil, err
		}
		if hashOf(d.Local) != c.IfLocal || hashOf(d.Remote) != c.IfRemote {
			return nil, seen.Changed(d.Path)
		}
		resolution := syncer.Resolution{Path: d.Path, From: d.RemoteName, Take: c.Take, IfLocal: c.IfLocal, IfRemote: c.IfRemote}
		if c.Take == "" {
			if obstacle(d.Local, d.Remote) != "" {
				return nil, fault.New(fault.Usage, "%s cannot be edited in a browser", d.Path).WithHint("pick a side, or use wikisync resolve --with FILE")
			}
			model := d.Local
			if len(model) == 0 {
				model = d.Remote
			}
			resolution.Content = savedLike(model, c.Text)
		}
		return []string{d.Path}, engine.Resolve(ctx, resolution)
	})
}
