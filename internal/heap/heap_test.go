package heap

import "testing"

func TestSmallHeapsGrowToTheFloorAndLargeOnesByTheHeadroom(t *testing.T) {
	for live, want := range map[uint64]int{0: 400, 10 << 20: 100, 20 << 20: headroom, 1 << 30: headroom} {
		if got := percentFor(live); got != want {
			t.Errorf("with %d bytes live the percentage is %d, want %d", live, got, want)
		}
	}
}
