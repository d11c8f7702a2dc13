package tree

import (
	"errors"
	"io"

	"github.com/wikisync/wikisync/backends/git/internal/object"
	"github.com/wikisync/wikisync/backends/git/internal/pack"
	"github.com/wikisync/wikisync/internal/base/stream"
	"github.com/wikisync/wikisync/internal/format/gitattr"
)

// storeLarge is store for a file that is never in memory. It reads the file once,
// unless git may convert its line ends. loadErr is a failure to read it.
func (r *Root) storeLarge(d *dir, n node, set gitattr.Set, large stream.Content, sink *pack.Writer) (_ node, loadErr, err error) {
	old, size := d.find(n.key), large.Size
	content := gitattr.Content(func(w io.Writer) error {
		loadErr = large.CopyTo(w)
		return loadErr
	})
	drops, err := r.view.settings().Endings.DropsCR(set, content, r.previous(old.ID, size))
	if drops && err == nil {
		content = content.WithLF()
		size, err = content.Size()
	}
	if loadErr != nil {
		return n, loadErr, nil
	} else if err != nil {
		return n, nil, err
	}
	var failed error
	if n.ID, failed, err = sink.AddBlob(size, content, old.ID); failed == nil && err == nil && n.Entry != old.Entry {
		d.edit(n.key, n, nil)
	}
	return n, failed, err
}

// previous is the blob that a file of some size replaces, as far as its line ends count.
func (r *Root) previous(id object.ID, size int64) gitattr.Content {
	return func(w io.Writer) error {
		if id.IsZero() {
			return nil
		}
		old, err := r.view.Source.Get(object.BlobType, id, maxPrevious)
		if large, ok := errors.AsType[*pack.Oversized](err); ok && large.Size <= 2*size {
			return large.To(w)
		} else if ok {
			return nil
		} else if err != nil {
			return err
		}
		return gitattr.Bytes(old)(w)
	}
}
