// Package bench measures the built program beside its peers, in the same run
// and taking turns. `make bench` runs it; docs/performance.md has the method.
package bench
