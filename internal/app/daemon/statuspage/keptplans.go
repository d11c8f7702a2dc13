package statuspage

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/syncer"
)

// maxPlans are kept for each bundle, since one may hold 64 MiB.
const maxPlans = 4

// What has become of a plan. It never leaves the last two.
const (
	planValid     = "valid"
	planUnchecked = "unchecked" // for want of a remote
	planApplied   = "applied"
	planOutdated  = "outdated"
)

type planState struct {
	State string          `json:"state"`
	Why   *syncer.Failure `json:"why,omitempty"`
}

// keptPlans are the latest that were previewed, so that the page can ask whether one still stands. The zero value is ready.
type keptPlans struct {
	mu    sync.Mutex
	plans []*keptPlan // newest first
}

type keptPlan struct {
	plan    deletion.Plan
	content []byte

	checking sync.Mutex
	// state was found when the bundle had that planStamp.
	state planState
	stamp string
}

func (k *keptPlans) keep(plan *keptPlan) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.plans = slices.Concat([]*keptPlan{plan}, first(k.plans, maxPlans-1))
}

func (k *keptPlans) find(id string) *keptPlan {
	k.mu.Lock()
	defer k.mu.Unlock()
	if i := slices.IndexFunc(k.plans, func(kept *keptPlan) bool { return kept.plan.ID == id }); i >= 0 {
		return k.plans[i]
	}
	return nil
}

// planStamp differs once a check might have another result. A check asks the remotes, so none is made before that.
func planStamp(b Bundle) string { return stampOf(ledgerWritten(b), b.runStatus().LastError == nil) }

// check says what has become of the plan that the request names. One that is no longer kept counts as outdated.
func (k *keptPlans) check(r *http.Request, b Bundle, again bool) (*keptPlan, planState) {
	kept := k.find(r.URL.Query().Get("id"))
	if kept == nil {
		return nil, planState{State: planOutdated}
	}
	kept.checking.Lock()
	defer kept.checking.Unlock()
	stamp, over := planStamp(b), kept.state.State == planApplied || kept.state.State == planOutdated
	if over || !again && stamp == kept.stamp && time.Now().Before(kept.plan.Expires) {
		return kept, kept.state
	}
	var report syncer.Report
	err := consult(r, b, "wikisync apply --dry-run", func(ctx context.Context, engine *syncer.Bundle) (err error) {
		report, err = engine.CheckPlan(ctx, kept.content)
		return err
	})
	if r.Context().Err() != nil {
		stamp = "" // the browser has gone, which says nothing of the plan
	}
	switch kept.stamp = stamp; {
	case fault.Is(err, fault.BadPlan):
		kept.state = planState{planOutdated, syncer.FailureOf(err)}
	case err != nil && !time.Now().Before(kept.plan.Expires):
		kept.state = planState{State: planOutdated}
	case err != nil:
		kept.state = planState{planUnchecked, refusalOf(err)}
	case report.State == syncer.StateSynced:
		kept.state = planState{State: planApplied}
	default:
		kept.state = planState{State: planValid}
	}
	return kept, kept.state
}
