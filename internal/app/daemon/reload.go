package daemon

import (
	"bytes"
	"cmp"
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/service/config"
	"github.com/wikisync/wikisync/internal/service/lease"
	"github.com/wikisync/wikisync/internal/service/socket"
	"github.com/wikisync/wikisync/syncer"
)

// reloadDelay is how long a changed config file must stay the same, so that half a save is not taken for the whole.
const reloadDelay = 100 * time.Millisecond

// prepare does all of loading a config that can fail.
func (d *daemon) prepare(content []byte) (next *state, err error) {
	next = &state{byName: map[string]*bundle{}}
	if next.config, err = d.Parse(content); err != nil {
		return nil, err
	}
	var tokenErr, webhookErr error
	next.token, tokenErr = next.config.Token.Read()
	next.webhookSecret, webhookErr = next.config.WebhookSecret.Read()
	_, urlErr := next.config.Alert.URL.Read()
	_, secretErr := next.config.Alert.Secret.Read()
	var clusterErr error
	if cluster := next.config.Cluster; cluster != nil {
		clusterErr = lease.CheckSecrets(*cluster)
	}
	return next, cmp.Or(tokenErr, webhookErr, urlErr, secretErr, clusterErr)
}

// reload puts the file in force if it has changed, or in any case if asked. A bad file changes nothing.
func (d *daemon) reload(ctx context.Context, asked bool) {
	content, err := config.Read(d.ConfigFile)
	if err == nil && !asked {
		if bytes.Equal(content, d.configContent) {
			return
		}
		time.Sleep(reloadDelay)
		if again, _ := config.Read(d.ConfigFile); !bytes.Equal(content, again) {
			return
		}
	}
	var next *state
	unread := err != nil
	if d.configContent = content; !unread {
		next, err = d.prepare(content)
	}
	if unread || fault.Is(err, fault.Auth) {
		d.configContent = []byte{0} // equal to no config, so that it and its secrets are read again
	}
	// A save on a full disk leaves this, and with no bundle left there is nothing to be found unready.
	if err == nil && !asked && len(content) == 0 && len(next.config.Bundles) == 0 && len(d.state.Load().bundles) > 0 {
		err = fault.New(fault.Usage, "%s is empty", d.ConfigFile).WithHint("put its content back; to stop syncing every bundle, send SIGHUP")
	}
	if err != nil {
		d.setConfigError(err)
		return
	}
	d.apply(ctx, next)
	d.Log.Info("reloaded the config file", "bundles", len(next.bundles))
	if now, was := next.config.Server, d.server; now.Socket != was.Socket || now.SocketGroup != was.SocketGroup || now.Listen != was.Listen || now.Workers != was.Workers {
		d.setConfigError(fault.New(fault.Usage, "socket, socket_group, listen and workers are still as they were at the start").WithHint("restart the daemon"))
	} else {
		d.configError.Store(nil)
	}
}

func (d *daemon) setConfigError(err error) {
	failure := syncer.FailureOf(err)
	if before := d.configError.Swap(failure); before == nil || *before != *failure {
		d.Log.Error("the config file is not in force", "error", failure.Message, "next", failure.Hint)
	}
}

// apply starts and stops bundles to match next. Those whose settings are the same run on undisturbed.
func (d *daemon) apply(ctx context.Context, next *state) {
	before := d.state.Load()
	for _, settings := range next.config.Bundles {
		if b := before.byName[settings.Name]; b != nil && reflect.DeepEqual(b.settings, settings) {
			next.byName[settings.Name] = b
		}
	}
	leaving := slices.DeleteFunc(slices.Clone(before.bundles), func(b *bundle) bool { return next.byName[b.settings.Name] == b })
	// One that is slow to stop cannot overlap its successor: the bundle's lock sees to that.
	sameFleet := reflect.DeepEqual(before.config.Cluster, next.config.Cluster)
	keepsSeat := func(b *bundle) bool {
		settings, _ := next.config.Named(b.settings.Name)
		return sameFleet && settings.Cluster != nil && settings.Path == b.settings.Path
	}
	idle := awaitAll(leaving, checkInterval, func(b *bundle) {
		if b.stop(); b.seat != nil && !keepsSeat(b) {
			b.seat.Close()
		}
	})
	if next.member = before.member; !sameFleet && before.member != nil {
		before.member.Leave(idle)
		next.member = nil
	}
	if next.member == nil && next.config.Cluster != nil {
		next.member = lease.Join(*next.config.Cluster, d.Log)
	}
	for _, settings := range next.config.Bundles {
		if previous := before.byName[settings.Name]; next.byName[settings.Name] == nil {
			var seat *lease.Seat
			if previous != nil && previous.seat != nil && keepsSeat(previous) {
				seat = previous.seat
			} else if settings.Cluster != nil {
				seat = next.member.Seat(settings.Name)
			}
			b, err := d.startBundle(ctx, settings, previous, seat)
			if err != nil {
				d.Log.Error("cannot start a bundle", "bundle", settings.Name, "error", err)
				continue
			}
			next.byName[settings.Name] = b
		}
		next.bundles = append(next.bundles, next.byName[settings.Name])
	}
	d.state.Store(next)
	for _, b := range leaving {
		if next.byName[b.settings.Name] == nil {
			b.log.Info("no longer in the config file, so no longer synced")
			d.hub.Publish(socket.Event{Type: socket.Reset, Bundle: b.settings.Name})
		}
	}
}
