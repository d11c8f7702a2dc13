package wikitree

import (
	"cmp"
	"slices"
	"strings"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
)

// Build gives every node its path.
func Build(w Wiki) *Tree {
	t := &Tree{root: w.Root, children: map[string][]Node{}, byToken: map[string]*Item{}, byPath: map[string]*Item{}, holders: map[string][]*Item{}}
	// A node that moves during a walk may be listed twice.
	nodes := slices.SortedFunc(slices.Values(w.Nodes), func(a, b Node) int {
		return cmp.Or(strings.Compare(a.Token, b.Token), strings.Compare(a.Parent, b.Parent), strings.Compare(a.Title, b.Title))
	})
	root := &Item{Node: Node{Token: w.Root}}
	for _, node := range slices.CompactFunc(nodes, func(a, b Node) bool { return a.Token == b.Token }) {
		if node.Token == w.Root {
			root.Node = node
		} else if node.Token != "" {
			t.children[node.Parent] = append(t.children[node.Parent], node)
		}
	}
	if w.Root != "" && root.isPage() {
		entry, published := w.Entries[w.Root]
		root.Folder, root.MaybeEmpty, root.made = true, !published || entry.MaybeEmpty, entry.Made
		t.byToken[w.Root] = root
	}
	t.holders[""] = []*Item{root}
	t.fill(w, "")
	return t
}

// fill names all that lies in dir, whose holders are known, and beneath it.
func (t *Tree) fill(w Wiki, dir string) {
	var claims []*claim
	for _, holder := range t.holders[dir] {
		if holder.Folder {
			claims = append(claims, indexClaim(holder, w.entryOf(holder.Node)))
		}
		for _, node := range t.children[holder.Token] {
			if !IsData(node.Title) {
				claims = append(claims, childClaim(node, w.entryOf(node), dir))
			}
		}
	}
	for _, c := range claims {
		c.barred = w.bars(c, dir)
	}
	share(dir, claims, w.Last)
	var folders []string
	for _, c := range claims {
		item := c.item
		t.byToken[item.Token] = item
		if c.file != "" {
			if item.Path = bundlepath.Join(dir, c.file); !item.isPage() {
				item.Problem = skipped(item)
			}
			t.add(item)
		}
		if c.folder != "" {
			item.Dir = bundlepath.Join(dir, c.folder)
			t.holders[item.Dir] = append(t.holders[item.Dir], item)
			folders = append(folders, item.Dir)
		}
	}
	for _, folder := range bundlepath.Sorted(folders) {
		t.fill(w, folder)
	}
}

// entryOf returns nil for an entry that wikisync would not have written: anybody who can edit the wiki can write one.
func (w Wiki) entryOf(node Node) *Entry {
	entry, ok := w.Entries[node.Token]
	if !ok || checkPage(entry.Path) != nil || bundlepath.Normal(entry.Path) != entry.Path {
		return nil
	}
	if dir := bundlepath.Dir(entry.Path); entry.Folder && node.Token != w.Root && (dir == "" || bundlepath.IsRecord(bundlepath.Base(dir))) {
		return nil
	}
	return &entry
}

// indexClaim is that of a folder's node to its own page.
func indexClaim(holder *Item, entry *Entry) *claim {
	name := indexName
	if entry != nil && entry.Folder {
		name = bundlepath.Base(entry.Path)
	}
	stem, ext := splitPage(name)
	return &claim{item: holder, kind: ownPage, stem: stem, ext: ext, published: true}
}

func childClaim(node Node, entry *Entry, dir string) *claim {
	c := &claim{item: &Item{Node: node, Named: true}, kind: page, ext: pageExt}
	if entry == nil {
		c.stem = Name(node.Title)
	} else {
		c.follow(*entry, dir)
	}
	if !node.isPage() {
		c.kind, c.ext, c.item.Folder, c.item.MaybeEmpty = other, "."+typeOf(node), false, false
	}
	return c
}

// follow names the claim after its entry, unless a new title has renamed it.
func (c *claim) follow(entry Entry, dir string) {
	item, own := c.item, entry.Path
	item.Named, item.Folder, item.MaybeEmpty = entry.Named, entry.Folder, entry.MaybeEmpty
	item.published, item.made, item.moved = entry.Path, entry.Made, item.Parent != entry.Parent
	if entry.Folder {
		own = bundlepath.Dir(own)
		c.kind, c.stem, c.ext = folder, bundlepath.Base(own), ""
	} else {
		c.stem, c.ext = splitPage(bundlepath.Base(own))
	}
	renamed := entry.Named && !SameTitle(entry.Title, item.Title)
	if renamed {
		c.stem = Name(item.Title)
	}
	c.published = !renamed && (item.Parent == entry.Parent || bundlepath.Dir(own) == dir)
	c.arrived, item.settled = !c.published, c.published
}

func typeOf(node Node) string {
	switch {
	case node.Shortcut:
		return "shortcut"
	case plainType().MatchString(node.Type):
		return node.Type
	}
	return "node"
}

func skipped(item *Item) *backends.Problem {
	problem := &backends.Problem{Path: item.Path, Kind: backends.Skipped,
		Message: "it is a Feishu " + typeOf(item.Node) + ", and only documents (docx) sync", Hint: "open it in Feishu"}
	if item.Shortcut {
		problem.Message, problem.Hint = "it is a shortcut to another node", "the page syncs where its original is"
	}
	return problem
}
