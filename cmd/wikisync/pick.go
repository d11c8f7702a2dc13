package main

import (
	"cmp"
	"context"
	"os"
	"os/user"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/wikisync/wikisync/internal/connect"
	"github.com/wikisync/wikisync/internal/fault"
	"github.com/wikisync/wikisync/internal/names"
	"github.com/wikisync/wikisync/syncer"
)

// target is the bundle that a command works on, not yet opened.
type target struct {
	dir     string
	options syncer.Options
	// settings is what Options.Connect uses.
	settings connect.Settings
}

// addPickFlags adds llm-wiki's names for --bundle.
func (a *app) addPickFlags(root *cobra.Command) {
	for _, name := range []string{"wiki", "dataDir"} {
		root.PersistentFlags().StringVar(&a.bundle, name, "", "the same as --bundle")
		_ = root.PersistentFlags().MarkHidden(name)
	}
}

// pick finds the bundle: the one named, or else by the order that --bundle's help gives.
// With orHere, the current folder is the last resort.
func (a *app) pick(named string, orHere bool) (target, error) {
	if named != "" && a.bundle != "" && named != a.bundle {
		return target{}, usage("name the bundle once", "both %s and --bundle %s were given", named, a.bundle)
	}
	dir := cmp.Or(named, a.bundle, os.Getenv("WIKISYNC_BUNDLE"), os.Getenv("WIKI_DATA_DIR"), enclosingBundle())
	if dir == "" && (orHere || exists(".git")) {
		dir = "."
	}
	if dir == "" {
		return target{}, fault.New(fault.NoBundle, "the current folder is not inside a bundle").
			WithHint("name one with --bundle, or bind this folder with wikisync sync --remote URL")
	}
	return a.targetAt(dir), nil
}

// all returns every bundle in the config file.
func (a *app) all() ([]target, error) {
	return nil, fault.New(fault.NoBundle, "no bundles are registered").WithHint("register one with wikisync add NAME DIR")
}

func (a *app) targetAt(dir string) target {
	settings := connect.Settings{Log: a.log, Timeout: a.timeout, Identity: a.identity, Interactive: isTerminal(a.stdin) && isTerminal(a.stderr)}
	return target{dir: dir, settings: settings, options: syncer.Options{
		Connect: settings.Open, Actor: actor(), Log: a.log,
		MaxFileSize: int64(a.maxFileSize.Size), Retention: time.Duration(a.keepDays) * 24 * time.Hour,
	}}
}

// enclosingBundle returns the nearest folder, from the current one up, that has
// wikisync's state or is the root of a clone that looks like a wiki.
func enclosingBundle() string {
	dir, err := os.Getwd()
	for ; err == nil; dir = filepath.Dir(dir) {
		has := func(name string) bool { return exists(filepath.Join(dir, name)) }
		if has(names.StateDir) || has(".git") && (has("index.md") || has("log.md")) {
			return dir
		}
		if has(".git") || dir == filepath.Dir(dir) {
			break
		}
	}
	return ""
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// actor says who is at the keyboard, for the audit trail of deletions.
func actor() string {
	if name := cmp.Or(os.Getenv("WIKISYNC_USER"), os.Getenv("WIKI_USER")); name != "" {
		return name
	}
	name := os.Getenv("USER")
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	host, _ := os.Hostname()
	return name + "@" + host
}

// open returns the bundle. A clone that has no remote yet is offered its upstream.
func (t target) open(ctx context.Context) (*syncer.Bundle, error) {
	if len(t.options.Remotes) == 0 {
		bound, err := syncer.New(t.dir, t.options).Remotes(ctx)
		if err == nil && len(bound) == 0 {
			t.options.Remotes, err = connect.Upstream(t.dir)
		}
		if err != nil && !fault.Is(err, fault.NoBundle) {
			return nil, err
		}
	}
	return syncer.New(t.dir, t.options), nil
}

// withBundle runs work on the bundle that the flags and the current folder pick.
func (a *app) withBundle(ctx context.Context, work func(*syncer.Bundle) error) error {
	picked, err := a.pick("", false)
	if err != nil {
		return err
	}
	picked.options.Progress = a.progress()
	bundle, err := picked.open(ctx)
	if err != nil {
		return err
	}
	defer bundle.Close()
	return work(bundle)
}
