package deletion

import "strings"

// A plan has no room for a code beside Left.Why, since older releases refuse a field that
// they do not know. So these beginnings of it are part of the format, and Cause reads them back.
const (
	LeftClashing    = "the edit clashes with a later one"
	LeftChanged     = "it was added, and has been changed since"
	LeftDeleted     = "it has been deleted since"
	LeftRewritten   = "it was deleted, and has been written again since"
	LeftUnsettled   = "it is not settled"
	LeftTooOld      = "nothing reaches back that far"
	LeftNotKept     = "no copy of the earlier text is left, here or on a remote"
	LeftMoved       = "it was moved from "
	LeftPathTaken   = "another page is now at "
	LeftFiltered    = "every remote's filter leaves it out, so its earlier texts are not known"
	LeftMaybeNotNew = "it seems to have been added, but its remote may have had it before, so it is not deleted"
)

var causes = map[string]string{
	LeftClashing: "clashing", LeftChanged: "changed", LeftDeleted: "deleted", LeftRewritten: "rewritten", LeftUnsettled: "unsettled", LeftTooOld: "tooOld",
	LeftNotKept: "notKept", LeftMoved: "moved", LeftPathTaken: "pathTaken", LeftFiltered: "filtered", LeftMaybeNotNew: "maybeNotNew",
}

// Cause is a code for Why, or "" if it has none.
func (l Left) Cause() string {
	for start, cause := range causes {
		if strings.HasPrefix(l.Why, start) {
			return cause
		}
	}
	return ""
}
