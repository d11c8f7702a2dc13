package clone

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"sync"

	"github.com/wikisync/wikisync/internal/store/gitconfig"
	"github.com/wikisync/wikisync/internal/store/gitdir"
)

// visitSkipped reports the signatures, programs and push options that the clone asks for, which git would
// see to and wikisync does not. waiver is the setting that lets it publish all the same, or "" if none is needed.
func (r *Repo) visitSkipped(remote string, skip func(what, waiver string)) {
	for _, setting := range [...]string{"commit.gpgSign", "push.gpgSign"} {
		if r.Config.Bool(setting) {
			skip("sign as "+setting+" asks", "wikisync.skipSigning")
		}
	}
	for _, hook := range [...]string{"pre-commit", "prepare-commit-msg", "commit-msg", "pre-push", "reference-transaction"} {
		if r.hasHook(hook) {
			skip("run the clone's "+hook+" hook", "wikisync.skipHooks")
		}
	}
	if r.Config.Get("remote."+remote+".receivepack") != "" {
		skip("run the program in remote."+remote+".receivepack", "wikisync.skipHooks")
	}
	if r.Config.Get("push.pushOption") != "" {
		skip("send push.pushOption", "")
	}
	if r.hasHook("post-commit") { // it cannot stop a commit
		skip("run the clone's post-commit hook", "")
	}
}

// lfsHook matches the whole of a hook that `git lfs install` wrote. It concerns only files that do not sync.
var lfsHook = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^#!/bin/sh\s+command -v git-lfs [^\n]*exit 2; }\s+git lfs [a-z-]+ "\$@"\s*$`)
})

func (r *Repo) hasHook(name string) bool {
	dir := cmp.Or(gitconfig.ExpandHome(r.Config.Get("core.hooksPath")), filepath.Join(r.commonDir, "hooks"))
	path := filepath.Join(gitdir.Resolve(r.Root, dir), name)
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 && runtime.GOOS != "windows" {
		return false
	}
	script, err := os.ReadFile(path)
	return err != nil || !lfsHook().Match(script)
}
