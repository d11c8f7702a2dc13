package statuspage

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/moment"
	"github.com/wikisync/wikisync/internal/base/seen"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/syncer"
)

func serveDeletionPlan(w http.ResponseWriter, r *http.Request, b Bundle) error {
	var asked struct {
		// Held are files that must still be held as missing, and Paths any files, folders and globs.
		Held   []string `json:"held"`
		Paths  []string `json:"paths"`
		Reason string   `json:"reason"`
	}
	if err := decode(w, r, &asked); err != nil {
		return err
	}
	request := syncer.PlanRequest{Paths: tidied(asked.Paths), Held: len(asked.Held) > 0, OnlyPaths: asked.Held, Reason: asked.Reason}
	return preview(w, r, b, "wikisync delete", func(ctx context.Context, engine *syncer.Bundle) ([]byte, error) { return engine.Plan(ctx, request) })
}

func serveRollbackPlan(w http.ResponseWriter, r *http.Request, b Bundle) error {
	var asked struct {
		To     string   `json:"to"`
		Paths  []string `json:"paths"`
		Author string   `json:"author"`
		Reason string   `json:"reason"`
	}
	if err := decode(w, r, &asked); err != nil {
		return err
	}
	to, err := moment.Parse(asked.To, time.Now())
	if err != nil {
		return err
	}
	request := syncer.RollbackRequest{To: to, Paths: tidied(asked.Paths), Author: strings.TrimSpace(asked.Author), Reason: asked.Reason}
	return preview(w, r, b, "wikisync rollback", func(ctx context.Context, engine *syncer.Bundle) ([]byte, error) { return engine.Rollback(ctx, request) })
}

// tidied reads paths as they are typed, with a slash or a dot at either end.
func tidied(typed []string) (paths []string) {
	for _, path := range typed {
		paths = append(paths, strings.Trim(strings.TrimPrefix(path, "./"), "/"))
	}
	return paths
}

// shownPlan is a plan without the content that it writes. One that has no entries cannot be downloaded.
type shownPlan struct {
	deletion.Plan
	Name    string `json:"name"`
	Command string `json:"command"`
	// Causes says, by path, why a rollback leaves a file. Each is a key of the page's words.
	Causes map[string]string `json:"causes"`
}

// preview makes a plan, which changes nothing, and keeps it for the routes below.
func preview(w http.ResponseWriter, r *http.Request, b Bundle, command string, build func(context.Context, *syncer.Bundle) ([]byte, error)) error {
	var content []byte
	stamp := planStamp(b)
	err := consult(r, b, command, func(ctx context.Context, engine *syncer.Bundle) (err error) {
		content, err = build(ctx, engine)
		return err
	})
	// A rollback that leaves every file comes beside an error, and says why of each.
	var plan deletion.Plan
	if unread := json.Unmarshal(content, &plan); unread != nil {
		return cmp.Or(err, unread)
	}
	if err == nil {
		b.Activity.plans.keep(&keptPlan{plan: plan, content: content, stamp: stamp, state: planState{State: planValid}})
	}
	plan.Entries = append([]deletion.Entry{}, plan.Entries...)
	for i := range plan.Entries {
		plan.Entries[i].Put = nil
	}
	causes := map[string]string{}
	if plan.Rollback != nil {
		for _, left := range plan.Rollback.Left {
			causes[left.Path] = left.Cause()
		}
	}
	name := "wikisync-plan-" + plan.ID + ".json"
	return reply(w, shownPlan{plan, name, "wikisync apply " + name + " --bundle " + bundlepath.ShellWord(b.runStatus().Path), causes})
}

func servePlanState(w http.ResponseWriter, r *http.Request, b Bundle) error {
	_, state := b.Activity.plans.check(r, b, r.URL.Query().Has("again"))
	return reply(w, state)
}

// servePlanFile sends a plan only if it could be applied now.
func servePlanFile(w http.ResponseWriter, r *http.Request, b Bundle) error {
	kept, state := b.Activity.plans.check(r, b, true)
	if state.State == planUnchecked {
		return fault.New(fault.Code(state.Why.Code), "%s", state.Why.Message).WithHint("%s", state.Why.Hint)
	} else if state.State != planValid {
		return errPlanGone
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", "attachment")
	_, _ = w.Write(kept.content)
	return nil
}

var errPlanGone = fault.New(fault.NotFound, "that plan has been applied, or is out of date").WithHint("make a new one")

// servePlanWords shows how a plan would change one file.
func servePlanWords(w http.ResponseWriter, r *http.Request, b Bundle) error {
	kept, path := b.Activity.plans.find(r.URL.Query().Get("id")), r.URL.Query().Get("path")
	if kept == nil {
		return errPlanGone
	}
	i := slices.IndexFunc(kept.plan.Entries, func(entry deletion.Entry) bool { return entry.Path == path })
	if i < 0 {
		return fault.New(fault.NotFound, "the plan does not change %q", path).WithHint("pick one of its files")
	}
	entry := kept.plan.Entries[i]
	now, err := read(b, func(engine *syncer.Bundle) ([]byte, error) { return current(r.Context(), engine, path) })
	if err != nil {
		return err
	}
	if (now != nil) != entry.InFolder || now != nil && digest.Of(now) != entry.Hash {
		return seen.Changed(path)
	}
	var planned []byte
	if entry.Put != nil {
		planned = entry.Put.Content()
	}
	return reply(w, diffWords(now, planned))
}
