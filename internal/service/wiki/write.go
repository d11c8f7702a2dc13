package wiki

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/plaintext"
	"github.com/wikisync/wikisync/internal/base/revision"
	"github.com/wikisync/wikisync/internal/format/okf"
	"github.com/wikisync/wikisync/internal/service/wiki/pagecache"
	"github.com/wikisync/wikisync/syncer"
)

// Approval says that a person has confirmed a write, which passes the gate and
// stamps the concepts as verified by them. User defaults to Options.User.
type Approval struct {
	Confirmed bool
	User      string
}

// Gated is one thing that a person must confirm.
type Gated struct {
	ID     string `json:"id"`
	Type   string `json:"type"`
	Reason string `json:"reason"`
}

// ConfirmationError says that nothing was written for want of an Approval. It
// wraps a fault.Unconfirmed, whose message can be put to the person.
type ConfirmationError struct {
	Gated []Gated
	error
}

func (e *ConfirmationError) Unwrap() error { return e.error }

func needsConfirmation(verb string, gated []Gated) error {
	const shown = 10
	var items []string
	for _, item := range gated[:min(len(gated), shown)] {
		items = append(items, fmt.Sprintf("%s (%s)", item.ID, item.Reason))
	}
	if len(gated) > shown {
		items = append(items, fmt.Sprintf("and %d more", len(gated)-shown))
	}
	return &ConfirmationError{gated, fault.New(fault.Unconfirmed, "a person must confirm before you %s %s", verb, strings.Join(items, ", ")).
		WithHint("show them the change, and once they agree repeat it with --confirmed (in a tool call, confirmed: true)")}
}

// Written is the result of every write.
type Written struct {
	// ID names the concept, or for Deprecate the folder and for Decide the log.
	ID string `json:"id"`
	// Hash is of what was written. Publishing may merge in more, which an IfMatch must then notice.
	Hash string `json:"hash,omitempty"`
	// Action is created, updated, deprecated, decided or unchanged.
	Action string `json:"action"`
	// Concepts lists those that changed, and Paths every file that did.
	Concepts []string `json:"concepts"`
	Paths    []string `json:"paths"`
	// Reason says why a write that is saved is not Published.
	Published bool   `json:"published"`
	Reason    string `json:"reason,omitempty"`
	Rules     string `json:"rules,omitempty"`
	// Note says that only a fleet's first remote was used, and why.
	Note string `json:"note,omitempty"`
}

func (w Written) String() string {
	var text lines
	head := w.Action + " " + cmp.Or(w.ID, "the bundle")
	if w.Action == "deprecated" {
		head += " (" + count(len(w.Concepts), "concept") + ")"
	}
	if w.Published {
		text.add("%s: saved and published", head)
	} else {
		text.add("%s: saved, not yet published: %s", head, w.Reason)
	}
	if w.Note != "" {
		text.add("note: %s", w.Note)
	}
	if w.Hash != "" {
		text.add("hash: %s", w.Hash)
	}
	return withRules(text.String(), w.Rules, w.ID)
}

// writing is one attempt at a write, under the bundle's lock.
type writing struct {
	*syncer.Editor
	rules         *rulebook
	now           time.Time
	agent, person string // person is empty unless the write is confirmed

	result  Written
	subject []string // the files that the write is about, changed or not
	gated   []Gated
	logged  string
	page    string // the path of the one page that it is about, if any, and what that now holds
	content []byte
}

// write is the one way in which the wiki changes: change stages files, and
// they land only if the gate lets every one of them through.
func (w *Wiki) write(ctx context.Context, verb string, approval Approval, change func(*writing) error) (Written, error) {
	person := ""
	if approval.Confirmed {
		person = "human:" + strings.TrimPrefix(cmp.Or(oneLine(approval.User), oneLine(w.options.User), "unknown"), "human:")
	}
	var done *writing
	ctx = w.credit(ctx, verb)
	paths, err := w.bundle.Edit(ctx, func(editor *syncer.Editor) error {
		files, err := w.openFolder(ctx)
		if err != nil {
			return err
		}
		defer files.Close()
		rules := newRulebook(files, func() ([]string, error) { return w.catalog.Links(ctx) })
		done = &writing{
			Editor: editor, rules: rules, now: time.Now().UTC().Truncate(time.Millisecond), agent: agentOf(ctx), person: person,
			result: Written{Action: "unchanged", Concepts: []string{}},
		}
		if err := change(done); err != nil {
			return err
		}
		if len(done.gated) > 0 && !approval.Confirmed {
			return needsConfirmation(verb, done.gated)
		}
		if done.logged == "" || slices.ContainsFunc(done.subject, editor.Private) {
			return nil
		}
		_, err = done.addToLog("", "# Log\n", done.logged)
		return err
	})
	w.Invalidate()
	if err != nil && len(paths) > 0 {
		err = fmt.Errorf("saved %s, among them %s, and then failed: %w", count(len(paths), "file"), paths[0], err)
	}
	if err != nil {
		return Written{}, err
	}
	if done.page != "" {
		w.keepServed(done.page, done.content)
	}
	result := done.result
	result.Paths = append([]string{}, paths...)
	result.Reason, result.Note = w.publish(ctx, slices.Concat(paths, done.subject), done.subject, verb+" "+result.ID)
	result.Published = result.Reason == ""
	return result, nil
}

// revise gives the page at path, whose content is old, or nil if it is new, the content
// that edit returns. Unless that changes nothing, the page is gated, stamped and staged.
func (x *writing) revise(path string, old []byte, edit func() ([]byte, error)) (revised *pagecache.Page, changed bool, err error) {
	if old == nil {
		if existing := existingSpelling(x.rules.files, path); existing != path {
			return nil, false, otherCase(path, existing)
		}
	} else if before := pagecache.Parse(path, old); !before.IsPage() {
		return nil, false, badPage(path, before.Problem.Message)
	}
	content, err := edit()
	if err != nil {
		return nil, false, err
	}
	if changed = !bytes.Equal(content, old); changed && len(bytes.TrimSpace([]byte(okf.Plain(string(content))))) == 0 {
		return nil, false, fault.New(fault.Refused, "that would leave %s empty", path).WithHint("only a plan deletes a page; see wikisync delete")
	}
	if (changed || x.person != "") && takesStamps(content) {
		front, _ := okf.ReadFront(content)
		content, err = okf.SetKeys(content, x.stamps(front, old, changed)...)
	}
	if err == nil && len(content) > pagecache.MaxPageSize {
		err = fmt.Errorf("it would be larger than %d MiB", pagecache.MaxPageSize>>20)
	}
	if revised = pagecache.Parse(path, content); err == nil && !revised.IsPage() && revised.Problem.Kind != "" {
		err = errors.New(revised.Problem.Message)
	}
	if err != nil {
		return nil, false, fault.New(fault.Usage, "cannot write %s: %w", path, err).WithHint("shorten what is too long, or edit the file by hand")
	}
	if changed = !bytes.Equal(content, old); changed {
		if gated, needed := x.rules.check(path, append(typesIn(old), typesIn(content)...)...); needed {
			x.gated = append(x.gated, gated)
		}
		x.result.Concepts = append(x.result.Concepts, revised.ID())
	}
	x.subject, x.result.Hash = append(x.subject, path), digest.Of(content).String()
	return revised, changed, x.Write(path, content)
}

// about makes page the subject of the result and, if it changed, of the log entry.
func (x *writing) about(page *pagecache.Page, changed bool, action, logged string) {
	x.result.ID, x.result.Rules = page.ID(), x.rules.forFolder(bundlepath.Dir(page.Path)).Text
	x.page = page.Path
	x.content, _ = x.Read(page.Path) // it has just been staged
	if !changed {
		return
	}
	x.result.Action = action
	// A folder of plain pages, such as a site, would publish a log as one more page.
	if page.IsConcept() || x.rules.files.Look(existingSpelling(x.rules.files, logFile)).Present {
		x.logged = fmt.Sprintf("%s [%s](%s)", logged, okf.Escape(cmp.Or(page.Title, page.ID())), okf.EscapePath(page.Path))
	}
}

// addToLog adds an entry to the log in dir, which starts with title if it is new, and returns its path.
func (x *writing) addToLog(dir, title, entry string) (string, error) {
	path, log := existingSpelling(x.rules.files, bundlepath.Join(dir, logFile)), []byte(title)
	existing, err := x.Read(path)
	if err != nil {
		return "", err
	}
	if err := plaintext.Check(existing); err != nil {
		return "", badPage(path, err.Error())
	}
	// A decision is the write itself, but an entry in the root log only reports one.
	if dir == "" && okf.IsLogPage(existing) {
		return path, nil
	}
	if existing != nil {
		log = existing
	}
	return path, x.Write(path, okf.AddLogEntry(log, x.now.Format(time.DateOnly), entry))
}

// credit has the history name the agent that called for what is written under the returned context:
// Options.Agent or else the one that ctx names. Without either it is the local identity.
func (w *Wiki) credit(ctx context.Context, message string) context.Context {
	name := plaintext.Line(cmp.Or(w.options.Agent, revision.CauseOf(ctx).Author.Name), maxAgentName)
	return revision.WithCause(ctx, revision.Cause{Author: revision.Author{Name: name}, Message: message})
}

// agentOf returns the stamp of whom credit has named. Its prefix keeps an agent from passing for a person.
func agentOf(ctx context.Context) string {
	return "agent:" + strings.TrimPrefix(cmp.Or(revision.CauseOf(ctx).Author.Name, defaultAgent), "agent:")
}
