package revision

import (
	"strconv"
	"strings"
	"time"
)

// Before is the version that names the text which an edit replaced. Edits
// that left the same text share a version, so its time tells them apart.
func Before(version string, made time.Time) string {
	return version + "^" + strconv.FormatInt(made.UnixNano(), 10)
}

// CutBefore reads what Before returns.
func CutBefore(name string) (version string, made time.Time, ok bool) {
	version, digits, _ := strings.Cut(name, "^")
	nanoseconds, err := strconv.ParseInt(digits, 10, 64)
	return version, time.Unix(0, nanoseconds), err == nil
}
