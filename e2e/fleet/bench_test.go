//go:build unix

package fleet_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/wikisync/wikisync/internal/service/socket"
	"github.com/wikisync/wikisync/internal/testkit"
	"github.com/wikisync/wikisync/internal/testkit/clitest"
	"github.com/wikisync/wikisync/internal/testkit/etcdtest"
	"github.com/wikisync/wikisync/internal/testkit/gittest"
)

// BenchmarkFleet runs FLEET_BUNDLES bundles, by default 1,000, on three nodes and three members of etcd,
// with the default lease and schedule. Each bridges two local repositories of one page. Use -benchtime 1x.
func BenchmarkFleet(b *testing.B) {
	const lease = 10 * time.Second
	count, err := strconv.Atoi(cmp.Or(os.Getenv("FLEET_BUNDLES"), "1000"))
	testkit.Must(b, err)
	etcd, repos := etcdtest.Start(b, 3, "--heartbeat-interval=100", "--election-timeout=1000"), b.TempDir()
	repo := func(i int, side string) string { return filepath.Join(repos, fmt.Sprint(i, side)) }
	for i := range count {
		gittest.Git(b, repos, "init", "--bare", "--template=", "-b", "main", repo(i, "a"))
		gittest.Git(b, repos, "init", "--bare", "--template=", "-b", "main", repo(i, "b"))
	}
	var urls []string
	for _, member := range etcd.Members {
		urls = append(urls, member.URL)
	}
	// await returns how long it took until nodes had all bundles between them, as etcd tells, with no more than spread between their shares.
	await := func(nodes []*node, spread int) (took time.Duration, shares []int, owners map[string]string) {
		for began := time.Now(); time.Since(began) < 20*time.Minute; time.Sleep(50 * time.Millisecond) {
			owners, _ = etcd.Members[0].Read(etcdtest.Prefix + "fleet/owners/")
			shares = make([]int, len(nodes))
			total := 0
			for _, owner := range owners {
				if i := slices.IndexFunc(nodes, func(n *node) bool { return strings.Contains(owner, n.name) }); i >= 0 {
					shares[i]++
					total++
				}
			}
			if total == count && slices.Max(shares)-slices.Min(shares) <= spread {
				return time.Since(began), shares, owners
			}
		}
		b.Fatalf("the shares stay %v", shares)
		return 0, nil, nil
	}

	var nodes []*node
	var before map[string]string
	for i := range 3 {
		n := newNode(b, fmt.Sprint("node", i+1))
		parts := []string{"watch = false", n.cluster(lease, urls...)}
		for j := range count {
			name := fmt.Sprint("b", j)
			if parts = append(parts, n.bundle(name, "", repo(j, "a"), repo(j, "b"))); i == 0 {
				clitest.Write(b, n.dir(name), "page.md", name+"\n")
			}
		}
		n.configure(parts...)
		n.start()
		nodes = append(nodes, n)
		rest(nodes)
		await(nodes, 1)
		rest(nodes)
		_, shares, owners := await(nodes, 1)
		moved := 0
		for bundle, owner := range before {
			if owners[bundle] != owner {
				moved++
			}
		}
		if before = owners; i == 2 {
			b.ReportMetric(float64(slices.Min(shares)), "least/node")
			b.ReportMetric(float64(slices.Max(shares)), "most/node")
			b.ReportMetric(float64(moved), "moved-to-third")
		}
	}

	writes := etcd.Leader().Writes()
	time.Sleep(70 * time.Second) // each bundle polls once
	b.ReportMetric(float64(etcd.Leader().Writes()-writes), "idle-writes/70s")

	nodes[0].signal(syscall.SIGKILL)
	killed := time.Now()
	took, _, _ := await(nodes[1:], count)
	b.ReportMetric(took.Seconds(), "s-kill-to-active")
	rest(nodes[1:])
	b.ReportMetric(time.Since(killed).Seconds(), "s-kill-to-synced")

	stopped := time.Now()
	nodes[1].signal(syscall.SIGTERM)
	await(nodes[2:], 0)
	b.ReportMetric(time.Since(stopped).Seconds(), "s-stop-to-active")
	b.ReportMetric(0, "ns/op")
}

// rest waits until every bundle has synced in its present role.
func rest(nodes []*node) {
	for _, n := range nodes {
		for busy := true; busy; {
			statuses := n.statuses()
			if busy = len(statuses) == 0 || slices.ContainsFunc(statuses, func(s socket.BundleStatus) bool {
				return !s.Ready || s.Owner == "" || s.Role == socket.Active && (s.Running || s.NextRun.Before(time.Now()))
			}); busy {
				time.Sleep(500 * time.Millisecond)
			}
		}
	}
}
