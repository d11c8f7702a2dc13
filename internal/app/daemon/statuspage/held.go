package statuspage

import (
	"context"
	"net/http"
	"slices"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/syncer"
)

var restorable = []syncer.Kind{syncer.KindMissingLocal, syncer.KindMissingRemote, syncer.KindEmptied, syncer.KindResurrected}

func serveRestore(w http.ResponseWriter, r *http.Request, b Bundle) error {
	var asked struct {
		Path string `json:"path"`
		All  bool   `json:"all"`
	}
	if err := decode(w, r, &asked); err != nil {
		return err
	}
	if asked.All == (asked.Path != "") {
		return fault.New(fault.Usage, "say what to restore").WithHint("name one path, or ask for all")
	}
	return change(w, r, b, func(ctx context.Context, engine *syncer.Bundle) ([]string, error) {
		if !asked.All {
			if err := checkHeld(ctx, engine, asked.Path); err != nil {
				return nil, err
			}
		}
		return engine.Restore(ctx, []string{asked.Path})
	})
}

// checkHeld stops a click on an outdated page from bringing back a file that a plan has since deleted.
func checkHeld(ctx context.Context, engine *syncer.Bundle, path string) error {
	report, err := engine.Sync(ctx, syncer.Request{DryRun: true, Offline: true})
	held := func(item syncer.Attention) bool { return item.Path == path && slices.Contains(restorable, item.Kind) }
	if err != nil || slices.ContainsFunc(report.Attention, held) {
		return err
	}
	return fault.New(fault.NotFound, "%s is no longer held", path).WithHint("nothing needs to be done")
}

// planReason also puts the daemon's user in the plan, as its author.
const planReason = "Held as missing, and planned on the status page"

// servePlan changes nothing, and no route applies what it returns.
func servePlan(w http.ResponseWriter, r *http.Request, b Bundle) error {
	var content []byte
	err := promptly(r, "wikisync delete --held --plan plan.json", func(ctx context.Context) (err error) {
		content, err = read(b, func(engine *syncer.Bundle) ([]byte, error) {
			return engine.Plan(ctx, syncer.PlanRequest{Held: true, Reason: planReason})
		})
		return err
	})
	if err != nil {
		return err
	}
	plan, err := deletion.ParsePlan(content)
	if err != nil {
		return err
	}
	name := "wikisync-plan-" + plan.ID + ".json"
	return reply(w, struct {
		Name    string `json:"name"`
		Content string `json:"content"`
		Command string `json:"command"`
	}{name, string(content), "wikisync apply " + name + " --bundle " + bundlepath.ShellWord(b.Status().Path)})
}
