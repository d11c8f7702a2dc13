package wiki

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"strings"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/deed"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/plaintext"
	"github.com/wikisync/wikisync/internal/format/okf"
	"github.com/wikisync/wikisync/internal/store/folder"
)

// maxQuotedBytes is the size up to which a text is also quoted in its concept, so that search finds it.
const maxQuotedBytes = 256 << 10

// Source is a file to Ingest. The caller opens it, and so decides what may be read.
type Source struct {
	// Name is the file's name or path; only its last element is kept.
	Name    string
	Content []byte
	// Dir is the folder that gets it, by default "references".
	Dir string
	Approval
}

// ReadSource reads the content of a Source, up to the size that can be ingested.
func ReadSource(file io.Reader) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(file, folder.DefaultMaxFileSize+1))
	if len(content) > folder.DefaultMaxFileSize {
		return nil, fault.New(fault.Usage, "the file is larger than %d MiB", folder.DefaultMaxFileSize>>20).WithHint("keep it elsewhere, and link to it from a concept")
	}
	return content, err
}

// Ingest copies a file into the bundle and describes it in a Reference concept.
// A file that was ingested before is replaced if it has changed.
func (w *Wiki) Ingest(ctx context.Context, source Source) (Written, error) {
	dir, err := cleanDir(cmp.Or(source.Dir, "references"))
	if err != nil {
		return Written{}, err
	}
	name := bundlepath.Normal(filepath.Base(source.Name))
	copied := bundlepath.Join(dir, name)
	if bundlepath.IsMarkdown(strings.TrimRight(name, ". ")) {
		copied += ".txt" // as Markdown, the copy would be a concept or rules that passed no gate
	}
	if err := checkPath(copied); err != nil {
		return Written{}, err
	}
	return w.write(ctx, deed.Ingest, source.Approval, func(x *writing) error { return x.ingest(name, copied, source.Content) })
}

func (x *writing) ingest(name, copied string, content []byte) error {
	file, old, err := x.referenceFor(name, copied)
	if err != nil {
		return err
	}
	before, err := x.Read(copied)
	if err != nil {
		return err
	}
	if old == nil && before != nil && !bytes.Equal(before, content) {
		return fault.New(fault.Refused, "%s already exists, and was not ingested", copied).WithHint("rename the file, or choose another folder with --ref-dir")
	}
	var change Change
	var keys []okf.Key
	if old == nil {
		keys = []okf.Key{textKey("type", "Reference"), {Name: "title", Value: okf.Text(name)}, textKey("description", "A copy of "+name+"."), {Name: "resource", Value: okf.Text("/" + copied)}}
	}
	// What somebody has written about the file stays.
	if _, body := cutPage(old); old == nil || strings.TrimSpace(okf.Plain(body.Text)) == referenceBody(copied, before) {
		change = Change{Fields: Fields{Body: new(referenceBody(copied, content))}, Whole: true}
	}
	keys = append(keys, textKey("source_hash", "sha256:"+digest.Of(content).String()))
	page, changed, err := x.revise(file, old, func() ([]byte, error) { return change.edit(file, old, keys) })
	if err != nil {
		return err
	}
	if !changed && !bytes.Equal(before, content) {
		if gated, needed := x.rules.check(file, typesIn(old)...); needed {
			x.gated = append(x.gated, gated)
		}
		changed = true
	}
	if x.subject = append(x.subject, copied); old == nil {
		x.about(page, changed, "created", "**Ingest**: Added")
	} else {
		x.about(page, changed, "updated", "**Ingest**: Refreshed")
	}
	return x.Write(copied, content)
}

// referenceFor finds the concept that describes a copy, or else a free path for one.
func (x *writing) referenceFor(name, copied string) (file string, content []byte, err error) {
	extension := path.Ext(name)
	stem := bundlepath.Join(bundlepath.Dir(copied), strings.TrimSuffix(name, extension))
	for _, id := range []string{stem, stem + "-" + cmp.Or(strings.TrimPrefix(extension, "."), "file")} {
		candidate, err := newConceptPath(id + ".md")
		if err != nil {
			continue
		}
		if content, err = x.Read(candidate); err != nil {
			return "", nil, err
		}
		if meta, _ := okf.ParseMeta(content); meta.Resource != "" && (strings.TrimPrefix(meta.Resource, "/") == copied || strings.TrimPrefix(meta.Resource, "./") == bundlepath.Base(copied)) {
			return candidate, content, nil
		}
		if content == nil && file == "" {
			file = candidate
		}
	}
	if file == "" {
		err = fault.New(fault.Refused, "the ID %s is taken or reserved", stem).WithHint("rename the file, or choose another folder with --ref-dir")
	}
	return file, nil, err
}

func referenceBody(copied string, content []byte) string {
	body := fmt.Sprintf("The file is [%s](%s).", okf.Escape(bundlepath.Base(copied)), okf.EscapePath(bundlepath.Base(copied)))
	if len(content) == 0 || len(content) > maxQuotedBytes || plaintext.Check(content) != nil {
		return body
	}
	longest, run := 2, 0
	for _, c := range content {
		if run++; c != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return body + "\n\n" + fence + "\n" + strings.Trim(okf.Plain(string(content)), "\n") + "\n" + fence
}
