// Package backendtest is the suite that every backend must pass. It knows only
// the contract in package backends, and tells remotes apart by Capabilities and
// by whether they are a documents.Remote, which holds only pages, their images and records.
package backendtest

import (
	"testing"

	"github.com/wikisync/wikisync/backends"
)

// Remote connects to one fresh, empty remote. Each connection shares no state
// with the others, as another machine's would not. The suite closes it.
type Remote func() (backends.Backend, backends.Deleter)

// Run checks the contract in parallel subtests, each on a remote of its own.
func Run(t *testing.T, newRemote func(t *testing.T) Remote) {
	for name, test := range map[string]func(*testing.T, Remote){
		"Connection":           testConnection,
		"RoundTrip":            testRoundTrip,
		"OtherFiles":           testOtherFiles,
		"Overwrite":            testOverwrite,
		"Cursor":               testCursor,
		"Limit":                testLimit,
		"Modes":                testModes,
		"EmptyFile":            testEmptyFile,
		"LoadError":            testLoadError,
		"Streams":              testStreams,
		"FileFolderClash":      testClash,
		"Cancelled":            testCancelled,
		"StaleOverwrite":       testStaleOverwrite,
		"RacingCreate":         testRacingCreate,
		"StaleRead":            testStaleRead,
		"History":              testHistory,
		"Revisions":            testRevisions,
		"Delete":               testDelete,
		"DeleteChanged":        testDeleteChanged,
		"DeleteGone":           testDeleteGone,
		"DeleteAfterFailedPut": testDeleteAfterFailedPut,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newRemote(t))
		})
	}
}
