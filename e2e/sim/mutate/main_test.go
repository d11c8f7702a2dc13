package main

import "testing"

// Running the mutations is too slow for every test run, but they must not go stale unnoticed.
func TestEveryMutationStillApplies(t *testing.T) {
	t.Chdir("../../..")
	for _, m := range mutations() {
		if _, err := m.writeOverlay(t.TempDir()); err != nil {
			t.Errorf("%s: %v", m.name, err)
		}
	}
}
