//go:build unix

// Package etcdtest runs the real etcd that is on PATH, on loopback. It asks
// through etcd's JSON gateway, and so shares no code with the product's client.
package etcdtest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/wikisync/wikisync/internal/testkit"
)

// Cluster is an etcd that ends with the test.
type Cluster struct {
	Members []*Member
	// Dir holds ca.pem, cert.pem and key.pem, if the cluster is secure.
	Dir string

	t      testing.TB
	client *http.Client
}

// Member is one etcd process.
type Member struct {
	// URL is for clients.
	URL string

	cluster *Cluster
	args    []string
	process *exec.Cmd
}

// The user of a secure cluster, who may use Prefix alone.
const (
	User     = "wikisync"
	Password = "s3cr3t-etcd"
	Prefix   = "/wikisync/"
)

// Start skips the test if there is no etcd, except in CI. Elections are twice as quick as by default, unless flags say otherwise.
func Start(t testing.TB, members int, flags ...string) *Cluster {
	return start(t, members, false, flags...)
}

// StartSecure starts one member that demands TLS, a client's certificate, and User's password.
func StartSecure(t testing.TB) *Cluster {
	c := start(t, 1, true)
	c.client.Timeout = time.Minute // a short one is for members that may be frozen
	type permission struct {
		PermType string `json:"permType"`
		keyRange
	}
	type request struct {
		Name     string      `json:"name,omitempty"`
		Password string      `json:"password,omitempty"`
		User     string      `json:"user,omitempty"`
		Role     string      `json:"role,omitempty"`
		Perm     *permission `json:"perm,omitempty"`
	}
	ask := func(route string, body request) { testkit.Must(t, c.Members[0].ask("auth/"+route, body, nil)) }
	for _, name := range []string{"root", User} {
		ask("user/add", request{Name: name, Password: Password})
		ask("role/add", request{Name: name})
		ask("user/grant", request{User: name, Role: name})
	}
	ask("role/grant", request{Name: User, Perm: &permission{"READWRITE", beneath(Prefix)}})
	ask("enable", request{})
	return c
}

func start(t testing.TB, members int, secure bool, flags ...string) *Cluster {
	if _, err := exec.LookPath("etcd"); err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip("etcd is not on PATH")
	}
	c := &Cluster{t: t, Dir: t.TempDir()}
	transport, scheme := &http.Transport{}, "http://"
	shared := []string{"--heartbeat-interval=50", "--election-timeout=500", "--bcrypt-cost=4", "--logger=zap", "--log-level=error"}
	if shared = append(shared, flags...); secure {
		transport.TLSClientConfig, scheme = certify(t, c.Dir), "https://"
		shared = append(shared, "--client-cert-auth", "--trusted-ca-file="+c.Dir+"/ca.pem", "--cert-file="+c.Dir+"/cert.pem", "--key-file="+c.Dir+"/key.pem")
	}
	c.client = &http.Client{Transport: transport, Timeout: time.Second}
	var peers []string
	for i := range members {
		name, peer := fmt.Sprint("m", i), "http://"+freeAddress()
		m := &Member{URL: scheme + freeAddress(), cluster: c}
		m.args = append([]string{
			"--name=" + name, "--data-dir=" + filepath.Join(c.Dir, name), "--listen-client-urls=" + m.URL, "--advertise-client-urls=" + m.URL,
			"--listen-peer-urls=" + peer, "--initial-advertise-peer-urls=" + peer,
		}, shared...)
		c.Members, peers = append(c.Members, m), append(peers, name+"="+peer)
	}
	t.Cleanup(func() {
		for _, m := range c.Members {
			m.Kill()
		}
		if log, _ := os.ReadFile(filepath.Join(c.Dir, "log")); t.Failed() && len(log) > 0 {
			t.Logf("the end of etcd's log:\n%s", log[max(0, len(log)-1000):])
		}
	})
	for _, m := range c.Members {
		m.args = append(m.args, "--initial-cluster="+strings.Join(peers, ","))
		m.Start()
	}
	for _, m := range c.Members {
		testkit.Eventually(t, "etcd answers", func() bool { return m.ask("kv/range", beneath("/"), nil) == nil })
	}
	return c
}

// freeAddress stays below the ports that the system hands out, so that it is still free after a restart.
func freeAddress() string {
	for {
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", 12000+rand.N(20000))); err == nil {
			_ = listener.Close()
			return listener.Addr().String()
		}
	}
}

// Start starts a member again, with its data. It does not wait.
func (m *Member) Start() {
	log, err := os.OpenFile(filepath.Join(m.cluster.Dir, "log"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	testkit.Must(m.cluster.t, err)
	defer log.Close()
	m.process = exec.Command("etcd", m.args...)
	m.process.Stderr, m.process.Env = log, []string{} // no ETCD_ variable of the user's
	testkit.Must(m.cluster.t, m.process.Start())
}

// Kill ends a member, if it runs.
func (m *Member) Kill() {
	if m.process != nil {
		_ = m.process.Process.Kill()
		_, m.process = m.process.Wait(), nil
	}
}

// Freeze stops a member's process until thaw.
func (m *Member) Freeze() (thaw func()) {
	_ = m.process.Process.Signal(syscall.SIGSTOP)
	return func() { _ = m.process.Process.Signal(syscall.SIGCONT) }
}

type keyRange struct {
	Key      []byte `json:"key"`
	RangeEnd []byte `json:"range_end"`
}

// beneath takes a prefix that ends in a slash.
func beneath(prefix string) keyRange {
	return keyRange{[]byte(prefix), []byte(strings.TrimSuffix(prefix, "/") + "0")}
}

func (m *Member) ask(route string, request, answer any) error {
	body, _ := json.Marshal(request)
	response, err := m.cluster.client.Post(m.URL+"/v3/"+route, "application/json", bytes.NewReader(body))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(response.Body); response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", route, body)
	} else if err != nil || answer == nil {
		return err
	}
	return json.Unmarshal(body, answer)
}

// Read returns, by the rest of the key, what a majority agrees is beneath a prefix.
func (m *Member) Read(prefix string) (map[string]string, error) {
	var answer struct{ Kvs []struct{ Key, Value []byte } }
	err := m.ask("kv/range", beneath(prefix), &answer)
	found := map[string]string{}
	for _, pair := range answer.Kvs {
		found[string(pair.Key[len(prefix):])] = string(pair.Value)
	}
	return found, err
}

type status struct {
	Leader, Version string
	Header          struct {
		Member   string `json:"member_id"`
		Revision string `json:"revision"`
	}
}

func (m *Member) status() (s status) {
	_ = m.ask("maintenance/status", struct{}{}, &s) // a member that is down has none
	return s
}

// Version is the server's.
func (m *Member) Version() string { return m.status().Version }

// Leader returns the leader, or the first member if there is none.
func (c *Cluster) Leader() *Member {
	for _, m := range c.Members {
		if s := m.status(); s.Leader != "" && s.Leader == s.Header.Member {
			return m
		}
	}
	return c.Members[0]
}

// Compact drops all history.
func (m *Member) Compact() error {
	return m.ask("kv/compaction", struct {
		Revision string `json:"revision"`
	}{m.status().Header.Revision}, nil)
}

// Writes counts all that has gone through the cluster's log, grants of leases and logins included.
func (m *Member) Writes() int {
	t := m.cluster.t
	response, err := (&http.Client{Transport: m.cluster.client.Transport}).Get(m.URL + "/metrics")
	testkit.Must(t, err)
	defer response.Body.Close()
	page, _ := io.ReadAll(response.Body)
	_, rest, _ := strings.Cut(string(page), "\netcd_server_proposals_committed_total ")
	count, _, _ := strings.Cut(rest, "\n")
	writes, err := strconv.ParseFloat(count, 64)
	testkit.Must(t, err)
	return int(writes)
}
