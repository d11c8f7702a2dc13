package statuspage

import (
	"context"
	"net/http"
	"strings"

	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/syncer"
)

// dispute returns the sides of the conflict or emptied file that the request
// names, as the last run saw them. It asks the remote only for what the ledger lacks.
func dispute(r *http.Request, engine *syncer.Bundle) (*syncer.Difference, error) {
	path, remote := r.URL.Query().Get("path"), r.URL.Query().Get("remote")
	if path == "" {
		return nil, fault.New(fault.Usage, "no file was named").WithHint("pick one from the bundle's page")
	}
	for _, offline := range []bool{true, false} {
		var found *syncer.Difference
		err := promptly(r, "wikisync diff", func(ctx context.Context) error {
			return engine.Diff(ctx, path, offline, func(d syncer.Difference) error {
				if d.Path == path && d.RemoteName == remote && (d.Kind == syncer.KindConflict || d.Kind == syncer.KindEmptied || d.Kind == syncer.KindDestructive) {
					found = &d
				}
				return nil
			})
		})
		if err != nil || found != nil {
			return found, err
		}
	}
	return nil, fault.New(fault.NotFound, "%s is no longer in conflict", path).WithHint("go back to the bundle")
}

type side struct {
	Hash string `json:"hash"`
	Size int    `json:"size"`
}

func sideOf(content []byte) side { return side{digest.Of(content).String(), len(content)} }

func serveConflict(w http.ResponseWriter, r *http.Request, b Bundle) error {
	d, err := read(b, func(engine *syncer.Bundle) (*syncer.Difference, error) { return dispute(r, engine) })
	if err != nil {
		return err
	}
	shown := struct {
		Kind     syncer.Kind `json:"kind"`
		Local    side        `json:"local"`
		Remote   side        `json:"remote"`
		Obstacle string      `json:"obstacle,omitempty"`
		Blocks   []block     `json:"blocks"`
		// Narrowed is what a person who combines the sides starts from: Blocks, less what merges.
		Narrowed []block `json:"narrowed,omitempty"`
	}{d.Kind, sideOf(d.Local), sideOf(d.Remote), obstacle(d.Local, d.Remote), []block{}, nil}
	if shown.Obstacle == "" {
		shown.Blocks = compare(d.Base, d.Local, d.Remote)
	}
	if len(shown.Blocks) > maxBlocks {
		shown.Obstacle, shown.Blocks = "large", []block{}
	}
	if shown.Obstacle == "" {
		local, remote := d.Narrowed()
		shown.Narrowed = compare(d.Base, local, remote)
	}
	return reply(w, shown)
}

// serveSide sends one side's bytes as a download, which no browser renders.
func serveSide(w http.ResponseWriter, r *http.Request, b Bundle) error {
	d, err := read(b, func(engine *syncer.Bundle) (*syncer.Difference, error) { return dispute(r, engine) })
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
		d, err := dispute(r, engine)
		if err != nil {
			return nil, err
		}
		if sideOf(d.Local).Hash != c.IfLocal || sideOf(d.Remote).Hash != c.IfRemote {
			return nil, fault.New(fault.Contended, "%s has changed since it was shown", d.Path).WithHint("look at it again")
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
