package wiki

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/backends/feishu/internal/feishuapi"
	"github.com/wikisync/wikisync/backends/feishu/internal/markdown"
	"github.com/wikisync/wikisync/backends/feishu/internal/wikidata"
	"github.com/wikisync/wikisync/backends/feishu/internal/wikitree"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/digest"
)

// fewPages is how many new pages are left for the next listing to confirm, at a call each.
// More are worth waiting out a second for, after which one call gives their times for good.
const fewPages = 8

// creation is the making of some nodes. All are made before any is filled, so that they can link
// to each other, and each is filled and has its entry before it is moved to where people see it.
type creation struct {
	*writing
	// drafts and pages are by path. A folder's node has no draft.
	drafts map[string]*draft
	pages  map[string]*newPage
	// failed has, by path, why a step was not taken.
	failed map[string]error
	// replaced has, by the token of a folder's empty node, that of the revived page which takes its place.
	replaced map[string]string
}

func (w *writing) newCreation() *creation {
	return &creation{w, map[string]*draft{}, map[string]*newPage{}, map[string]error{}, map[string]string{}}
}

func (w *writing) create(ctx context.Context, drafts []*draft) (err error) {
	if len(drafts) == 0 {
		return nil
	}
	c := w.newCreation()
	for _, d := range drafts {
		c.drafts[d.Path] = d
	}
	if c.pages, err = w.revive(ctx, c.drafts); err != nil {
		return err
	}
	var placement wikitree.Placement
	// A page that fails may be the parent of others, which then need another.
	for count := -1; count != len(c.drafts); {
		placement = c.place()
		count = len(c.drafts)
		if err := c.makeReady(ctx, placement.Steps); err != nil {
			return err
		}
		c.dropFailed()
	}
	if err := c.moveIn(ctx, placement); err != nil {
		return err
	}
	for _, step := range placement.Steps {
		if step.Node != "" && c.pages[step.Path] == nil {
			if err := w.isolate(step.Path, c.takeOver(ctx, step)); err != nil {
				return err
			}
		}
	}
	c.dropFailed()
	clear(w.arriving.pages)
	w.catalog = nil
	return c.yield(ctx)
}

func (b *Backend) isEmpty(token string) bool {
	return !b.isShown(b.tree.Of(token)) && b.obstacle(b.tree.Of(token)) == nil
}

func (c *creation) place() wikitree.Placement {
	placement := c.tree.Place(slices.Collect(maps.Keys(c.drafts)), c.isEmpty)
	for _, problem := range placement.Refused {
		if c.refuse(problem.Path, &problem); problem.Kind == backends.Duplicate {
			c.refuse(problem.Path, backends.ErrStale)
		}
		delete(c.drafts, problem.Path)
		delete(c.pages, problem.Path)
		delete(c.arriving.pages, problem.Path)
	}
	return placement
}

// dropFailed gives its Result to each draft that has failed, or whose folder has.
func (c *creation) dropFailed() {
	drafts := maps.Clone(c.drafts)
	for path, why := range c.failed {
		for other := range drafts {
			if other == path || drafts[path] == nil && bundlepath.Within(other, bundlepath.Dir(path)) {
				c.refuse(other, c.pageError(other, backends.Rejected, why))
				delete(c.drafts, other)
				delete(c.arriving.pages, other)
				delete(c.pages, other)
			}
		}
	}
	c.catalog = nil
	clear(c.failed)
}

// fail notes a failure that is one step's alone, and returns any other.
func (c *creation) fail(step wikitree.Step, err error) error {
	if err = c.writeError(step.Path, err); isOnePaths(err) {
		c.failed[step.Path] = err
		return nil
	}
	return err
}

func (c *creation) textOf(step wikitree.Step) []byte {
	if step.Bare {
		return nil
	}
	return c.drafts[step.Path].content
}

// makeReady makes and fills the nodes of steps.
func (c *creation) makeReady(ctx context.Context, steps []wikitree.Step) error {
	for _, step := range steps {
		token := step.Node
		if p := c.pages[step.Path]; p != nil {
			token = p.Token
		} else if token == "" {
			title, _ := titleOf(markdown.Source{Text: c.textOf(step)}, step)
			err := checkTitle(step.Path, title)
			if err == nil {
				p, err = c.stage(ctx, step.Path, title)
			}
			if err != nil {
				if err := c.fail(step, err); err != nil {
					return err
				}
				continue
			}
			c.pages[step.Path], token = p, p.Token
		}
		c.arriving.pages[step.Path], c.catalog = token, nil
	}
	for _, step := range steps {
		if p := c.pages[step.Path]; p != nil && p.source == nil {
			if err := c.fail(step, c.fill(ctx, p, step, c.textOf(step))); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *creation) parentOf(step wikitree.Step) string {
	if p := c.pages[step.Under]; p != nil {
		return p.Token
	} else if step.Under != "" {
		return c.arriving.pages[step.Under]
	}
	return cmp.Or(c.replaced[step.Parent], step.Parent)
}

// moveIn gives the nodes that are ready their entries, and then their places.
func (c *creation) moveIn(ctx context.Context, placement wikitree.Placement) error {
	steps := slices.DeleteFunc(slices.Clone(placement.Steps), func(step wikitree.Step) bool { return c.pages[step.Path] == nil })
	if len(steps) == 0 {
		return nil
	}
	second, err := c.settle(ctx, steps)
	if err != nil {
		return err
	}
	change, media, images := wikidata.Change{Pins: placement.Pins}, map[string]string{}, map[string]digest.Hash{}
	for _, step := range steps {
		p := c.pages[step.Path]
		if !step.Bare {
			if err := traceNewPage(ctx, step.Path, p.Token, c.textOf(step)); err != nil {
				return err
			}
		}
		if step.Node != "" {
			c.replaced[step.Node] = p.Token
		}
		p.Parent = c.parentOf(step)
		place := step.Entry(p.Parent, p.Title, p.named, time.Now().UnixMilli())
		change.Set = append(change.Set, wikidata.Entry{Key: pageKey(p.Token), Page: wikidata.Page{Place: place, Source: *p.source}})
		maps.Copy(media, p.media)
		maps.Copy(images, p.images)
	}
	maps.Copy(c.media, media)
	change.Set = append(c.imageEntries(media, images), change.Set...)
	if err := c.store(ctx, change); err != nil {
		return err
	}
	var moved []wikitree.Step
	for _, step := range steps {
		err := c.failed[step.Under]
		if err == nil {
			err = c.attach(ctx, step)
		}
		if err == nil {
			moved = append(moved, step)
		} else if feishuapi.MayHaveLanded(err) {
			return err
		} else if err := c.fail(step, err); err != nil {
			return err
		}
	}
	if err := c.rebuild(); err != nil {
		return err
	}
	for _, step := range moved {
		if err := c.noteMade(ctx, step, second); err != nil {
			return err
		}
	}
	return nil
}

// settle returns a second that the server had reached while nobody could edit the pages.
func (c *creation) settle(ctx context.Context, steps []wikitree.Step) (second int64, err error) {
	if len(steps) <= fewPages {
		return c.api.Clock.Now(), nil
	}
	if err := c.api.Clock.WaitOut(ctx, c.api.Clock.Replied); err != nil {
		return 0, err
	}
	var documents []string
	for _, step := range steps {
		documents = append(documents, c.pages[step.Path].Document)
	}
	metas, err := c.api.DescribeDocuments(ctx, documents)
	for _, p := range c.pages {
		p.Edited = max(p.Edited, metas[p.Document].Modified)
	}
	return c.api.Clock.Now(), err
}

func (c *creation) attach(ctx context.Context, step wikitree.Step) error {
	p := c.pages[step.Path]
	if !step.Bare {
		if err := c.writes.put(p.Token, &lastWrite{Text: c.textOf(step), Revision: p.doc.Revision}); err != nil {
			return err
		}
	}
	if err := c.api.MoveNode(ctx, c.outline.Space, p.Token, p.Parent); err != nil {
		return err
	}
	c.outline.Nodes[p.Token] = &node{Node: p.Node}
	return c.staged.remove(step.Path)
}

// noteMade gives a page that is in its place its Result, and spares the next listing reading it.
func (c *creation) noteMade(ctx context.Context, step wikitree.Step, second int64) error {
	p := c.pages[step.Path]
	if step.Node != "" {
		if err := c.absorb(ctx, step.Node, p.Token); err != nil && !c.isOnePages(err) {
			return err
		}
	}
	if !step.Bare {
		c.landed(fileOf(step.Path, p.Token, digest.Of(c.textOf(step))))
	}
	if err := c.blocks.put(p.Token, p.doc); err != nil || c.tree.Of(p.Token) == nil {
		return err
	}
	c.noteCheck(c.outline.Nodes[p.Token], p.doc.Revision, second)
	if _, err := c.render(ctx, c.tree.Of(p.Token), p.doc); err != nil && !isOnePaths(err) {
		return err
	}
	return nil
}

// takeOver publishes a page in the empty node of its folder.
func (c *creation) takeOver(ctx context.Context, step wikitree.Step) error {
	item := c.tree.Of(step.Node)
	p, err := c.open(ctx, item, true)
	if err != nil {
		return err
	} else if !isBlank(p.text) {
		return backends.ErrStale
	}
	if item.Path != step.Path {
		place := step.Entry(item.Parent, item.Title, item.Named, time.Now().UnixMilli())
		place.MaybeEmpty = true
		if err := c.store(ctx, wikidata.Change{Pins: map[string]wikitree.Entry{item.Token: place}}); err != nil {
			return err
		}
		if p.item, p.names.path = c.tree.Of(step.Node), step.Path; p.item.Path != step.Path {
			return backends.ErrStale
		}
	}
	text := c.textOf(step)
	p.source, p.spelling = markdown.Source{Text: text}, nil
	return c.put(ctx, p, text, request{})
}

// yield archives each new page whose path another replica claimed a moment earlier, and makes its Put stale.
func (c *creation) yield(ctx context.Context) error {
	for attempt := 1; attempt <= feishuapi.Attempts && c.hasRival(); attempt++ {
		if err := c.api.Backoff(ctx, attempt); err != nil {
			return err
		}
		if err := c.catchUp(ctx); err != nil {
			return err
		}
	}
	for path := range c.drafts {
		p := c.pages[path]
		if p == nil || c.tree.Of(p.Token) == nil || c.tree.Of(p.Token).Path == path {
			continue
		}
		if err := c.archivePage(ctx, c.tree.Of(p.Token)); err != nil {
			return err
		}
		c.refuse(path, backends.ErrStale)
	}
	return nil
}

// hasRival reports whether an entry that claims a new page's path has a node which is yet to be seen.
func (c *creation) hasRival() bool {
	for token, entry := range c.data.Summaries(wikidata.PageKind) {
		if c.drafts[entry.Place.Path] != nil && !entry.Archived && c.outline.Placed[token] != placeOf(entry) {
			return true
		}
	}
	return false
}

// makeFolders takes steps that are all bare, and returns the creation, which knows their nodes.
func (w *writing) makeFolders(ctx context.Context, steps []wikitree.Step) (*creation, error) {
	c := w.newCreation()
	err := c.makeReady(ctx, steps)
	if err == nil && len(c.failed) == 0 {
		err = c.moveIn(ctx, wikitree.Placement{Steps: steps})
	}
	clear(w.arriving.pages)
	w.catalog = nil
	return c, cmp.Or(err, cmp.Or(slices.Collect(maps.Values(c.failed))...))
}
