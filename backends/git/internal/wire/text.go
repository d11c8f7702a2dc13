package wire

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

const maxMessage = 4096

var colourCode = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[(?:[^\pL\x1b]*[A-Za-z])?`) })

// oneLine makes a remote's words one printable line of bounded length.
func oneLine(text string) string {
	text = strings.ToValidUTF8(text[:min(len(text), maxMessage)], "")
	visible := strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) || unicode.IsSpace(r) {
			return r
		}
		return -1
	}, colourCode().ReplaceAllString(text, ""))
	return strings.Join(strings.Fields(visible), " ")
}

// messageTail keeps the end of what a remote says, which is where its reason is.
type messageTail struct {
	mu   sync.Mutex
	text []byte
}

func (t *messageTail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-maxMessage):]
	return len(p), nil
}

func (t *messageTail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return oneLine(string(t.text))
}

// remoteError is a failure that the remote reported in words.
type remoteError string

func (e remoteError) Error() string { return string(e) }

func containsAny(text string, phrases ...string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}
