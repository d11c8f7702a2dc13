package scheduler

import (
	"context"
	"time"
)

const (
	// turn is how long a run may keep others waiting for its worker.
	turn = time.Second
	// maxAside bounds the runs of one lane that have outlasted their turn.
	maxAside = 128
)

// lane admits runs in order of arrival. A channel's waiting senders are served first come, first served.
type lane struct {
	workers, aside chan struct{}
}

func newLane(workers int) *lane {
	return &lane{make(chan struct{}, workers), make(chan struct{}, maxAside)}
}

// enter waits for a worker. Unless it fails, the caller must call leave.
func (l *lane) enter(ctx context.Context) (leave func(), err error) {
	select {
	case l.workers <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	left := make(chan struct{})
	overstay := time.AfterFunc(turn, func() {
		select {
		case l.aside <- struct{}{}:
			<-l.workers
			<-left
			<-l.aside
		case <-left:
			<-l.workers
		}
	})
	return func() {
		if close(left); overstay.Stop() {
			<-l.workers
		}
	}, nil
}
