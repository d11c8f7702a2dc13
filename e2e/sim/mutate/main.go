// Command mutate shows that the simulation can fail. It breaks one safety rule
// at a time, in an overlay that never touches the source, and wants the seeded
// histories to catch each. Run it from the repository's root; arguments pick
// mutations by name.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// histories bounds the search for one that catches a mutation.
const histories = "5000"

func main() {
	ran, failed := 0, false
	for _, m := range mutations() {
		if len(os.Args) > 1 && !slices.Contains(os.Args[1:], m.name) {
			continue
		}
		verdict, err := m.try()
		if ran++; err != nil {
			verdict, failed = "FAILED: "+err.Error(), true
		}
		fmt.Printf("%-24s %s\n", m.name, verdict)
	}
	if ran == 0 {
		fmt.Fprintln(os.Stderr, "no mutation has that name")
	}
	if failed || ran == 0 {
		os.Exit(1)
	}
}

// try returns the simulation's complaint about the mutated program.
func (m mutation) try() (string, error) {
	dir, err := os.MkdirTemp("", "wikisync-mutate-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	overlay, err := m.writeOverlay(dir)
	if err != nil {
		return "", err
	}
	test := exec.Command("go", "test", "-overlay", overlay, "-vet=off", "-count=1", "-timeout=0", "-run=TestSeededHistories", "./e2e/sim")
	test.Env = append(os.Environ(), "WIKISYNC_SIM_SEED=1", "WIKISYNC_SIM_COUNT="+histories)
	output, err := test.CombinedOutput()
	if err == nil {
		return "", errors.New("it survived " + histories + " histories")
	}
	_, complaint, caught := strings.Cut(string(output), ": seed ")
	complaint, _, _ = strings.Cut(complaint, "\n")
	if !caught || !strings.Contains(complaint, ": "+m.breaks+": ") {
		return "", fmt.Errorf("want a failure of kind %q, got:\n%s", m.breaks, output)
	}
	return "caught by seed " + complaint, nil
}

func (m mutation) writeOverlay(dir string) (string, error) {
	source, err := os.ReadFile(m.file)
	if err != nil {
		return "", err
	}
	if count := strings.Count(string(source), m.old); count != 1 {
		return "", fmt.Errorf("%s has %q %d times, not once; bring the mutation up to date", m.file, m.old, count)
	}
	mutated, overlay := filepath.Join(dir, "mutated.go"), filepath.Join(dir, "overlay.json")
	replacement, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{m.file: mutated}})
	return overlay, errors.Join(err,
		os.WriteFile(mutated, []byte(strings.Replace(string(source), m.old, m.broken, 1)), 0o600),
		os.WriteFile(overlay, replacement, 0o600))
}
