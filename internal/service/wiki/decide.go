package wiki

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/deed"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/plaintext"
	"github.com/wikisync/wikisync/internal/base/revision"
	"github.com/wikisync/wikisync/internal/service/wiki/decisions"
)

const (
	maxDecisionBytes = 4 << 10
	maxSuperseded    = 50
)

// Decided is the result of Decide.
type Decided struct {
	Written
	Decision   string   `json:"decision"`
	Supersedes []string `json:"supersedes,omitempty"`
	// StillHolds lists the workspace's among them, if they are superseded only in one channel.
	StillHolds []string `json:"still_holds_elsewhere,omitempty"`
}

func (d Decided) String() string {
	text := lines{d.Written.String(), "decision: " + d.Decision}
	if len(d.Supersedes) > 0 {
		text.add("supersedes: %s", strings.Join(d.Supersedes, ", "))
	}
	if len(d.StillHolds) > 0 {
		text.add("in other channels this changes nothing for %s; to supersede it everywhere, decide with the channel *", strings.Join(d.StillHolds, ", "))
	}
	return text.String()
}

// Decide records a decision in a channel's log, or with "*" in the one that every channel sees.
// With "" it goes to the channel of what it supersedes, or else to every channel.
func (w *Wiki) Decide(ctx context.Context, channel, text string, supersedes ...string) (Decided, error) {
	named := strings.TrimSpace(channel) != ""
	channel, err := CleanChannel(channel)
	if err != nil {
		return Decided{}, err
	}
	if oneLine(text) == "" || len(text) > maxDecisionBytes || plaintext.Check([]byte(text)) != nil {
		return Decided{}, fault.New(fault.Usage, "a decision is UTF-8 text of 1 to %d bytes", maxDecisionBytes).
			WithHint("state it in a sentence or two, and put the reasons in a concept")
	}
	if len(supersedes) > maxSuperseded {
		return Decided{}, fault.New(fault.Usage, "a decision supersedes at most %d others", maxSuperseded).WithHint("record several")
	}
	result := Decided{Decision: decisions.IDFrom(rand.Text())}
	for _, id := range supersedes {
		result.Supersedes = append(result.Supersedes, decisions.CleanID(id))
	}
	result.Supersedes = bundlepath.Sorted(result.Supersedes)
	result.Written, err = w.write(ctx, deed.AddTo, Approval{}, func(x *writing) (err error) {
		if len(supersedes) > 0 {
			logs := readDecisions(x.rules.files)
			if !named {
				channel = logs.channelOf(result.Supersedes)
			}
			if result.StillHolds, err = logs.checkSuperseding(channel, result.Supersedes); err != nil {
				return err
			}
		}
		d := decisions.Decision{ID: result.Decision, Time: x.now, Author: w.decider(ctx), Text: text, Supersedes: result.Supersedes}
		path, err := x.addToLog(bundlepath.Dir(decisionLog(channel)), "# Decisions\n", d.Entry())
		if err == nil {
			x.result.ID, x.result.Action, x.subject = idOf(path), "decided", []string{path}
		}
		return err
	})
	return result, err
}

// decider is the agent that called, marked so that it cannot pass for a person, or else the person.
func (w *Wiki) decider(ctx context.Context) string {
	if agent := cmp.Or(w.options.Agent, oneLine(revision.CauseOf(ctx).Author.Name)); agent != "" {
		return "agent:" + strings.TrimPrefix(agent, "agent:")
	}
	return w.options.User
}

// channelOf returns the first channel that has one of ids, or "".
func (l decisionLogs) channelOf(ids []string) string {
	for _, d := range l.all() {
		if d.Channel != "" && slices.Contains(ids, d.ID) {
			return d.Channel
		}
	}
	return ""
}

// checkSuperseding refuses what a decision in channel cannot supersede. It returns the ids that other channels keep.
func (l decisionLogs) checkSuperseding(channel string, ids []string) (keptElsewhere []string, err error) {
	all, view := l.all(), l.view(channel)
	for _, id := range ids {
		has := func(d decisions.Decision) bool { return d.ID == id }
		at := slices.IndexFunc(all, has)
		if at < 0 {
			return nil, l.unknown(id)
		}
		old, seen := all[at], slices.ContainsFunc(view.All, has)
		if !seen && channel != "" {
			return nil, fault.New(fault.Refused, "%s is a decision of the channel %s, which does not see those of %s", id, old.Channel, channel).
				WithHint("give the channel %s, or * for every channel", old.Channel)
		}
		successor := view.Successor(id)
		if !seen {
			successor = l.view(old.Channel).Successor(id)
		}
		if successor != "" {
			return nil, fault.New(fault.Refused, "%s has already been superseded, and %s holds in its place", id, successor).
				WithHint("read it with wikisync decisions %s, and supersede that one if it is wrong", successor)
		}
		if old.Channel == "" && channel != "" {
			keptElsewhere = append(keptElsewhere, id)
		}
	}
	return keptElsewhere, nil
}

func (l decisionLogs) unknown(id string) error {
	message := fmt.Sprintf("there is no decision %.40q", id)
	if len(l.skipped) > 0 {
		message += fmt.Sprintf(", unless in %s, which cannot be read", l.skipped[0].Path)
	}
	return fault.New(fault.NotFound, "%s", message).WithHint("wikisync decisions (the tool wiki_decisions) lists the ids; sync first if it was made elsewhere")
}
