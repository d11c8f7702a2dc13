//go:build unix

package fleet_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wikisync/wikisync/internal/app/daemon/alert"
	"github.com/wikisync/wikisync/internal/service/socket"
	"github.com/wikisync/wikisync/internal/testkit"
	"github.com/wikisync/wikisync/internal/testkit/clitest"
	"github.com/wikisync/wikisync/internal/testkit/drivetest"
	"github.com/wikisync/wikisync/internal/testkit/etcdtest"
	"github.com/wikisync/wikisync/internal/testkit/gittest"
)

// TestAnOperatorsDay follows docs/fleet.md, with TLS and a user. Nothing is polled, so each run has the fleet or a command as its cause.
func TestAnOperatorsDay(t *testing.T) {
	t.Parallel()
	const lease = 4 * time.Second
	etcd := etcdtest.StartSecure(t)
	member, drive, repo := etcd.Members[0], drivetest.New(t, drivetest.Options{SkipSeconds: true}), gittest.NewBare(t)
	alerts := make(chan alert.Alert, 100)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		var got alert.Alert
		_ = json.NewDecoder(request.Body).Decode(&got)
		alerts <- got
	}))
	defer hook.Close()
	alerted := func(kind, text string) {
		t.Helper()
		testkit.Eventually(t, "an alert that says "+text, func() bool {
			select {
			case got := <-alerts:
				return got.Type == kind && got.Bundle == "" && strings.Contains(got.Text, text)
			default:
				return false
			}
		})
	}
	env := append(drive.Env(), "ETCD_PASSWORD="+etcdtest.Password)
	one, two := newNode(t, "one", env...), newNode(t, "two", env...)
	ca := fmt.Sprintf("ca = 'file:%s/ca.pem'\n", etcd.Dir)
	cert := fmt.Sprintf("cert = 'file:%[1]s/cert.pem'\nkey = 'file:%[1]s/key.pem'\n", etcd.Dir)
	const user = "username = 'wikisync'\npassword = 'env:ETCD_PASSWORD'\n"
	configure := func(n *node, cluster ...string) {
		n.configure(fmt.Sprintf("schedule = '@every 24h'\nwatch = false\n[alert]\nurl = %q", hook.URL), strings.Join(cluster, "\n"), n.bundle("wiki", "", repo, drive.Remote()))
	}
	inGit := func(path string) string {
		content, _ := gittest.Command(repo, "show", "main:"+path).Output()
		return string(content)
	}
	write := func(n *node, path, content string) { clitest.Write(t, n.dir("wiki"), path, content) }

	// One bridge joins a fleet by a reload, and a second node follows.
	write(one, "a.md", "first\n")
	write(one, "old.md", "old\n")
	configure(one)
	one.Run("sync", "wiki").Want(0)
	one.start()
	for _, n := range []*node{one, two} {
		configure(n, n.cluster(lease, member.URL), ca, cert, user)
	}
	one.becomes("active", "one")
	two.start()
	two.becomes("standby", "one")
	mentions(t, two.Run("status", "wiki").Want(0).Stdout, "fleet: standby; one is active")
	mentions(t, one.get("/metrics"), "wikisync_cluster_ok 1", `wikisync_active{bundle="wiki"} 1`)
	testkit.Eventually(t, "doctor finds the fleet whole", func() bool { return strings.Contains(two.Run("doctor").Stdout, "one is active\n") })

	// doctor names each mistake in the credentials.
	stray := newNode(t, "stray", env...)
	for want, keys := range map[string]string{"authentication failed": ca + cert + "username = 'wikisync'\npassword = 'env:HOME'", "permission denied": ca + cert + user + "prefix = '/other'", "unknown authority": cert + user} {
		stray.configure(stray.cluster(lease, member.URL), keys)
		mentions(t, stray.Run("doctor").Want(1).Stdout, want)
	}

	stray.configure(stray.cluster(lease, member.URL), ca, cert, user, strings.Replace(stray.bundle("wiki", "", repo, drive.Remote()), "\nurl", "\ndirection = 'push'\nurl", 1))
	mentions(t, stray.Run("doctor", "--offline").Want(1).Stdout, "cannot have direction=push")

	// A command on the standby leaves Drive alone, and one on the active node does not.
	write(two, "a.md", "second\n")
	mentions(t, two.Run("sync", "wiki", "--json").Want(0).Stdout, "one is active")
	if inGit("a.md") != "second\n" || drive.Files()["a.md"] != "first\n" {
		t.Fatalf("the standby left %q in Git and %q in Drive", inGit("a.md"), drive.Files()["a.md"])
	}
	mentions(t, two.Run("create", "-b", "wiki", "note", "--type", "Note").Want(0).Stdout, "note: only remote", "one is active")
	plan := filepath.Join(one.Home, "plan.json")
	one.Run("sync", "wiki").Want(0)
	one.In(one.dir("wiki")).Run("delete", "old.md", "--plan", plan).Want(0)
	one.In(one.dir("wiki")).Run("apply", plan).Want(0)
	if files := drive.Files(); files["a.md"] != "second\n" || files["old.md"] != "" {
		t.Fatalf("Drive holds %q", files)
	}

	// An idle fleet writes nothing to etcd, not even a login.
	testkit.Eventually(t, "etcd gets no write for two renewals", func() bool {
		before := member.Writes()
		time.Sleep(lease / 2)
		return member.Writes() == before
	})

	// The successor runs at once, and a node whose folder has gone takes nothing.
	drive.Put("a.md", "third\n")
	testkit.Must(t, os.Rename(one.dir("wiki"), one.dir("away")))
	one.signal(syscall.SIGTERM)
	one.start()
	two.becomes("active", "two")
	testkit.Eventually(t, "Drive's edit reaches Git", func() bool { return inGit("a.md") == "third\n" })
	one.signal(syscall.SIGTERM)
	testkit.Must(t, os.Rename(one.dir("away"), one.dir("wiki")))
	one.Run("sync", "wiki").Want(0)

	// Without etcd only the first remote syncs, also for a daemon that starts then, and everything says so.
	member.Kill()
	write(one, "a.md", "fourth\n")
	one.start()
	for _, n := range []*node{one, two} {
		testkit.Eventually(t, n.name+" says why it is not ready", func() bool { return strings.Contains(n.get("/readyz"), "out of reach") })
		n.becomes("standby", "")
		mentions(t, n.get("/readyz"), "503", `"not_ready":["wiki"]`)
	}
	mentions(t, two.get("/metrics"), "wikisync_cluster_ok 0", `wikisync_active{bundle="wiki"} 0`)
	mentions(t, two.Run("status", "wiki").Want(1).Stderr, "cannot bridge it", "out of reach")
	mentions(t, two.log(), "not in the fleet")
	alerted(alert.Failing, "out of its fleet")
	testkit.Eventually(t, "the edit reaches Git", func() bool { return inGit("a.md") == "fourth\n" })
	if got := drive.Files()["a.md"]; got != "third\n" {
		t.Fatalf("without etcd, Drive got %q", got)
	}
	member.Start()
	testkit.Eventually(t, "the edit reaches Drive", func() bool { return drive.Files()["a.md"] == "fourth\n" })
	alerted(alert.Recovered, "back in its fleet")

	// With no daemon, an agent's session takes a term for a call, and keeps none.
	one.signal(syscall.SIGTERM)
	two.signal(syscall.SIGTERM)
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), &sdk.CommandTransport{Command: one.Command("mcp", "--bundle", "wiki")}, nil)
	testkit.Must(t, err)
	defer session.Close()
	drive.Put("a.md", "fifth\n")
	writes := member.Writes()
	result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "wiki_conflicts", Arguments: struct{}{}})
	if err != nil || result.IsError || member.Writes() == writes {
		t.Fatalf("the call took no term: %+v, %v", result, err)
	}
	two.Run("sync", "wiki").Want(0)
	if got := inGit("a.md"); got != "fifth\n" {
		t.Fatalf("a command with no node active left %q in Git", got)
	}

	// The last node leaves the fleet, and needs etcd no more.
	member.Kill()
	configure(two)
	write(two, "a.md", "sixth\n")
	two.Run("sync", "wiki").Want(0)
	if got := drive.Files()["a.md"]; got != "sixth\n" {
		t.Fatalf("after leaving the fleet, Drive holds %q", got)
	}
}

func TestOnlyTheActiveNodeIsSlowedByFeishusBudget(t *testing.T) {
	t.Parallel()
	etcd, drive, repo := etcdtest.Start(t, 1), drivetest.New(t, drivetest.Options{SkipSeconds: true}), gittest.NewBare(t)
	n, link := newNode(t, "one", drive.Env()...), etcd.Link()
	clitest.Write(t, n.dir("wiki"), "a.md", "first\n")
	n.configure(n.cluster(shortLease, link.URLs...), n.bundle("wiki", "", repo, drive.Remote()))
	n.start()
	interval := func(role string, holds func(seconds float64) bool) {
		testkit.Eventually(t, "the interval of the role "+role, func() bool {
			status := n.status("wiki")
			return status.Role == role && holds(status.IntervalSeconds)
		})
	}
	interval("active", func(seconds float64) bool { return seconds > 600 })
	link.Refuse()
	interval("standby", func(seconds float64) bool { return seconds == 60 })
}

func TestABridgeWarnsOnceOfASecond(t *testing.T) {
	t.Parallel()
	first, second := gittest.NewBare(t), gittest.NewBare(t)
	one, two := newNode(t, "one"), newNode(t, "two")
	clitest.Write(t, one.dir("wiki"), "a.md", "first\n")
	for _, n := range []*node{one, two} {
		n.configure("schedule = '@every 24h'", n.bundle("wiki", "", first, second))
		n.Run("sync", "wiki").Want(0)
	}
	clitest.Write(t, one.dir("wiki"), "a.md", "second\n")
	one.Run("sync", "wiki").Want(0)
	two.start()
	testkit.Eventually(t, "two is ready", func() bool { return two.status("wiki").Ready })
	testkit.Must(t, socket.Client{Socket: two.socket()}.Ask(t.Context(), http.MethodPost, "/v1/bundles/wiki/sync", &struct{}{}))
	mentions(t, two.Run("status", "wiki").Stdout, "a second bridge")
	if warnings := strings.Count(two.log(), "a second bridge"); warnings != 1 {
		t.Errorf("%d warnings, want 1", warnings)
	}
}
