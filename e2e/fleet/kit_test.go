//go:build unix

// Package fleet_test runs real daemons as a fleet, on real etcd, between git http-backend and the Feishu emulator.
package fleet_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/wikisync/wikisync/internal/service/socket"
	"github.com/wikisync/wikisync/internal/testkit"
	"github.com/wikisync/wikisync/internal/testkit/clitest"
)

func TestMain(m *testing.M) { clitest.Main(m) }

// node is a machine with a config file and perhaps a daemon.
type node struct {
	*clitest.User
	t       testing.TB
	name    string
	process *exec.Cmd
}

func newNode(t testing.TB, name string, env ...string) *node {
	n := &node{User: clitest.NewUser(t, env...), t: t, name: name}
	t.Cleanup(func() {
		n.signal(syscall.SIGKILL)
		if log := n.log(); t.Failed() {
			t.Logf("the end of %s's log:\n%s", name, log[max(0, len(log)-3000):])
		}
	})
	return n
}

func (n *node) log() string {
	log, _ := os.ReadFile(filepath.Join(n.Home, "log"))
	return string(log)
}

func (n *node) dir(bundle string) string { return filepath.Join(n.Home, bundle) }

func (n *node) configure(parts ...string) {
	clitest.Write(n.t, n.Home, ".config/wikisync/config.toml", strings.Join(parts, "\n"))
}

// cluster is the node's [cluster] table.
func (n *node) cluster(lease time.Duration, urls ...string) string {
	return fmt.Sprintf("[cluster]\netcd = ['%s']\nname = %q\nlease = %q", strings.Join(urls, "', '"), n.name, lease)
}

// bundle is a table, with further keys, for a bridge from one remote to another.
func (n *node) bundle(name, keys, first, second string) string {
	return fmt.Sprintf("[[bundle]]\nname = %q\npath = %q\n%s\n[[bundle.remote]]\nurl = %q\n[[bundle.remote]]\nurl = %q", name, n.dir(name), keys, first, second)
}

func (n *node) start() {
	log, err := os.OpenFile(filepath.Join(n.Home, "log"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	testkit.Must(n.t, err)
	defer log.Close()
	n.process = n.Command("daemon")
	n.process.Stderr = log
	testkit.Must(n.t, n.process.Start())
}

// signal waits for the end that SIGKILL and SIGTERM bring.
func (n *node) signal(signal syscall.Signal) {
	if n.process == nil {
		return
	}
	_ = n.process.Process.Signal(signal)
	if signal == syscall.SIGKILL || signal == syscall.SIGTERM {
		if err := n.process.Wait(); err != nil && signal == syscall.SIGTERM {
			n.t.Errorf("%s stopped with %v", n.name, err)
		}
		n.process = nil
	}
}

func (n *node) socket() string { return filepath.Join(n.Home, "wikisync.sock") }

// statuses is empty if the daemon does not answer.
func (n *node) statuses() []socket.BundleStatus {
	ctx, cancel := context.WithTimeout(n.t.Context(), 10*time.Second)
	defer cancel()
	status, _ := socket.Client{Socket: n.socket()}.Status(ctx, "")
	return status.Bundles
}

func (n *node) status(bundle string) socket.BundleStatus {
	for _, status := range n.statuses() {
		if status.Bundle == bundle {
			return status
		}
	}
	return socket.BundleStatus{}
}

// becomes waits for a role in the bundle "wiki".
func (n *node) becomes(role, owner string) {
	const bundle = "wiki"
	n.t.Helper()
	testkit.Eventually(n.t, fmt.Sprintf("%s is %s for %s, and its owner is %q", n.name, role, bundle, owner), func() bool {
		status := n.status(bundle)
		return status.Role == role && status.Owner == owner
	})
}

// get returns the status line and the body.
func (n *node) get(route string) string {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true, DialContext: func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("unix", n.socket())
	}}}
	response, err := client.Get("http://wikisync" + route)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return response.Status + "\n" + string(body)
}

func mentions(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is missing from:\n%s", part, text)
		}
	}
}
