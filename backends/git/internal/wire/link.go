package wire

import (
	"net/url"
	"regexp"
	"strings"
	"sync"
)

const maxLink = 500

// plainLink leaves out whatever a terminal or a shell would act on, other than a query's own marks.
var plainLink = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^https?://[\w.:\[\]-]+/[\w./%?=&:+~,@\[\]-]*$`) })

var aboutARequest = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)/(pulls?|pull-?requests?|merge_requests|compare)\b|(pull|merge)[ -]request`)
})

// RequestLink finds, in what a server said of a push, the address at which to open or see the request. It may be "".
func RequestLink(said string) string {
	before := ""
	for word := range strings.FieldsSeq(said) {
		if before += " " + word; !strings.Contains(word, "://") {
			continue
		}
		if _, err := url.Parse(word); err == nil && len(word) <= maxLink && plainLink().MatchString(word) && aboutARequest().MatchString(before) {
			return word
		}
		before = ""
	}
	return ""
}
