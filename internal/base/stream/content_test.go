package stream

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/wikisync/wikisync/internal/base/digest"
)

func TestWrongContentNeverArrivesWhole(t *testing.T) {
	const right = "the right bytes"
	wrong := errors.New("wrong")
	for actual, want := range map[string]error{right: nil, "the wrong bytes": wrong, right[:5]: wrong, right + "!": wrong, "": wrong} {
		content := Checked(int64(len(right)), digest.Of([]byte(right)), wrong, func() (io.ReadCloser, error) {
			return io.NopCloser(iotest.HalfReader(strings.NewReader(actual))), nil
		})
		if got, err := content.Bytes(); !errors.Is(err, want) || err == nil && string(got) != right {
			t.Errorf("%q reads as %q, %v", actual, got, err)
		}
		// An upload reads Size bytes, and never asks for the end.
		r, _ := content.Open()
		if _, err := io.ReadFull(iotest.OneByteReader(r), make([]byte, content.Size)); !errors.Is(err, want) {
			t.Errorf("exactly Size bytes of %q: %v, want %v", actual, err, want)
		}
	}
}
