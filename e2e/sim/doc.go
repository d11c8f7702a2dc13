// Package sim runs the real reconciler, ledger and merges through seeded
// histories of edits, races and faults, and checks the promises after each.
// It is all tests; docs/testing.md describes it.
package sim
