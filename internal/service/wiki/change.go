package wiki

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/deed"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/format/okf"
	"github.com/wikisync/wikisync/internal/service/wiki/pagecache"
)

const statusDeprecated = "deprecated"

// Change is a request to Create or Update.
type Change struct {
	ID string
	Fields
	Part
	// Set holds KEY=VALUE for any keys of the frontmatter, as okf.ReadValue reads a value. Unset holds keys to remove.
	Set, Unset []string
	// Whole says that Body is meant, though it stops where Read cuts the text short.
	Whole bool
	// IfMatch, when set, is the Concept.Hash that the file must still have.
	IfMatch string
	// Base, when set, is the Concept.Hash of the text that the change was made against. What came since is merged.
	Base string
	Approval
}

// OnlyVerifies reports whether the change has no edit, so that all it can do is record a confirmation.
func (c Change) OnlyVerifies() bool {
	return c.Fields == (Fields{}) && c.Part == (Part{}) && len(c.Set)+len(c.Unset) == 0
}

func (c Change) check() ([]okf.Key, error) {
	if err := cmp.Or(c.checkText(), c.checkPart()); err != nil {
		return nil, err
	}
	return c.keys()
}

func (c Change) edit(path string, content []byte, keys []okf.Key) ([]byte, error) {
	content, err := setKeys(path, content, keys...)
	if err != nil {
		return nil, err
	}
	return c.editBody(idOf(path), content)
}

// Create adds a concept. It never replaces a file.
func (w *Wiki) Create(ctx context.Context, change Change) (Written, error) {
	path, err := newConceptPath(change.ID)
	if err == nil && change.Type == nil {
		err = fault.New(fault.Usage, "a concept needs a type").WithHint("give one, such as --type Table")
	}
	keys, unfit := change.check()
	if err = cmp.Or(err, unfit); err != nil {
		return Written{}, err
	}
	return w.write(ctx, deed.Create, change.Approval, func(x *writing) error {
		old, err := x.Read(path)
		if err != nil {
			return err
		}
		if old != nil {
			return fault.New(fault.Refused, "%s already exists", idOf(path)).WithHint("read it with get, and change it with update")
		}
		page, changed, err := x.revise(path, nil, func() ([]byte, error) { return change.edit(path, nil, keys) })
		if err == nil {
			x.about(page, changed, "created", "**Creation**: Added")
		}
		return err
	})
}

// Update changes the page with exactly that ID. With nothing to change, a confirmed update only verifies it.
func (w *Wiki) Update(ctx context.Context, change Change) (Written, error) {
	path, err := pagePath(change.ID)
	if err == nil && change.OnlyVerifies() && !change.Confirmed {
		err = fault.New(fault.Usage, "nothing to change in %s was given", idOf(path)).WithHint("give a body, a text to append or replace, or a key such as the title")
	}
	keys, unfit := change.check()
	if err = cmp.Or(err, unfit); err != nil {
		return Written{}, err
	}
	edit := func(old []byte) ([]byte, error) { return change.edit(path, old, keys) }
	if change.Base != "" {
		from, err := w.findBase(ctx, path, change.Base)
		if err != nil {
			return Written{}, err
		}
		edit = func(old []byte) ([]byte, error) { return from.merge(path, old, change, keys) }
	}
	return w.write(ctx, deed.Update, change.Approval, func(x *writing) error {
		old, err := x.toUpdate(path, change)
		if err != nil {
			return err
		}
		page, changed, err := x.revise(path, old, func() ([]byte, error) { return edit(old) })
		if err == nil {
			x.about(page, changed, "updated", "**Update**: Updated")
		}
		return err
	})
}

// toUpdate returns the page at path, if the change may be made to it.
func (x *writing) toUpdate(path string, change Change) ([]byte, error) {
	old, err := x.Read(path)
	switch {
	case err != nil:
		return nil, err
	case old == nil:
		if existing := existingSpelling(x.rules.files, path); existing != path {
			return nil, otherCase(path, existing)
		}
		return nil, notFound(change.ID)
	case !okf.MayBeConcept(path) && !pagecache.Parse(path, old).IsPage():
		return nil, reserved(path)
	case change.IfMatch != "" && !strings.EqualFold(strings.TrimSpace(change.IfMatch), digest.Of(old).String()):
		return nil, fault.New(fault.Contended, "%s has changed since it had the hash %s", idOf(path), change.IfMatch).
			WithHint("get it again, and make your change to what it says now")
	case change.OnlyVerifies() && !takesStamps(old) && pagecache.Parse(path, old).IsPage():
		return nil, fault.New(fault.Usage, "%s is no concept, so it has no place for a verification", idOf(path)).WithHint("give it a type as well")
	}
	return old, nil
}

// Deprecate sets the status of every concept in and beneath a folder, or of one
// concept. It changes all or none. The whole bundle, "", always needs confirmation.
func (w *Wiki) Deprecate(ctx context.Context, dir string, approval Approval) (Written, error) {
	dir, err := cleanDir(dir)
	if err != nil {
		return Written{}, err
	}
	return w.write(ctx, deed.Deprecate, approval, func(x *writing) error {
		w.Invalidate()
		pages, err := w.catalog.Pages(ctx)
		if err != nil {
			return err
		}
		pages = slices.DeleteFunc(slices.Clone(pages), func(page *pagecache.Page) bool {
			return !bundlepath.Within(page.Path, dir) && page.Path != dir+".md"
		})
		concepts, skipped := Filter{}.pick(pages)
		if len(skipped) > 0 {
			return badPage(skipped[0].Path, skipped[0].Reason)
		}
		if concepts = slices.DeleteFunc(concepts, func(page *pagecache.Page) bool { return !page.IsConcept() }); len(concepts) == 0 {
			return fault.New(fault.NotFound, "there are no concepts in %q", dir).WithHint("see the folders with list")
		}
		if dir == "" {
			x.gated = append(x.gated, Gated{ID: "the whole bundle", Reason: count(len(concepts), "concept")})
		}
		return x.deprecate(dir, concepts)
	})
}

func (x *writing) deprecate(dir string, concepts []*pagecache.Page) error {
	for _, page := range concepts {
		if page.Status == statusDeprecated {
			x.subject = append(x.subject, page.Path)
			continue
		}
		old, err := x.Read(page.Path)
		if err == nil && old != nil {
			_, _, err = x.revise(page.Path, old, func() ([]byte, error) { return setKeys(page.Path, old, textKey("status", statusDeprecated)) })
		}
		if err != nil {
			return err
		}
	}
	x.result.ID, x.result.Hash = dir, ""
	if changed := len(x.result.Concepts); changed > 0 {
		x.result.Action, x.logged = "deprecated", "**Deprecation**: Deprecated "+count(changed, "concept")+" in "+okf.Escape("/"+dir)
	}
	return nil
}

func idOf(path string) string { return path[:len(path)-len(".md")] }

// pagePath lets an index or a log through, which may be somebody's page.
func pagePath(id string) (string, error) {
	path := bundlepath.Normal(strings.TrimPrefix(strings.TrimSpace(id), "./"))
	if err := checkPath(path); err != nil {
		return "", err
	}
	if !bundlepath.IsMarkdown(path) {
		path += ".md"
	}
	if !okf.MayBeConcept(path) && !bundlepath.IsIndex(path) && !bundlepath.IsLog(path) {
		return "", reserved(path)
	}
	return path, nil
}

// newConceptPath also refuses names that a disk which ignores letter case would
// take for rules, and folders that would stand where a page belongs.
func newConceptPath(id string) (string, error) {
	path, err := pagePath(id)
	if err != nil {
		return "", err
	}
	for part := range strings.SplitSeq(path, "/") {
		if part = strings.TrimRight(part, ". "); bundlepath.IsMarkdown(part) && !okf.MayBeConcept(strings.ToUpper(idOf(part))+".md") {
			return "", reserved(part)
		}
	}
	if strings.Contains(strings.ToLower(path), ".md/") {
		return "", fault.New(fault.Usage, "a folder in %q is named like a page", id).WithHint("leave .md out of the folder's name")
	}
	return path, nil
}

func reserved(path string) error {
	return fault.New(fault.Usage, "%s is a reserved name", bundlepath.Base(path)).WithHint("choose another ID; indexes and logs are kept for you, and people edit the rules")
}
