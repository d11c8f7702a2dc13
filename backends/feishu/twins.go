package feishu

import (
	"context"
	"fmt"
	"slices"

	"github.com/wikisync/wikisync/backends/feishu/internal/feishuapi"
)

// asidePrefix starts the name of a twin that lost. Listings hide it.
const asidePrefix = ".wikisync-twin-"

// ownTwins returns the younger twins in f that the noted call made.
func (b *backend) ownTwins(ctx context.Context, f *folder, n *intent) (strays []feishuapi.Entry, err error) {
	for i, twin := range f.named(n.Name) {
		if i == 0 || twin.Token == n.Replace {
			continue
		}
		if ours, err := b.madeBy(ctx, twin, n); err != nil {
			return nil, err
		} else if ours {
			strays = append(strays, twin)
		}
	}
	return strays, nil
}

func (b *backend) madeBy(ctx context.Context, entry feishuapi.Entry, n *intent) (bool, error) {
	switch {
	case entry.Token == n.made:
		return true, nil
	case !n.unclear || entry.Type != n.Type || int64(entry.Created) < n.Since-1:
		return false, nil
	case entry.Type == feishuapi.TypeFolder:
		return true, nil
	}
	same, err := b.hasContent(ctx, version{token: entry.Token, size: n.Size, hash: n.Hash}, "")
	if feishuapi.KindOf(err) == feishuapi.Denied {
		return false, nil // we can read what we upload
	}
	return same, err
}

// resolveTwins lists, once each, the folders in which the noted calls may have made a
// twin, and moves ours aside where it is the younger. It first waits out the
// second: two makers whose times tie then both see the pair, in the same order.
func (w *writing) resolveTwins(ctx context.Context) (relisted map[string]*folder, err error) {
	if err := w.api.Clock.WaitOut(ctx, w.lastChange); err != nil {
		return nil, err
	}
	relisted = map[string]*folder{}
	for _, n := range slices.DeleteFunc(slices.Clone(w.intents), (*intent).madeNothing) {
		f := relisted[n.Folder]
		if f == nil {
			if f, err = w.relist(ctx, n.Folder); pathError("", err) != nil {
				f = &folder{} // the folder has gone, and its twins with it
			} else if err != nil {
				return nil, err
			}
			relisted[n.Folder] = f
		}
		strays, err := w.ownTwins(ctx, f, n)
		if err != nil {
			return nil, err
		}
		for _, stray := range strays {
			// A twin that Drive will not let us move stays, and is held as a duplicate.
			if err := w.moveAside(ctx, f, stray, f.named(n.Name)[0]); err != nil && pathError("", err) == nil {
				return nil, err
			}
		}
	}
	w.intents = nil
	return relisted, w.dropIntents()
}

// moveAside hides our twin by renaming it. Nothing is deleted: what a folder
// holds goes to the older folder first, but for shortcuts, which Drive does not move.
func (w *writing) moveAside(ctx context.Context, parent *folder, stray, older feishuapi.Entry) error {
	if stray.Type == feishuapi.TypeFolder {
		children, err := w.api.List(ctx, stray.Token)
		if err != nil || len(children) > 0 && older.Type != feishuapi.TypeFolder {
			return err
		}
		for _, child := range children {
			if child.Type == "shortcut" {
				continue
			}
			delete(w.tree.Folders, older.Token)
			if err := w.api.Move(ctx, child, older.Token); err != nil {
				return err
			}
		}
	}
	name := fmt.Sprintf("%s%.40s-%.40s", asidePrefix, stray.Token, stray.Name)
	if err := w.api.Rename(ctx, stray, name); err != nil {
		return err
	}
	parent.find(stray.Token).Name = name
	w.log.InfoContext(ctx, "moved aside a twin that came second", "remote", w.url, "name", name)
	return nil
}
