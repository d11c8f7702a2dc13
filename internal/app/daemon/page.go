package daemon

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"time"

	"github.com/wikisync/wikisync/internal/app/daemon/statuspage"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/syncer"
)

// budgetPerPoll: Feishu's backend spends half of a budget on polls, of one call each.
const budgetPerPoll = 2

func (d *daemon) pageSecret() string { return cmp.Or(d.state.Load().token, d.madeToken) }

func (d *daemon) pageBundles() (shown []statuspage.Bundle) {
	for _, b := range d.state.Load().bundles {
		shown = append(shown, statuspage.Bundle{
			Name: b.settings.Name, Activity: &b.health.activity, Status: b.status, Budget: b.budget, Sync: b.task.Run, Use: b.use, Pause: b.pause,
		})
	}
	return shown
}

func (b *bundle) budget() int {
	interval := b.open.PollInterval()
	if interval == 0 {
		return 0
	}
	return max(1, int(math.Round(budgetPerPoll*float64(24*time.Hour)/float64(interval))))
}

// use opens the bundle a second time, since b.open belongs to the runs. The folder's lock keeps the two apart.
func (b *bundle) use(work func(*syncer.Bundle) error) error {
	open := b.toOpen(b.folder.Suspect).Open()
	defer open.Close()
	err := work(open.Bundle)
	b.health.activity.Called(wallClock(), open.Calls())
	return err
}

// pause is in the name that a person gave on the page, or else in the daemon's.
func (b *bundle) pause(ctx context.Context, name, reason string) (*syncer.Pause, error) {
	toOpen := b.toOpen(b.folder.Suspect)
	toOpen.Actor = cmp.Or(name, toOpen.Actor) + " (status page)"
	open := toOpen.Open()
	defer open.Close()
	return open.Pause(ctx, reason)
}

func (d *daemon) serveLink(w http.ResponseWriter, _ *http.Request) {
	if d.tcpAddress == nil {
		refuse(w, http.StatusNotFound, fault.New(fault.NotFound, "the daemon is running without a TCP listener, so it serves no page").
			WithHint(`put listen = "127.0.0.1:7878" at the top of %s and restart the daemon, or start it with --listen 127.0.0.1:7878`, d.ConfigFile))
		return
	}
	reply(w, http.StatusOK, statuspage.NewLink(d.tcpAddress, d.pageSecret(), time.Now()))
}

// refuseLink answers on a socket that a group shares: its members may follow events, but not read or edit pages.
func refuseLink(w http.ResponseWriter, _ *http.Request) {
	refuse(w, http.StatusForbidden, fault.New(fault.Refused, "only the daemon's own user gets a link to the page").
		WithHint("run wikisync ui as that user, or open the page and enter the token of the config file"))
}
