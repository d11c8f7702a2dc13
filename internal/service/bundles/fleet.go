package bundles

import (
	"github.com/wikisync/wikisync/internal/base/fleet"
	"github.com/wikisync/wikisync/internal/service/lease"
)

// seat is nil for a folder that the config file does not list, since another file may have put it in a fleet.
func (b Bundle) seat() fleet.Seat {
	switch {
	case b.Seat != nil:
		return b.Seat
	case b.Cluster != nil:
		return &lease.Visitor{Cluster: *b.Cluster, Bundle: b.Name, Dir: b.Path}
	case b.Listed && !b.MayBeOutdated:
		return fleet.Alone
	}
	return nil
}

// Release gives back any term that was taken or borrowed for the calls so far. None may be under way.
func (o *Opened) Release() {
	if held, ok := o.seat.(interface{ Release() }); ok {
		held.Release()
	}
}

// Close ends the connections, and then any term. The bundle can still be used.
func (o *Opened) Close() error {
	defer o.Release()
	return o.Bundle.Close()
}

// isStandby reports whether a daemon's runs use the first remote alone.
func (o *Opened) isStandby() bool {
	seat, ofDaemon := o.seat.(*lease.Seat)
	return ofDaemon && !seat.Standing().Active
}
