package fleet

import (
	"context"

	"github.com/wikisync/wikisync/internal/base/digest"
)

// This file is what a backend sees of a fleet. Outside one, each function does nothing.

type bridgedKey struct{}

type bridged struct {
	Term
	remoteID string
}

// During returns the context for the calls to a bridged remote.
func During(ctx context.Context, term Term, remoteID string) context.Context {
	return context.WithValue(ctx, bridgedKey{}, bridged{term, remoteID})
}

// Check is that of the term of ctx. A backend calls it as late as it can before each write.
func Check(ctx context.Context) error {
	if term, ok := ctx.Value(bridgedKey{}).(bridged); ok {
		return term.Check()
	}
	return nil
}

// Nodes is that of the term of ctx, or 0.
func Nodes(ctx context.Context) int {
	if term, ok := ctx.Value(bridgedKey{}).(bridged); ok {
		return max(term.Nodes(), 1)
	}
	return 0
}

// Auditor is a backends.Backend whose History knows only of its own uploads. It leaves a trace before each, for another node.
type Auditor interface {
	// Audit says what became of the upload to path that left trace. If it may write, it notes on the remote what that had yet to.
	Audit(ctx context.Context, path string, trace []byte, mayWrite bool) (Audit, error)
}

// Audit is an Auditor's answer.
type Audit struct {
	// Landed: all of the upload did. Rev then names the file, though that may since have changed, moved or gone.
	Landed bool
	Rev    string
	// Partial is what the file held when an upload that did not land stopped half way, if that has no edit but the upload's.
	Partial []byte
	// Overwritten holds each text with somebody's edit that the upload replaced, and Start is what they were made from.
	Start       []byte
	Overwritten [][]byte
}

// LeaveTrace stores the result of trace, which must hold no text of a page, before content is uploaded to path.
func LeaveTrace(ctx context.Context, path string, content digest.Hash, trace func() ([]byte, error)) error {
	term, ok := ctx.Value(bridgedKey{}).(bridged)
	if !ok {
		return nil
	}
	value, err := trace()
	if err != nil {
		return err
	}
	return term.Store(ctx, []Pair{{TraceKey(term.remoteID, path, content), value}})
}

// TraceKey is where LeaveTrace stores.
func TraceKey(remoteID, path string, content digest.Hash) string {
	return "trace/" + remoteID + "/" + content.String() + "/" + path
}
