package statuspage

import "github.com/wikisync/wikisync/internal/format/prose"

// maxPassages are shown of one comparison.
const maxPassages = 1000

// wordDiff is what differs between two texts, or the obstacle to showing it.
type wordDiff struct {
	Obstacle string    `json:"obstacle,omitempty"`
	Passages []passage `json:"passages"`
	// More counts the passages that are left out.
	More int `json:"more"`
	// Same: not even line endings differ.
	Same    bool `json:"same"`
	OldSize int  `json:"old_size"`
	NewSize int  `json:"new_size"`
}

// passage is a run of changed lines. Each of its edits is the words kept, removed and added.
type passage struct {
	Line  int         `json:"line"`
	Edits [][3]string `json:"edits"`
}

func diffWords(old, now []byte) wordDiff {
	shown := wordDiff{Obstacle: obstacle(old, now), Passages: []passage{}, Same: string(old) == string(now), OldSize: len(old), NewSize: len(now)}
	if shown.Obstacle != "" {
		return shown
	}
	changes := prose.Compare(string(old), string(now))
	for _, change := range first(changes, maxPassages) {
		changed := passage{Line: change.Line}
		for _, edit := range change.Edits {
			changed.Edits = append(changed.Edits, [3]string{edit.Kept, edit.Removed, edit.Added})
		}
		shown.Passages = append(shown.Passages, changed)
	}
	shown.More = len(changes) - len(shown.Passages)
	return shown
}
