package statuspage

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/wikisync/wikisync/internal/service/socket"
	"github.com/wikisync/wikisync/syncer"
)

func TestAChangeIsMadeBetweenTwoRunsAndOutwaitsNoSlowOne(t *testing.T) {
	for run, want := range map[time.Duration]string{time.Second: "run change run published", time.Hour: "change waiting"} {
		synctest.Test(t, func(t *testing.T) {
			steps, stopped := make(chan string, 3), t.Context().Done()
			b := Bundle{
				tracker: new(tracker), runStatus: func() socket.BundleStatus { return socket.BundleStatus{} },
				Use: func(work func(*syncer.Bundle) error) error { return work(nil) },
				Sync: func(ctx context.Context) (syncer.Report, error) {
					select {
					case <-time.After(run):
						steps <- "run"
					case <-ctx.Done():
					case <-stopped:
					}
					return syncer.Report{}, ctx.Err()
				},
			}
			err := change(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", nil), b, func(context.Context, *syncer.Bundle) ([]string, error) {
				steps <- "change"
				return []string{"a.md"}, nil
			})
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for len(steps) > 0 {
				got = append(got, <-steps)
			}
			achieved, _ := b.tracker.outcome(b.tracker.actions[0].id, b)
			if got := strings.Join(append(got, string(achieved.Result)), " "); got != want {
				t.Errorf("with runs of %s: got %q, want %q", run, got, want)
			}
		})
	}
}
