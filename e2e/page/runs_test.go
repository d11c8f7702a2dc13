//go:build unix

package page_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wikisync/wikisync/internal/testkit"
)

// refusePushes has the remote refuse every push, until the function that it returns is called.
func (w wiki) refusePushes() (accept func()) {
	hook := filepath.Join(w.bare, "hooks", "pre-receive")
	testkit.Must(w.t, os.MkdirAll(filepath.Dir(hook), 0o755))
	testkit.Must(w.t, os.WriteFile(hook, []byte("#!/bin/sh\necho frozen for the release\nexit 1\n"), 0o755))
	return func() { testkit.Must(w.t, os.Remove(hook)) }
}

func TestARefusalIsToldOnceAndAMissingFolderIsNoPause(t *testing.T) {
	t.Parallel() // it mostly waits for the schedule
	w := newHost(t, "TOKEN=the-token").wiki("wiki", files{"a.md": "first\n"})
	w.refusePushes()
	w.edit(files{"a.md": "second\n"})
	w.serve(anyPort + "schedule = '@every 1s'\nwatch = false\ntoken = 'env:TOKEN'\n")
	testkit.Eventually(t, "two scheduled runs have ended", func() bool {
		runs := w.detail().Runs
		return len(runs) > 0 && runs[0].Times >= 2
	})
	shown := w.detail()
	equal(t, "the runs", fmt.Sprintln(len(shown.Runs), shown.Runs[0].Error.Code, shown.Runs[len(shown.Runs)-1].Error.Code, shown.Runs[len(shown.Runs)-1].Times),
		"2 not-offered rejected 1\n")
	w.holdsOnly("other: a.md")
	_, status := w.ask("GET /v1/status", "", "Authorization", "Bearer the-token")
	equal(t, "the refusals in "+status, strings.Count(status, `"rejected"`), 1)

	w.send("pause", args{}, http.StatusOK, "")
	equal(t, "why a paused bundle waits", w.sync().Why.Code+w.detail().Runs[0].Error.Hint+w.sync().Why.Hint, "paused")
	w.send("resume", args{}, http.StatusOK, "")

	testkit.Must(t, os.Rename(w.dir, w.dir+".away"))
	why := w.sync().Why
	shown = w.detail()
	equal(t, "why a missing folder waits", fmt.Sprintln(why.Code, shown.LastError.Code, shown.Runs[0].Error.Code), "folder folder folder\n")
}
