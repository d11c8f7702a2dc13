package wiki

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"sync"

	"github.com/wikisync/wikisync/backends/feishu/internal/block"
	"github.com/wikisync/wikisync/backends/feishu/internal/markdown"
	"github.com/wikisync/wikisync/backends/feishu/internal/wikidata"
	"github.com/wikisync/wikisync/internal/format/links"
)

// catalog is the pages and images that a page can refer to.
type catalog struct {
	// paths is by node token and by document id, and nodes the reverse.
	paths, nodes map[string]string
	images       map[string]image
	// published has, by media token, the path of each picture that an entry names.
	published map[string]string
	// carried has the path of each image that has gone along with its folder, by the path in its entry.
	carried  map[string]string
	resolver func() *links.Resolver
}

// names returns the catalog, with what the Write under way is about to add.
func (b *Backend) names() *catalog {
	if b.catalog != nil {
		return b.catalog
	}
	c := &catalog{paths: map[string]string{}, nodes: map[string]string{}, images: map[string]image{}, published: map[string]string{}}
	for _, item := range b.tree.Items() {
		if n := b.outline.Nodes[item.Token]; item.Problem == nil {
			c.paths[n.Token], c.paths[n.Document], c.nodes[item.Path] = item.Path, item.Path, n.Token
		}
	}
	for path, token := range b.arriving.pages {
		c.paths[token], c.nodes[path] = path, token
	}
	delete(c.paths, "")
	entries := b.data.Summaries(wikidata.ImageKind)
	c.carried = b.carriedImages(entries)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if entry, path := entries[name], cmp.Or(c.carried[name], name); isImageName(path) {
			c.images[path] = image{entry.Image, entry.Damaged}
			for _, token := range entry.Image.Tokens {
				c.published[token] = path
			}
		}
	}
	for token, p := range b.pictures {
		if _, taken := c.images[p.Path]; !taken && !p.Copy && c.published[token] == "" {
			c.images[p.Path] = p.image(token)
		}
	}
	arriving := b.arriving
	c.resolver = sync.OnceValue(func() *links.Resolver {
		paths := slices.Concat(slices.Collect(maps.Keys(c.nodes)), slices.Collect(maps.Keys(c.images)), slices.Collect(maps.Keys(arriving.images)))
		return links.NewResolver(paths)
	})
	b.catalog = c
	return c
}

// names is the markdown.Context of one page. It makes no call, and notes what it is asked.
type names struct {
	b      *Backend
	path   string
	people map[string]string
	// shown has the path of each picture in the document, and linked that of each page asked about, by token.
	shown, linked map[string]string
	// deleted is an image whose pictures are to go, and wrote then the page's Source.Images.
	deleted string
	wrote   map[string]string
}

var _ markdown.Context = (*names)(nil)

func (b *Backend) namesAt(path string) *names {
	return &names{b: b, path: path, shown: map[string]string{}, linked: map[string]string{}}
}

// namesFor first finds out who the people in a document are, and what its pictures show.
func (b *Backend) namesFor(ctx context.Context, path string, doc *block.Document, source markdown.Source) (n *names, err error) {
	n = b.namesAt(path)
	var people []string
	for each := range doc.Root.All() {
		if each.Image != nil && each.Image.Token != "" {
			if n.shown[each.Image.Token], err = b.pathOfPicture(ctx, each.Image.Token, source); err != nil {
				return nil, err
			}
		}
		for _, element := range each.Elements() {
			if element.Kind == block.MentionUser {
				people = append(people, element.Target)
			}
		}
	}
	n.people = b.people.Names(ctx, people)
	return n, nil
}

func (n *names) Path() string { return n.path }

func (n *names) Name(openID string) string { return n.people[openID] }

func (n *names) URLOf(link links.Link) (string, bool) {
	c := n.b.names()
	if token := c.nodes[c.resolver().Resolve(n.path, link).Path]; token != "" {
		return n.b.address.linkTo(token), true
	}
	return "", false
}

var pageLink = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:https?://[^/?#]+/(?:wiki|docx)/([\w-]+)/?(?:[?#].*)?|([\w-]+))$`)
})

func (n *names) PathOf(urlOrToken string) (string, bool) {
	match := pageLink().FindStringSubmatch(urlOrToken)
	if match == nil {
		return "", false
	}
	token := match[1] + match[2]
	n.linked[token] = n.b.names().paths[token]
	return n.linked[token], n.linked[token] != ""
}

func (n *names) ImageOf(link links.Link) (string, bool) {
	c := n.b.names()
	path := c.resolver().Resolve(n.path, link).Path
	if n.deleted != "" && (path == n.deleted || n.wrote[link.Dest] == n.deleted && c.images[path].Hash.IsZero()) {
		return "", true
	}
	image, known := c.images[path]
	if _, arrives := n.b.arriving.images[path]; arrives || known && (!image.Removed || n.shows(path)) {
		return path, true
	}
	return "", false
}

func (n *names) shows(path string) bool {
	return slices.Contains(slices.Collect(maps.Values(n.shown)), path)
}

func (n *names) ImageFile(picture *block.Block) string {
	if picture.Image == nil {
		return ""
	} else if picture.Image.File != "" {
		return picture.Image.File
	}
	return n.shown[picture.Image.Token]
}
