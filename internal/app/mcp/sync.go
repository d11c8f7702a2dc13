package mcp

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/wikisync/wikisync/internal/base/atomicfile"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/internal/service/bundles"
	"github.com/wikisync/wikisync/internal/service/config"
	"github.com/wikisync/wikisync/internal/service/wiki"
	"github.com/wikisync/wikisync/syncer"
)

type syncAction string

type syncArgs struct {
	Action   syncAction `json:"action" jsonschema:"status changes nothing; init gives the wiki a Git remote, or sets up a Feishu wiki; clone fetches a wiki; delete only writes a plan"`
	Bundle   string     `json:"bundle,omitempty" jsonschema:"a name from wiki_dirs; the wiki in use by default"`
	Message  string     `json:"message,omitempty" jsonschema:"the commit message"`
	Adopt    string     `json:"adopt,omitempty" jsonschema:"local or remote: the side that stands where the two share no history; only on a person's word"`
	Identity string     `json:"identity,omitempty" jsonschema:"auto, bot or user: who acts on Feishu"`

	Remote      string `json:"remote,omitempty" jsonschema:"init: the Git URL"`
	URL         string `json:"url,omitempty" jsonschema:"clone: the Git URL or Drive folder link"`
	Branch      string `json:"branch,omitempty" jsonschema:"init, clone: the Git branch"`
	FolderToken string `json:"folder_token,omitempty" jsonschema:"init: the token or link of a Feishu folder"`
	NewFolder   string `json:"new_folder,omitempty" jsonschema:"init: the name of a Feishu folder to create"`
	Dir         string `json:"dir,omitempty" jsonschema:"clone: a new folder in the working directory; ~/wikisync/NAME by default"`
	CacheDir    string `json:"cache_dir,omitempty" jsonschema:"init: the same as dir, for a Feishu wiki"`
	Name        string `json:"name,omitempty" jsonschema:"init, clone: the name to register the wiki under"`
	Use         bool   `json:"use,omitempty" jsonschema:"init, clone: switch this session to it"`

	Paths pathList `json:"paths,omitempty" jsonschema:"delete: files, folders or globs, such as tables/orders.md"`
	Apply bool     `json:"apply,omitempty" jsonschema:"has no effect: only an operator applies a plan"`
}

func (s *server) addSyncTools() {
	addWikiTool(s, "wiki_conflicts", reads, "List the files that are in conflict with a remote. With a path, show what clashes, who wrote each side, and the conflict's version.", s.conflicts)
	addWikiTool(s, "wiki_history", reads, "List who changed a page, a folder or the wiki, when and why, newest first.", history)
	addWikiTool(s, "wiki_show", reads, "Read a file as it was at a time, or in a version from wiki_history.", show)
	if !s.ReadOnly {
		addWikiTool(s, "wiki_resolve", writes, "Settle a conflict that wiki_conflicts has shown you, and publish the result. "+
			"Where the sides disagree on a fact that you cannot check, ask a person first.", s.resolve)
		s.sdk.AddSendingMiddleware(withPatience)
		addTool(s, "wiki_sync", writes, "Sync a wiki with its Git or Feishu remote, set one up, or plan a deletion. Writes publish themselves, so this is seldom needed.", s.sync)
	}
}

func (s *server) sync(c call, args syncArgs) (fmt.Stringer, error) {
	if !slices.Contains([]string{"", "auto", "bot", "user"}, args.Identity) {
		return nil, fault.New(fault.Usage, "%q is not an identity", args.Identity).WithHint("use auto, bot or user")
	}
	if args.Action == "init" || args.Action == "clone" {
		return s.setUp(c, args)
	}
	configured, err := s.bundleOf(args)
	if err != nil {
		return nil, err
	}
	if args.Adopt != "" && args.Action != "status" && c.canAsk() {
		if err := s.askAboutSync(c, fmt.Sprintf("An agent wants to sync %q with its remote.", configured.Path)+adoptWarning(args)); err != nil {
			return nil, err
		}
	}
	bundle := s.equip(configured).Open()
	defer bundle.Close()
	if args.Action == "delete" {
		return s.planDeletion(c, bundle, args)
	}
	return s.run(c, bundle, args)
}

// askAboutSync puts a question that needs no bundle to be in use.
func (s *server) askAboutSync(c call, change string) error {
	o, _ := s.current()
	return s.ask(c, o, &question{change: change})
}

// bundleOf returns the bundle that a call is about.
func (s *server) bundleOf(args syncArgs) (bundle config.Bundle, err error) {
	if args.Bundle != "" {
		bundle, err = s.named(args.Bundle)
	} else if o, failure := s.current(); failure != nil {
		err = failure
	} else {
		bundle = o.Bundle
	}
	bundle.Identity = cmp.Or(args.Identity, bundle.Identity)
	return bundle, err
}

func (s *server) run(c call, bundle *bundles.Opened, args syncArgs) (text, error) {
	report, err := bundle.Sync(c, syncer.Request{
		DryRun: args.Action == "status", PullOnly: args.Action == "pull", PushOnly: args.Action == "push",
		Adopt: syncer.Side(args.Adopt), Message: args.Message,
	})
	if o, err := s.current(); err == nil && len(report.Changes) > 0 && args.Action != "status" {
		o.wiki.Invalidate()
	}
	return describeReport(report), err
}

// describeReport puts first what matters most, since the reply may be cut.
func describeReport(report syncer.Report) text {
	lines := append([]string{fmt.Sprintf("%s: %s (%d need attention, %d changes, %d waiting, %d skipped)",
		report.Bundle, report.State, len(report.Attention), len(report.Changes), len(report.Pending), len(report.Skipped))}, report.Notes...)
	braked := 0
	for _, item := range report.Attention {
		switch {
		case item.Kind == syncer.KindConflict:
			lines = append(lines, fmt.Sprintf("- conflict %s: %s; wiki_conflicts shows it", item.Path, item.Message))
		case item.Brake && braked > 0:
			lines = append(lines, fmt.Sprintf("- needs a person: %s %s, likewise", item.Kind, item.Path))
		default:
			lines = append(lines, fmt.Sprintf("- needs a person: %s %s: %s; %s", item.Kind, item.Path, item.Message, item.Hint))
		}
		if item.Brake {
			braked++
		}
	}
	lines = appendEach(lines, report.Reviews, func(review syncer.Review) string { return fmt.Sprintf("%d changes are %s", len(review.Paths), review) })
	lines = appendEach(lines, report.Changes, func(change syncer.Change) string { return fmt.Sprintf("%s %s", change.Action, change.Path) })
	lines = appendEach(lines, report.Pending, func(change syncer.Change) string { return fmt.Sprintf("waiting to %s %s", change.Action, change.Path) })
	lines = appendEach(lines, report.Skipped, func(skip syncer.Skip) string { return fmt.Sprintf("skipped %s: %s", skip.Path, skip.Reason) })
	return text(strings.Join(lines, "\n"))
}

func appendEach[T any](lines []string, items []T, word func(T) string) []string {
	for _, item := range items {
		lines = append(lines, "- "+word(item))
	}
	return lines
}

// planDeletion has no way to apply what it writes.
func (s *server) planDeletion(c call, bundle *bundles.Opened, args syncArgs) (fmt.Stringer, error) {
	if err := bundle.Prepare(c); err != nil {
		return nil, err
	}
	content, err := bundle.Plan(c, syncer.PlanRequest{Paths: args.Paths})
	if err != nil {
		return nil, err
	}
	plan, err := deletion.ParsePlan(content)
	if err != nil {
		return nil, err
	}
	file, err := savePlan(plan.ID, content)
	if err != nil {
		return nil, fmt.Errorf("write the plan: %w", err)
	}
	lines := appendEach([]string{"Nothing has been deleted: an agent can plan a deletion, but not apply one. The plan would delete:"}, plan.Entries,
		func(entry deletion.Entry) string {
			return fmt.Sprintf("%s (pages that link to it: %d)", entry.Path, len(entry.LinkedBy))
		})
	// Cut here, so that the command is never what goes.
	list, rest := wiki.Cut(strings.Join(lines, "\n"), wiki.MaxReply/2)
	if rest != "" {
		list += fmt.Sprintf("- and more: the plan's file, named below, lists all %d", len(plan.Entries))
	}
	return text(fmt.Sprintf("%s\nAn operator reviews it and, before %s, runs:\n%s",
		list, plan.Expires.Format(time.RFC3339), bundlepath.ShellLine("wikisync", "--bundle", bundle.Dir(), "apply", file))), nil
}

func savePlan(id string, content []byte) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	file := filepath.Join(cache, "wikisync", "plans", id+".json")
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return "", err
	}
	return file, atomicfile.Write(file, content, 0o600)
}

// adoptWarning warns a person of what adopt would do.
func adoptWarning(args syncArgs) string {
	if args.Adopt == "" {
		return ""
	}
	return fmt.Sprintf(" Where the two share no history, the %q files would replace the other side's.", args.Adopt)
}
