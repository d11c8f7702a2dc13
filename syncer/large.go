package syncer

import (
	"context"
	"io"

	"github.com/wikisync/wikisync/internal/base/revision"
	"github.com/wikisync/wikisync/syncer/internal/decide"
	"github.com/wikisync/wikisync/syncer/internal/local"
)

// This file has what the commands do with a file that is too large to load.

// ShowTo is Show for a file of any size: it writes the text to w. Nothing is written unless all of it has been checked.
func (b *Bundle) ShowTo(ctx context.Context, request ShowRequest, w io.Writer) error {
	found, err := b.find(ctx, request)
	if err != nil {
		return err
	}
	defer found.Spool.Close()
	if found.Large != nil {
		_, err = found.Large.WriteTo(w)
	} else {
		_, err = w.Write(found.Content)
	}
	return err
}

// takesSideOfLarge reports whether a person picks a side of a plain conflict, of which no text need be compared.
func (r *run) takesSideOfLarge(p *pass, resolution Resolution) bool {
	path := resolution.Path
	reason, bySight := p.Outcome.Held[path].Reason, resolution.IfLocal+resolution.IfRemote != ""
	plain := reason == decide.Conflict || reason == decide.NoAncestor
	return plain && resolution.Take != "" && !bySight && !revision.IsAgent(r.ctx) && r.tree.Opaque(r.tree.Look(path)) != nil
}

func (r *run) resolveLarge(p *pass, resolution Resolution) error {
	v := p.state.View(resolution.Path)
	r.indexer.Owe(p.state, v.Path)
	chosen := v.Local.Hash
	if resolution.Take == SideRemote {
		content, large, err := p.state.OpenRemote(v)
		if err != nil {
			return err
		}
		w := local.Replace(v.Local, content, local.ByResolution)
		if chosen, w.Large = v.Remote.Hash, large; p.state.Can.Modes {
			w.Mode = v.Remote.File.Mode
		}
		if err := r.installer.All(w); err != nil {
			return err
		}
	}
	r.tree.MarkForFlush(r.tree.Look(v.Path))
	p.state.SetBase(v.Path, v.Remote, v.Downloaded)
	p.state.SetConflict(v.Path, false)
	r.remotes.Approve(v.Path, chosen)
	r.changes.Add(p.Name, v.Path, decide.Resolved)
	return nil
}
