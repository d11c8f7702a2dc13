package sync_test

import (
	"testing"
	"time"

	"github.com/wikisync/wikisync/internal/testkit/clitest"
)

// report is the JSON of sync, status, apply and undo, spelled out so that the wire names are tested.
type report struct {
	t      *testing.T
	output string

	Bundle  string `json:"bundle"`
	State   string `json:"state"`
	Changes []struct {
		Path   string `json:"path"`
		Action string `json:"action"`
		Remote string `json:"remote"`
	} `json:"changes"`
	Attention []struct {
		Path    string `json:"path"`
		Kind    string `json:"kind"`
		Remote  string `json:"remote"`
		Message string `json:"message"`
		Hint    string `json:"hint"`
		MovedTo string `json:"moved_to"`
	} `json:"attention"`
	Skipped []struct {
		Path   string `json:"path"`
		Reason string `json:"reason"`
	} `json:"skipped"`
	Notes []string `json:"notes"`
	Calls int      `json:"calls"`
	Error *failure `json:"error"`
}

type failure struct {
	Code    string    `json:"code"`
	Message string    `json:"message"`
	Hint    string    `json:"hint"`
	RetryAt time.Time `json:"retry_at"`
}

func (f *failure) complete() bool { return f != nil && f.Code != "" && f.Message != "" && f.Hint != "" }

// reportOf also checks what holds for every report.
func reportOf(t *testing.T, result clitest.Result) report {
	t.Helper()
	r := report{t: t, output: result.Stdout + result.Stderr}
	result.Decode(&r)
	status, known := map[string]int{"synced": 0, "pending": 0, "failed": 1, "attention": 2}[r.State]
	r.check(known, "a known state")
	result.Want(status)
	r.check(r.Changes != nil && r.Attention != nil && r.Skipped != nil, "all three lists")
	r.check(r.Error.complete() == (r.State == "failed"), "a whole error with a failure, and only then")
	r.check(r.State == "failed" || (len(r.Attention) > 0) == (r.State == "attention"), "a state that matches the attention")
	for _, item := range r.Attention {
		r.check(item.Message != "" && item.Hint != "" && item.Remote != "", "a remote, a message and a hint with all attention")
	}
	return r
}

func (r report) check(ok bool, want string) {
	r.t.Helper()
	if !ok {
		r.t.Fatalf("want %s:\n%s", want, r.output)
	}
}

func (r report) is(state string) report {
	r.t.Helper()
	r.check(r.State == state, "the state "+state)
	return r
}

// did checks the whole list of changes, each as "ACTION PATH".
func (r report) did(changes ...string) report {
	r.t.Helper()
	var got []string
	for _, change := range r.Changes {
		got = append(got, change.Action+" "+change.Path)
	}
	sameSet(r.t, r.output+"changes", got, changes...)
	return r
}

// holds checks that these paths, and nothing else, need a person for that reason.
func (r report) holds(kind string, paths ...string) report {
	r.t.Helper()
	r.is("attention")
	var got []string
	for _, item := range r.Attention {
		r.check(item.Kind == kind, "only attention of the kind "+kind)
		got = append(got, item.Path)
	}
	sameSet(r.t, r.output+kind, got, paths...)
	return r
}

func (r report) skips(paths ...string) report {
	r.t.Helper()
	var got []string
	for _, skip := range r.Skipped {
		r.check(skip.Reason != "", "a reason for each skip")
		got = append(got, skip.Path)
	}
	sameSet(r.t, r.output+"skipped", got, paths...)
	return r
}

func (r report) failed(code string) report {
	r.t.Helper()
	r.check(r.State == "failed" && r.Error.Code == code, "a failure with the code "+code)
	return r
}

// history is the JSON of the history command.
type history struct {
	Versions []struct {
		ID     string    `json:"id"`
		Path   string    `json:"path"`
		Time   time.Time `json:"time"`
		Reason string    `json:"reason"`
	} `json:"versions"`
	Runs []struct {
		Command string `json:"command"`
	} `json:"runs"`
	Plans []struct {
		ID      string    `json:"id"`
		Time    time.Time `json:"time"`
		By      string    `json:"by"`
		Deleted []string  `json:"deleted"`
	} `json:"plans"`
}
