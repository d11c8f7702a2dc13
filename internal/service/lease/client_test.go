package lease

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/wikisync/wikisync/internal/base/wait"
	"github.com/wikisync/wikisync/internal/service/config"
)

func TestACallTakesTheFirstAnswer(t *testing.T) {
	const lease = 12 * time.Second
	for name, test := range map[string]struct {
		// delays are those of the tries, in turn.
		delays []time.Duration
		want   time.Duration
	}{
		"on a busy machine":    {[]time.Duration{lease / 2}, lease / 2},
		"with a frozen member": {[]time.Duration{time.Hour, 0}, lease / triesPerLease},
		"during an election":   {[]time.Duration{time.Hour, time.Hour, time.Hour, 0}, 3 * lease / triesPerLease},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var tries atomic.Int64
				c, began := &client{cluster: config.Cluster{Lease: config.Duration{Duration: lease}}}, time.Now()
				answer, err := call(t.Context(), c, func(ctx context.Context) (string, error) {
					return "answer", wait.For(ctx, test.delays[int(tries.Add(1)-1)%len(test.delays)])
				})
				if took := time.Since(began); answer != "answer" || err != nil || took != test.want {
					t.Fatalf("got %q, %v after %v, want an answer after %v", answer, err, took, test.want)
				}
			})
		})
	}
}
