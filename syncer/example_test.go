package syncer_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/backends/git"
	"github.com/wikisync/wikisync/syncer"
)

// Example publishes a folder to a new local Git repository.
func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	folder, repository := filepath.Join(dir, "handbook"), filepath.Join(dir, "handbook.git")
	if err := os.CopyFS(folder, os.DirFS("../examples/handbook/metrics")); err != nil {
		panic(err)
	}
	if err := git.CreateRemote(repository, "main"); err != nil {
		panic(err)
	}

	bundle := syncer.New(folder, syncer.Options{
		Remotes: []syncer.Remote{{Name: "origin", URL: repository}},
		Connect: func(remote syncer.Remote, bundleDir, stateDir string) (backends.Backend, backends.Deleter, error) {
			return git.Open(git.Config{URL: remote.URL, Branch: remote.Branch, BundleDir: bundleDir, StateDir: stateDir})
		},
	})
	defer bundle.Close()
	report, err := bundle.Sync(context.Background(), syncer.Request{Bind: true})
	if err != nil {
		panic(err)
	}
	for _, change := range report.Changes {
		fmt.Println(change.Action, change.Path)
	}
	fmt.Println(report.Bundle, report.State)
	// Output:
	// push index.md
	// push waste.md
	// handbook synced
}
