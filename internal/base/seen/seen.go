// Package seen tells a command what a person was shown when they asked for it. The
// command checks that with the bundle locked, and changes nothing if it no longer holds.
package seen

import (
	"context"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/fault"
)

// Hold is a held file, as a report describes it.
type Hold struct {
	Path    string `json:"path"`
	Kind    string `json:"kind"`
	Remote  string `json:"remote"`
	MovedTo string `json:"moved_to,omitempty"`
	// Here and There are the two sides of an emptied file, if they were shown. An edit ends any other hold.
	Here  digest.Hash `json:"here,omitzero"`
	There digest.Hash `json:"there,omitzero"`
}

type (
	holdsKey   struct{}
	contentKey struct{}
)

// WithHolds limits a command that ends holds to these.
func WithHolds(ctx context.Context, holds []Hold) context.Context {
	return context.WithValue(ctx, holdsKey{}, holds)
}

// Holds returns what WithHolds was given, if it was called.
func Holds(ctx context.Context) (holds []Hold, limited bool) {
	holds, limited = ctx.Value(holdsKey{}).([]Hold)
	return holds, limited
}

// WithContent lets the restore of a version replace only this content. The zero hash is no file.
func WithContent(ctx context.Context, hash digest.Hash) context.Context {
	return context.WithValue(ctx, contentKey{}, hash)
}

// CheckContent refuses a file that is not what WithContent was given.
func CheckContent(ctx context.Context, path string, now digest.Hash) error {
	if shown, given := ctx.Value(contentKey{}).(digest.Hash); given && shown != now {
		return Changed(path)
	}
	return nil
}

// Changed is the refusal for paths that are no longer as they were shown.
func Changed(paths ...string) error {
	return fault.New(fault.Contended, "nothing was done, since these have changed after they were shown: %s", bundlepath.NameSome(paths)).
		WithHint("look at them again")
}
