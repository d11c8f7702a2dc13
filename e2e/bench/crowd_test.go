//go:build unix

package bench

import (
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wikisync/wikisync/internal/testkit/clitest"
	"github.com/wikisync/wikisync/internal/testkit/gittest"
	"github.com/wikisync/wikisync/internal/testkit/wikigen"
)

// BenchmarkCrowd has 20 replicas each push an edit of its own at the same moment.
func BenchmarkCrowd(b *testing.B) {
	const replicas, concepts, rounds = 20, 200, 3
	for _, delay := range []time.Duration{0, 100 * time.Millisecond} {
		b.Run(fmt.Sprintf("delay=%s", delay), func(b *testing.B) {
			repository, _ := gitRemote(b, "local")
			server := gittest.ServeHTTP(b, filepath.Dir(repository))
			c := wikisyncContender(b, server.URL(repository))
			check(b, wikigen.Write(c.dir("0"), concepts))
			run := func(replica int, args ...string) {
				command := exec.Command(clitest.Binary(), append([]string{"sync", c.dir(fmt.Sprint(replica))}, args...)...)
				command.Env = c.user.Env
				if output, err := command.CombinedOutput(); err != nil {
					b.Errorf("replica %d: %v\n%s", replica, err, output)
				}
			}
			var requests, unfairness, medians []float64
			for round := range rounds {
				edit := fmt.Sprintf("Edited in round %d.", round)
				for i := range replicas {
					run(i, "--remote", server.URL(repository))
					dir, path := c.dir(fmt.Sprint(i)), wikigen.Path(i*concepts/replicas)
					clitest.Write(b, dir, path, clitest.Read(b, dir, path)+"\n"+edit+"\n")
				}
				server.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
					time.Sleep(delay)
					next.ServeHTTP(w, r)
				})
				before, started, waits := server.Requests(), time.Now(), make([]float64, replicas)
				var crowd sync.WaitGroup
				for i := range replicas {
					crowd.Go(func() {
						run(i)
						waits[i] = time.Since(started).Seconds()
					})
				}
				crowd.Wait()
				server.Intercept(nil)
				requests, medians = append(requests, float64(server.Requests()-before)/replicas), append(medians, median(waits))
				unfairness = append(unfairness, slices.Max(waits)/median(waits))
				if landed := len(strings.Fields(gittest.Git(b, repository, "grep", "-lF", edit, "HEAD"))); landed != replicas {
					b.Fatalf("%d of %d edits landed", landed, replicas)
				}
			}
			fmt.Printf("\n%d replicas at once, each request delayed by %s; the median wait is %.1f s\n", replicas, delay, median(medians))
			fmt.Printf("  requests a push         %5.1f  %s  (rounds: %.1f)\n", median(requests), verdict(median(requests), 10), requests)
			fmt.Printf("  worst wait, in medians  %5.1f  %s  (rounds: %.1f)\n", median(unfairness), verdict(median(unfairness), 3), unfairness)
		})
	}
}
