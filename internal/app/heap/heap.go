// Package heap paces the garbage collector for a program that is either tiny or
// holds a whole bundle's worth of entries. Go's default, twice the live heap,
// collects too often in the first case and takes too much memory in the second.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// floor is the heap below which collecting is not worth its time.
	floor = 16 << 20
	// headroom is the garbage allowed above it, in percent of the live heap.
	headroom = 30
	// From largeHeap on, largeHeadroom takes its place.
	largeHeap     = 64 << 20
	largeHeadroom = 15
	// goFloor is Go's own floor at 100 percent; it scales with the percentage.
	goFloor = 4 << 20
)

// Pace takes over the collector's pacing for the rest of the process, unless GOGC is set.
func Pace() {
	if os.Getenv("GOGC") == "" {
		adjust(0)
	}
}

func adjust(live uint64) {
	debug.SetGCPercent(percentFor(live))
	// The sentinel is garbage at once, so its cleanup runs after the next collection.
	runtime.AddCleanup(new([32]byte), func(struct{}) {
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		adjust(sample[0].Value.Uint64())
	}, struct{}{})
}

func percentFor(live uint64) int {
	if live >= largeHeap {
		return largeHeadroom
	}
	return max(headroom, int(100*floor/max(live, goFloor))-100)
}
