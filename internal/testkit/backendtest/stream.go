package backendtest

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/stream"
)

var errDiskFull = errors.New("the disk is full")

type fullSink struct{}

func (fullSink) Start() error              { return nil }
func (fullSink) Write([]byte) (int, error) { return 0, errDiskFull }

// offer returns a Put whose content is only offered. From its failAt-th reading on, it fails before its last byte.
func (r *replica) offer(offers map[string]stream.Content, path, content string, failAt int) (put backends.Put, failed *bool) {
	put, failed = r.put(path, content), new(false)
	put.Load = func() ([]byte, error) {
		r.t.Errorf("%q was loaded whole", path)
		return []byte(content), nil
	}
	offers[path] = stream.Content{Size: int64(len(content)), Open: func() (io.ReadCloser, error) {
		if failAt--; failAt > 0 {
			return io.NopCloser(strings.NewReader(content)), nil
		}
		*failed = true
		return io.NopCloser(io.MultiReader(strings.NewReader(content[:len(content)-1]), iotest.ErrReader(errLoad))), nil
	}}
	return put, failed
}

func testStreams(t *testing.T, remote Remote) {
	const never = 1000
	a := join(t, remote)
	sender, streams := a.backend.(stream.Backend)
	if !streams || a.keepsDocuments() {
		t.Skip("the backend does not stream")
	}
	want := contents{"kept.bin": "old", "late.bin": "old", "large.bin": "old"}
	a.write(want)
	a.list()
	// Whether a backend streams a Put does not depend on its size, so only one has to be large.
	large, offers := strings.Repeat("0123456789abcde\n", int(stream.Threshold/16)+1), map[string]stream.Content{}
	kept, _ := a.offer(offers, "kept.bin", strings.Repeat("new", 50_000), 1)
	late, lateFailed := a.offer(offers, "late.bin", "new", 2)
	whole, _ := a.offer(offers, "large.bin", large, never)
	sender.Offer(offers)
	out := a.tryWrite(kept, late, whole, a.put("small.md", "small"))
	out.mustLand(t, "large.bin", "small.md")
	if want["large.bin"], want["small.md"] = large, "small"; !*lateFailed {
		want["late.bin"] = "new"
	}
	for path, content := range want {
		if err := out.of(path); errors.Is(err, errLoad) != (content == "old") {
			t.Errorf("%q: error = %v", path, err)
		}
	}

	b := join(t, remote)
	receiver, file, size := b.backend.(stream.Backend), b.file("large.bin"), int64(len(large))
	var sink stream.Buffer
	sink.WriteString("left from before")
	data, read, err := receiver.ReadStream(t.Context(), file, size, &sink)
	if err != nil || data != nil || sink.String() != large || read.Rev == "" {
		t.Errorf("ReadStream returned %d bytes and wrote %d of %d: %+v, %v", len(data), sink.Len(), size, read, err)
	}
	_, _, err = receiver.ReadStream(t.Context(), file, size-1, &sink)
	if kind := expectProblem(t, err, "large.bin"); kind != backends.TooLarge {
		t.Errorf("over the limit: kind = %q", kind)
	}
	if _, _, err = receiver.ReadStream(t.Context(), read, size, fullSink{}); !errors.Is(err, errDiskFull) || errors.As(err, new(*backends.Problem)) {
		t.Errorf("into a full sink: error = %v", err)
	}
	delete(b.files, "large.bin")
	delete(want, "large.bin")
	b.expect(want)
}
