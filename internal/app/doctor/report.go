package doctor

import (
	"fmt"

	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/syncer"
)

// State is the outcome of a Check, or the worst of a Report's.
type State string

// The states. Only Attention and Failed count against a Report.
const (
	OK State = "ok"
	// Unknown: it could not be told without changing something, or was not tried.
	Unknown State = "unknown"
	// Attention: sync works, but a person should act.
	Attention State = "attention"
	// Failed: sync or the daemon cannot work like this.
	Failed State = "failed"
)

// Check is one finding. One that needs attention or has failed has a Hint.
type Check struct {
	Name    string `json:"check"`
	Bundle  string `json:"bundle,omitempty"`
	Remote  string `json:"remote,omitempty"`
	State   State  `json:"state"`
	Code    string `json:"code,omitempty"`
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
}

// Report is all that was found.
type Report struct {
	State  State   `json:"state"`
	Checks []Check `json:"checks"`
	// Error repeats the first failure, where every command has it.
	Error *syncer.Failure `json:"error,omitempty"`
}

func summarize(checks []Check) Report {
	report := Report{State: OK, Checks: checks}
	for _, check := range checks {
		switch check.State {
		case Failed:
			return Report{State: Failed, Checks: checks, Error: &syncer.Failure{Code: check.Code, Message: check.Message, Hint: check.Hint}}
		case Attention:
			report.State = Attention
		}
	}
	return report
}

// subject is the name of a check, and makes its findings.
type subject string

const (
	configCheck   subject = "config"
	socketCheck   subject = "socket"
	listenCheck   subject = "listen"
	watchesCheck  subject = "watches"
	folderCheck   subject = "folder"
	diskCheck     subject = "disk"
	ledgerCheck   subject = "ledger"
	settingsCheck subject = "settings"
	remoteCheck   subject = "remote"
	gitCheck      subject = "git"
	daemonCheck   subject = "daemon"
	clusterCheck  subject = "cluster"
)

func (s subject) ok(format string, args ...any) Check {
	return Check{Name: string(s), State: OK, Message: fmt.Sprintf(format, args...)}
}

func (s subject) unknown(format string, args ...any) Check {
	return Check{Name: string(s), State: Unknown, Message: fmt.Sprintf(format, args...)}
}

func (s subject) attention(format string, args ...any) Check {
	return Check{Name: string(s), State: Attention, Message: fmt.Sprintf(format, args...)}
}

func (s subject) fail(code fault.Code, format string, args ...any) Check {
	return Check{Name: string(s), State: Failed, Code: string(code), Message: fmt.Sprintf(format, args...)}
}

func (s subject) failWith(err error) Check {
	why := fault.Describe(err)
	return s.fail(why.Code, "%s", why.Message).next("%s", why.Hint)
}

func (c Check) next(format string, args ...any) Check {
	c.Hint = fmt.Sprintf(format, args...)
	return c
}

// orElse returns the findings, or fine if there are none.
func orElse(findings []Check, fine Check) []Check {
	if len(findings) == 0 {
		return []Check{fine}
	}
	return findings
}

func others(total int) string {
	if total < 2 {
		return ""
	}
	return fmt.Sprintf(" (and %d more)", total-1)
}
