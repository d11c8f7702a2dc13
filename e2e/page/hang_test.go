//go:build unix

package page_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/wikisync/wikisync/internal/testkit"
	"github.com/wikisync/wikisync/internal/testkit/clitest"
)

func TestActionsAreSavedWhileTheGitServerHangs(t *testing.T) {
	t.Parallel() // it mostly waits out the daemon's patience
	w, server := newHost(t).wikiOverHTTP(files{"a.md": "base\n", "b.md": "kept\n"})
	w.edit(files{"a.md": "ours\n"})
	w.remove("b.md")
	w.publish(files{"a.md": "theirs\n"})
	// The daemon never gives up on the server, so an action that waited for it would never answer.
	w.serve("timeout = '1h'\n" + onRequest + anyPort)

	recovered := make(chan struct{})
	endHang := sync.OnceFunc(func() { close(recovered) })
	defer endHang()
	server.Intercept(func(reply http.ResponseWriter, r *http.Request, next http.Handler) {
		<-recovered
		next.ServeHTTP(reply, r)
	})
	act := func(route, body string) {
		t.Helper()
		if status, reply := w.ask("POST "+route, body); status != http.StatusOK || !strings.Contains(reply, "has not answered yet") {
			t.Fatalf("%s: %d %s", route, status, reply)
		}
	}
	const conflict = "?bundle=wiki&path=a.md&remote=origin"
	var shown struct{ Local, Remote struct{ Hash string } }
	w.get("/page/conflict"+conflict, &shown)
	act("/page/resolve"+conflict, fmt.Sprintf(`{"text": "both\n", "if_local": %q, "if_remote": %q}`, shown.Local.Hash, shown.Remote.Hash))
	if _, reply := w.ask("POST /page/deletion-plan?bundle=wiki", `{"held": ["b.md"]}`); !strings.Contains(reply, "no complete answer") {
		t.Errorf("the plan: %s", reply)
	}
	act("/page/restore?bundle=wiki", `{"holds": [{"path": "b.md", "kind": "missing-local", "remote": "origin"}]}`)
	becomes(t, "the bundle", func() string {
		now := w.detail()
		return fmt.Sprint(now.State, now.Kinds, now.Unsent.Paths)
	}, "pendingmap[] [a.md b.md]")
	status, _ := w.ask("GET /page/conflict"+conflict, "")
	equal(t, "a conflict that is settled, without waiting for the remote", status, http.StatusNotFound)
	equal(t, "the settled file", clitest.Read(t, w.dir, "a.md"), "both\n")
	equal(t, "the restored file", clitest.Read(t, w.dir, "b.md"), "kept\n")
	equal(t, "the remote's file", w.published("a.md"), "theirs\n")

	endHang()
	testkit.Eventually(t, "the settled file is published", func() bool { return w.published("a.md") == "both\n" })
	w.agreesOn("b.md", "kept\n")
}
