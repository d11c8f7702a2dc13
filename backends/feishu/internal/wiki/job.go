package wiki

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/backends/feishu/internal/block"
	"github.com/wikisync/wikisync/backends/feishu/internal/editor"
	"github.com/wikisync/wikisync/backends/feishu/internal/feishuapi"
	"github.com/wikisync/wikisync/backends/feishu/internal/markdown"
	"github.com/wikisync/wikisync/backends/feishu/internal/wikidata"
	"github.com/wikisync/wikisync/backends/feishu/internal/wikitree"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/format/diff3"
)

func (b *Backend) editorOf(ctx context.Context, journal string, images map[string]digest.Hash) editor.Editor {
	return editor.Editor{Client: b.api, Journal: journal, Load: func(path string) ([]byte, error) { return b.loadImage(ctx, path, images[path]) }}
}

func (b *Backend) journalOf(token string) string { return filepath.Join(b.journals, fileName(token)) }

// publish makes a page that has just been checked read as text: its blocks, then its title, then its entry.
func (w *writing) publish(ctx context.Context, p *page, text []byte, r request) error {
	edit, j, err := w.prepare(p, text, r)
	if err != nil {
		return err
	}
	if err := w.traceJob(ctx, p, edit, j); err != nil {
		return err
	}
	note, err := json.Marshal(j)
	if err = cmp.Or(err, os.MkdirAll(w.journals, 0o755)); err != nil {
		return err
	}
	result, err := w.editorOf(ctx, w.journalOf(j.Node), j.Images).Run(ctx, p.doc, edit, note)
	return w.complete(ctx, j, result, err)
}

// finish completes what an earlier run left half done or, unless it may write, only notes it.
func (b *Backend) finish(ctx context.Context, mayWrite bool) error {
	jobs, err := b.pendingJobs(ctx)
	moves := b.moves.all()
	b.unfinished = map[string]error{}
	for token := range moves {
		b.unfinished[token] = nil
	}
	for _, j := range jobs {
		b.unfinished[j.Node] = nil
	}
	if err != nil || !mayWrite {
		return err
	}
	w := b.begin()
	defer w.end()
	if b.data.Unfinished() {
		if err := b.store(ctx, wikidata.Change{}); err != nil {
			return err
		}
	}
	goOn := func(err error) bool { return err == nil || isOnePaths(err) || b.isOnePages(err) }
	for _, j := range jobs {
		delete(b.checked, j.Node)
		result, err := b.editorOf(ctx, b.journalOf(j.Node), j.Images).Resume(ctx)
		if err = w.complete(ctx, j, result, err); !goOn(err) {
			return err
		}
	}
	for _, m := range moves {
		if err := w.carryOut(ctx, m); !goOn(err) {
			return err
		}
	}
	if _, err := w.relink(ctx); err != nil || len(b.unfinished) > 0 {
		return err
	}
	var heard []wikidata.Key
	for _, clash := range b.data.Clashes() {
		heard = append(heard, clash.Key)
	}
	if len(heard) == 0 {
		return nil
	}
	return b.data.Acknowledge(heard...)
}

func (b *Backend) pendingJobs(ctx context.Context) (jobs []*job, _ error) {
	files, _ := os.ReadDir(b.journals)
	for _, file := range files {
		if strings.Contains(file.Name(), ".") {
			continue // a temporary one
		}
		j, journal := &job{}, editor.Editor{Journal: filepath.Join(b.journals, file.Name())}
		note, found, err := journal.Pending()
		switch {
		case fault.Is(err, fault.NewerFormat):
			return nil, err
		case err != nil || found && json.Unmarshal(note, j) != nil:
			b.log.WarnContext(ctx, "the journal of a change to a page is damaged, so the page is taken as it stands", "file", journal.Journal, "error", err)
			if err := journal.Forget(); err != nil {
				return nil, err
			}
		case found:
			jobs = append(jobs, j)
		}
	}
	return jobs, nil
}

// complete does the rest of a job whose blocks the editor has written, or has given up on with refusal.
// It may be repeated. Until it has succeeded the journal stays, and the page is not synced.
func (w *writing) complete(ctx context.Context, j *job, result editor.Result, refusal error) error {
	var overwritten []byte
	err := refusal
	if result.Ended {
		overwritten, err = w.record(ctx, j, result, refusal == nil)
	}
	if err != nil || !result.Ended {
		if _, found, _ := (editor.Editor{Journal: w.journalOf(j.Node)}).Pending(); !found {
			return err
		}
		w.unfinished[j.Node] = err
		return unfinishedError{err}
	}
	delete(w.unfinished, j.Node)
	for _, lost := range result.Lost {
		w.log.WarnContext(ctx, "an edit in Feishu raced with this one, which removed something that cannot be made again; the page's history there has it",
			"page", j.Path, "what", lost.What, "revision", lost.Revision)
	}
	p, err := w.noteWritten(ctx, j, result.Document)
	if err == nil && p != nil && overwritten != nil && (j.Upkeep || j.Empties || refusal != nil) {
		err = w.putBack(ctx, p, j, overwritten)
	}
	if err != nil {
		w.log.WarnContext(ctx, "cannot check a page after changing it", "page", j.Path, "error", err)
	}
	return refusal
}

// record writes a job's title and entries, keeps what it overwrote, and ends it.
func (w *writing) record(ctx context.Context, j *job, result editor.Result, done bool) (overwritten []byte, err error) {
	maps.Copy(w.media, result.Media)
	media := map[string]string{}
	for twin, original := range result.Copies {
		if path := cmp.Or(result.Media[original], w.seen[j.Node].pictures()[original]); path != "" {
			media[twin] = path
		}
	}
	maps.Copy(media, result.Media)
	change := wikidata.Change{Set: w.imageEntries(media, j.Images)}
	if done && j.Entry != nil {
		if err := w.retitle(ctx, j); err != nil {
			return nil, err
		}
		change.Set = append(change.Set, wikidata.Entry{Key: pageKey(j.Node), Page: *j.Entry})
		change.Pins = w.tree.Pins()
	}
	if len(change.Set) > 0 {
		if err = w.store(ctx, change); err == nil && j.After != "" {
			err = w.trustStored()
		}
		if err != nil {
			return nil, err
		}
	}
	if overwritten, err = w.overwrittenBy(ctx, j, result, change); err != nil {
		return nil, err
	}
	if done && j.Spelling != nil {
		err = w.spellings.put(j.Node, j.Spelling)
	} else if done {
		err = w.spellings.remove(j.Node)
	}
	if done && !j.Upkeep && err == nil {
		err = w.writes.put(j.Node, &lastWrite{After: j.After, Overwritten: overwritten, Text: j.Text, Revision: result.Document.Revision})
	}
	if err == nil {
		err = editor.Editor{Journal: w.journalOf(j.Node)}.Forget()
	}
	if err == nil {
		err = w.data.Acknowledge(pageKey(j.Node))
	}
	return overwritten, err
}

// retitle leaves a title that somebody has changed meanwhile. If Feishu refuses ours, the page keeps its old one.
func (w *writing) retitle(ctx context.Context, j *job) error {
	n, place := w.outline.Nodes[j.Node], &j.Entry.Place
	if n == nil || wikitree.SameTitle(n.Title, place.Title) || n.Title != j.OldTitle {
		return nil
	}
	err := w.api.RetitleNode(ctx, w.outline.Space, n.Token, place.Title)
	if err == nil {
		n.Title, n.OtherTitle = place.Title, ""
	} else if feishuapi.IsRefusal(err) && feishuapi.KindOf(err) != feishuapi.Scope {
		w.log.WarnContext(ctx, "the page keeps its old title in Feishu", "page", j.Path, "error", err)
		place.Title, err = n.Title, nil
	}
	return err
}

// overwrittenBy returns the page's earlier text with the changes by others that a job replaced, in its blocks or in its entry.
func (w *writing) overwrittenBy(ctx context.Context, j *job, result editor.Result, change wikidata.Change) ([]byte, error) {
	source, doc, raced := j.Was, result.Overwritten, result.Overwritten != nil
	for _, clash := range w.data.Clashes() {
		if clash.Key != pageKey(j.Node) || j.Entry == nil {
			continue
		}
		if source, raced = clash.Page.Source, true; clash.Ours { // theirs stands, though the blocks are ours
			theirs, _, err := w.data.Get(clash.Key)
			if source = theirs.Page.Source; err == nil {
				err = w.store(ctx, change)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	if !raced {
		return nil, nil
	}
	doc = cmp.Or(doc, w.blocks.get(j.Node), result.Document)
	names, err := w.namesFor(ctx, j.Path, doc, source)
	if err != nil {
		return nil, err
	}
	text, err := markdown.Pull(source, doc, names)
	if err != nil {
		w.log.WarnContext(ctx, "an edit in Feishu was overwritten and cannot be read; the page's history there has it", "page", j.Path, "revision", doc.Revision, "error", err)
		return nil, nil
	} else if bytes.Equal(text, j.Text) || fileOf(j.Path, j.Node, digest.Of(text)).Version == j.After {
		return nil, nil
	}
	return append([]byte{}, text...), nil
}

// noteWritten takes the editor's document for the page's. It returns no page if the node has left.
func (w *writing) noteWritten(ctx context.Context, j *job, doc *block.Document) (*page, error) {
	item, n := w.tree.Of(j.Node), w.outline.Nodes[j.Node]
	if item == nil || n.Hidden || doc == nil {
		return nil, nil
	}
	if err := w.blocks.put(j.Node, doc); err != nil {
		return nil, err
	}
	// Any later edit moves a time that was to be trusted before this one.
	checked := w.checked[j.Node] && w.seen[j.Node] != nil
	sure := checked && w.seen[j.Node].Sure
	seen := w.noteCheck(n, doc.Revision, w.api.Clock.Replied)
	seen.Sure, seen.Shown, w.checked[j.Node] = sure, seen.Shown && !j.Empties, checked
	return w.render(ctx, item, doc)
}

// putBack restores an edit that a job overwrote, where no audit will.
func (w *writing) putBack(ctx context.Context, p *page, j *job, overwritten []byte) error {
	if merged, ok := diff3.Merge(string(j.Text), string(p.text), string(overwritten)); ok {
		overwritten = []byte(merged)
	}
	err := w.publish(ctx, p, overwritten, request{Upkeep: true})
	if _, refused := errors.AsType[*backends.Problem](err); refused {
		return errors.Join(errors.New("an edit in Feishu was overwritten, and the page's history there has it"), err)
	}
	return err
}
