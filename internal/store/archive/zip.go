package archive

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zip"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/fault"
)

const (
	label = "wikisync saved versions, format "
	// An archive has deltaFormat only if it holds a delta.
	wholeFormat, deltaFormat = 1, 2
	deltaSuffix              = ".zst"
	compressionFrom          = 16 << 10
	maxReaders               = 64
)

// note is the comment on an archive's entry. Base and Size are a delta's.
type note struct {
	Reason string        `json:"reason"`
	Hash   digest.Hash   `json:"hash"`
	Mode   backends.Mode `json:"mode,omitempty"`
	Base   ID            `json:"base,omitzero"`
	Size   int64         `json:"size,omitempty"`
}

func (e Entry) isDelta() bool { return e.base != ID{} }

// inMemory is content that can be written more than once.
type inMemory []byte

func (m inMemory) WriteTo(w io.Writer) (int64, error) {
	n, err := w.Write(m)
	return int64(n), err
}

type countingWriter struct {
	io.Writer
	written int64
}

func (c *countingWriter) Write(p []byte) (int, error) {
	c.written += int64(len(p))
	return c.Writer.Write(p)
}

// pack writes the archive that holds stored[i] for entries[i]. It returns its size, and the bytes that each takes in it.
func pack(archive io.Writer, entries []Entry, stored []io.WriterTo, now time.Time) (size int64, sizes []int, err error) {
	packed := &countingWriter{Writer: archive}
	writer, format := zip.NewWriter(packed), wholeFormat
	writer.RegisterCompressor(zip.Deflate, func(out io.Writer) (io.WriteCloser, error) { return flate.NewWriter(out, flate.BestSpeed) })
	headers := make([]*zip.FileHeader, len(entries))
	for i, entry := range entries {
		header, about := &zip.FileHeader{Name: entry.Path, Modified: now.UTC()}, note{Reason: entry.Reason, Hash: entry.Hash, Mode: entry.Mode}
		if entry.isDelta() {
			format, header.Name, about.Base, about.Size = deltaFormat, entry.Path+deltaSuffix, entry.base, entry.Size
		} else if entry.Size >= compressionFrom {
			header.Method = zip.Deflate
		}
		comment, _ := json.Marshal(about) // such fields always encode
		header.Comment, headers[i] = string(comment), header
		file, err := writer.CreateHeader(header)
		if err == nil {
			_, err = stored[i].WriteTo(file)
		}
		if err != nil {
			return 0, nil, err
		}
	}
	err = cmp.Or(writer.SetComment(label+strconv.Itoa(format)), writer.Close())
	for _, header := range headers {
		sizes = append(sizes, int(header.CompressedSize64))
	}
	return packed.written, sizes, err
}

// reader is an open archive. One that does not open as a zip has no files.
type reader struct {
	batch Batch
	role  role
	file  *os.File
	files []*zip.File
}

func (r *reader) path() string { return r.batch.path(r.role) }

// open returns nil if the batch has no archive. It may close any reader that it returned earlier.
func (s *Store) open(batch Batch) (*reader, error) {
	if r := s.readers[batch]; r != nil {
		return r, nil
	}
	role, info, err := s.locate(batch)
	if info == nil {
		return nil, err
	}
	if len(s.readers) >= maxReaders {
		s.closeReaders()
	}
	r := &reader{batch: batch, role: role}
	if r.file, err = s.dir.Open(batch.name(role)); errors.Is(err, fs.ErrNotExist) {
		return s.open(batch) // under Verify, a run has just renamed or pruned it
	} else if err != nil {
		return nil, fmt.Errorf("open a saved version: %w", err)
	}
	if archive, _ := zip.NewReader(r.file, info.Size()); archive != nil { // it may object to a name, and still read
		if format, _ := strconv.Atoi(strings.TrimPrefix(archive.Comment, label)); format > deltaFormat {
			_ = r.file.Close()
			return nil, fault.New(fault.NewerFormat, "%s has format %d, and this wikisync reads up to %d", r.path(), format, deltaFormat).
				WithHint("upgrade wikisync")
		}
		r.files = archive.File
	}
	s.readers[batch] = r
	return r, nil
}

func (s *Store) closeReaders() {
	for _, r := range s.readers {
		_ = r.file.Close()
	}
	clear(s.readers)
}

// entry describes the version at position, unless its name or note is damaged.
func (r *reader) entry(position int) (Entry, bool) {
	var about note
	file := r.files[position]
	err := json.Unmarshal([]byte(file.Comment), &about)
	entry := Entry{
		ID: ID{r.batch, position}, Path: file.Name, Reason: about.Reason, Hash: about.Hash,
		Size: int64(file.UncompressedSize64), Mode: about.Mode, base: about.Base,
	}
	if entry.isDelta() {
		entry.Path, entry.Size = strings.TrimSuffix(file.Name, deltaSuffix), about.Size
	}
	return entry, err == nil && bundlepath.Check(entry.Path) == nil && (!entry.isDelta() || entry.Size >= 0 && entry.Size <= maxDeltaSize)
}

// stored returns what the archive holds for entry, and whether that passes its checksums.
func (r *reader) stored(entry Entry) ([]byte, bool) {
	var stored bytes.Buffer
	sound := r.copyStored(&stored, entry)
	return stored.Bytes(), sound
}

// copyStored is stored for content of any size.
func (r *reader) copyStored(to io.Writer, entry Entry) bool {
	file, err := r.files[entry.ID.Position].Open()
	if err != nil {
		return false
	}
	defer file.Close()
	sum := sha256.New()
	_, err = io.Copy(to, io.TeeReader(file, sum))
	return err == nil && (entry.isDelta() || digest.Hash(sum.Sum(nil)) == entry.Hash)
}
