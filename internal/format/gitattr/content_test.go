package gitattr

import (
	"io"
	"strings"
	"testing"
)

func TestPiecesMayEndAnywhere(t *testing.T) {
	const text = "a\r\nb\r\r\n\n\rc\r"
	for at := range len(text) {
		pieces := Content(func(w io.Writer) error {
			_, _ = io.WriteString(w, text[:at])
			return Bytes([]byte(text[at:]))(w)
		})
		for want, content := range map[string]Content{"a\nb\r\n\n\rc\r": pieces.WithLF(), "a\r\nb\r\r\n\r\n\rc\r": pieces.WithCRLF()} {
			var got strings.Builder
			if err := content(&got); err != nil || got.String() != want {
				t.Errorf("split at %d: %q, %v, want %q", at, &got, err, want)
			}
		}
		if c, _ := pieces.count(); c.crlf != 2 || c.cr != 5 {
			t.Errorf("split at %d: %+v", at, c)
		}
	}
}
