package sim

import (
	"context"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/wikisync/wikisync/internal/store/table"
	"github.com/wikisync/wikisync/syncer"
)

// maxRounds is far more rounds of runs than any change needs to reach everybody.
const maxRounds = 12

// judge lets the world settle and checks it, first as it is and then once a
// person has followed every hint without giving up any edit, and every request is merged.
func (w *world) judge() {
	for _, r := range w.replicas {
		r.closeWriter(0)
	}
	w.do(step{who: "drive", verb: "relist"})
	w.do(step{who: "git", verb: "accept"})
	w.settle()
	w.checkEdits()
	w.checkAgreement()
	for round := 0; w.failure == nil && (w.followHints() || w.finishReview(round)); round++ {
		if round == maxRounds && !w.reviews || round == 2*maxRounds {
			w.failf("stuck", "following the hints does not clear what needs attention")
		}
		w.settle()
	}
	w.checkEdits()
	w.checkAgreement()
	for _, r := range w.remotes {
		w.checkLogs(r.name, r.files)
		w.checkSentences(r.name, r.files)
		w.checkIndexes(r.name, r.files)
	}
	w.checkIdle()
	w.checkSaved()
}

func (w *world) writes() (count int) {
	for _, r := range w.replicas {
		count += r.bundleWrites
	}
	for _, r := range w.remotes {
		count += r.Writes()
	}
	return count
}

func (w *world) settle() {
	for range maxRounds {
		w.sleep(3 * time.Second)
		writes := w.writes()
		for _, r := range w.replicas {
			r.mustSync()
		}
		if w.writes() == writes || w.failure != nil {
			return
		}
	}
	w.failf("restless", "the replicas still write after %d rounds", maxRounds)
}

// followHints clears what one replica reports, and says whether there was anything.
func (w *world) followHints() bool {
	i := slices.IndexFunc(w.replicas, func(r *replica) bool { return len(r.report.Attention) > 0 })
	if i < 0 {
		return false
	}
	r := w.replicas[i]
	if slices.ContainsFunc(r.report.Attention, awaitsMerge) {
		return false
	}
	for _, attention := range r.report.Attention {
		switch {
		case isDeclined(attention):
			r.declined = nil
			w.logf("== %s offers %s again: %v", r.name, attention.Path, r.offerAgain(attention.Path))
		case attention.Kind == syncer.KindDuplicate:
			w.do(step{who: "drive", verb: "untwin", path: attention.Path})
		case attention.Kind == syncer.KindConflict:
			w.do(step{who: r.name, verb: "resolve", n: keepBoth})
		case attention.Kind == syncer.KindDestructive:
			_ = r.giveUpComments(step{verb: "resolve"}, attention.Path) // a hold that stays is "stuck"
		default:
			w.do(step{who: r.name, verb: "restore"})
		}
	}
	r.mustSync()
	return true
}

// checkEdits looks for every edit in the folders and the remotes. A path in
// dispute may have more sides than those, so it is judged once that is settled.
func (w *world) checkEdits() {
	everywhere, disputed := map[string]string{}, map[string]bool{}
	for _, r := range w.replicas {
		for path, content := range r.files() {
			everywhere[path] += content
		}
		for _, a := range r.report.Attention {
			disputed[a.Path] = disputed[a.Path] || a.Kind == syncer.KindConflict || a.Kind == syncer.KindDuplicate
		}
	}
	for _, r := range w.remotes {
		for path, content := range r.files {
			everywhere[path] += content
		}
	}
	for path, content := range w.branch.files {
		everywhere[path] += content
	}
	for _, marker := range slices.Sorted(maps.Keys(w.edits)) {
		f := w.edits[marker]
		kept := slices.ContainsFunc(w.homes(f.path), func(home string) bool { return disputed[home] || strings.Contains(everywhere[home], marker) })
		if !f.replaced && len(f.plans) == 0 && !kept && !w.mayPassForMerged(f) {
			w.failf("lost", "edit %s is no longer in %s", marker, strings.Join(w.homes(f.path), " or "))
		}
	}
}

// checkAgreement wants every difference between a folder and a remote to be reported.
func (w *world) checkAgreement() {
	for _, r := range w.replicas {
		local := r.files()
		if slices.ContainsFunc(r.report.Pending, func(c syncer.Change) bool { return !r.waits(c.Path) }) && len(r.report.Attention) == 0 {
			w.failf("apart", "%s never gets round to %v", r.name, r.report.Pending)
		}
		for _, remote := range r.remotes {
			for _, path := range slices.Sorted(maps.Keys(union(local, remote.files))) {
				if r.differs(path, local, remote) && !r.reports(path, local) && (remote.files[path] != "" || !w.staysOff(path, local, remote)) {
					w.failf("apart", "%s and %s differ at %s, and nothing says so", r.name, remote.name, path)
				}
			}
		}
	}
}

// differs compares what the folder and a remote must have in common at path.
func (r *replica) differs(path string, local map[string]string, remote *remote) bool {
	ours, here := local[path]
	theirs, there := remote.files[path]
	if remote.declines(path) {
		r.world.tally["a skipped file"]++
		return there || here && !r.skips(path) && (!r.world.filters || !isSecret(path))
	} else if remote.lossy {
		ours, theirs = r.inOneSpelling(ours, theirs)
	}
	isRecord := within(path, recordsDir) || within(path, movesDir) || within(path, rollbacksDir)
	if isRecord && r.mirrors && !there {
		return false // its own plans stay at home
	}
	if r.world.filters && len(r.remotes) > 1 && (remote.name == "drive" || isRecord) {
		return inSight(path, ours, here) != inSight(path, theirs, there) && !r.world.isLogOfSecrets(path, union(local, remote.files))
	}
	return ours != theirs || here != there
}

// reports is whether the replica's last run accounted for a difference at path.
func (r *replica) reports(path string, local map[string]string) bool {
	held := slices.ContainsFunc(r.report.Attention, func(a syncer.Attention) bool {
		return within(path, a.Path) || isDeclined(a) && a.Path == strings.NewReplacer(movesDir, recordsDir, rollbacksDir, recordsDir).Replace(path)
	})
	pending := slices.ContainsFunc(r.report.Pending, func(c syncer.Change) bool { return c.Path == path })
	maySkip := local[path] == "" || isIndex(path) || r.mirrors || r.proposes && isLog(path)
	return held || pending && (len(r.world.left) > 0 || r.awaitsHeldPage(path, local)) || r.waits(path) || r.skips(path) && maySkip
}

func (r *replica) skips(path string) bool {
	return slices.ContainsFunc(r.report.Skipped, func(s syncer.Skip) bool { return s.Path == path })
}

// inSight reduces a file to what a folder and a filtered remote must have in common.
func inSight(name, content string, present bool) string {
	switch {
	case isSecret(name) || within(name, recordsDir) || within(name, movesDir) || within(name, rollbacksDir) || isIndex(name):
		return ""
	case isLog(name):
		return strings.Join(slices.Sorted(slices.Values(markersIn(content))), " ")
	case present:
		return "file " + content
	}
	return ""
}

// isLogOfSecrets reports whether name is the log of a subfolder which has or had a secret page, and has no other. It is out of sight with them.
func (w *world) isLogOfSecrets(name string, files map[string]string) bool {
	removed := slices.DeleteFunc(slices.AppendSeq(slices.Collect(maps.Keys(w.dropped)), maps.Keys(w.left)), func(page string) bool { return !isSecret(page) || !w.mayRemove(page) })
	pages := slices.DeleteFunc(slices.AppendSeq(removed, maps.Keys(files)), func(page string) bool { return !isPage(page) || !within(page, parent(name)) })
	return isLog(name) && parent(name) != "" && len(pages) > 0 && !slices.ContainsFunc(pages, func(page string) bool { return !isSecret(page) })
}

// staysOff reports whether a folder's file is a record that a remote need not get: one of what was done in Git, one that was canceled in review, or a list without its record.
func (w *world) staysOff(name string, local map[string]string, remote *remote) bool {
	record := recordsDir + "/" + path.Base(name)
	if id, isJSON := strings.CutSuffix(path.Base(name), ".json"); isJSON && w.reviews && remote.name == "git" && cancelsOut(id, local) {
		return true
	}
	if _, has := remote.files[record]; has || name != record && !within(name, movesDir) {
		return false
	}
	ofGit := strings.Contains(local[record], acceptedFromGit) || w.accepts && strings.Contains(local[record], `"revokes"`)
	return local[record] == "" || remote.name == "git" && (ofGit || w.reviews && isCanceled(strings.TrimSuffix(path.Base(name), ".json"), local, remote.files))
}

func union(a, b map[string]string) map[string]string {
	both := maps.Clone(a)
	maps.Copy(both, b)
	return both
}

func (w *world) checkLogs(side string, files map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		seen := map[string]bool{}
		for line := range strings.Lines(files[name]) {
			if isLog(name) && line != "\n" && seen[line] {
				w.failf("multiplied", "%s on %s repeats %q", name, side, line)
			}
			seen[line] = true
		}
	}
}

// checkIndexes wants each index to list, once each, exactly its folder's concepts and the subfolders
// that have any. Where Git's changes count as reviewed, its indexes are as right as it left them.
func (w *world) checkIndexes(side string, files map[string]string) {
	// A folder may also hold an empty file, which a Drive cannot.
	present := slices.Collect(maps.Keys(files))
	for _, r := range w.replicas {
		for _, skip := range r.report.Skipped {
			present = append(present, skip.Path)
		}
	}
	for _, index := range slices.Sorted(maps.Keys(files)) {
		if isIndex(index) && files[index] != "" {
			listed := w.checkEntries(side, index, files[index], present)
			w.checkAllListed(side, index, files, listed)
		}
	}
}

// checkEntries wants no entry to be repeated or to lead nowhere, and returns what they list.
func (w *world) checkEntries(side, index, content string, present []string) map[string]bool {
	listed := map[string]bool{}
	for line := range strings.Lines(content) {
		_, rest, isEntry := strings.Cut(line, "](")
		if !isEntry {
			continue
		}
		link, _, _ := strings.Cut(rest, ")")
		target := path.Join(parent(index), strings.TrimSuffix(link, "index.md"))
		if listed[target] {
			w.failf("index", "%s on %s lists %s twice", index, side, target)
		}
		// A link to a file that is no page, or to one that no run saw go, is left to its author.
		if listed[target] = true; !w.accepts && path.Ext(target) != ".txt" && !w.forgotten[target] && !slices.ContainsFunc(present, func(name string) bool { return within(name, target) }) {
			w.failf("index", "%s on %s lists %s, which is gone", index, side, target)
		}
	}
	return listed
}

// checkAllListed wants an entry for each concept in an index's folder, or for the subfolder that has it.
func (w *world) checkAllListed(side, index string, files map[string]string, listed map[string]bool) {
	dir := parent(index)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if !within(name, dir) || path.Ext(name) != ".md" || !strings.HasPrefix(files[name], "---\ntype: ") {
			continue
		}
		if side == "drive" && w.filters && parent(name) == dir && w.isTitledAsSecret(name, files[name]) {
			continue
		}
		for parent(name) != dir {
			name = parent(name)
		}
		if !listed[name] && !w.accepts {
			w.failf("index", "%s on %s does not list %s", index, side, name)
		}
	}
}

// isTitledAsSecret reports whether a page's title, and so its entry, is the name of the secret file that it once was.
func (w *world) isTitledAsSecret(name, content string) bool {
	return slices.ContainsFunc(w.homes(name), func(home string) bool {
		return isSecret(home) && strings.Contains(content, "\ntitle: "+path.Base(home)+"\n")
	})
}

// checkIdle wants a further run to write nothing at all, not even to its ledger.
func (w *world) checkIdle() {
	for _, r := range w.replicas {
		// The run that found nothing to do may still have tidied up.
		for attempt := 0; w.failure == nil; attempt++ {
			writes, diskWrites, ledger := w.writes(), r.diskWrites, r.ledgerHead()
			r.mustSync()
			if w.writes() == writes && r.diskWrites == diskWrites && r.ledgerHead() == ledger {
				break
			}
			if w.writes() != writes || attempt > 0 {
				w.failf("restless", "a further run on %s writes something", r.name)
			}
		}
	}
}

// ledgerHead returns what is in use of the two pages of which every commit rewrites one.
func (r *replica) ledgerHead() (head [2][128]byte) {
	file, err := os.Open(r.real(ledgerFile))
	must(err)
	defer file.Close()
	for page := range head {
		_, err = file.ReadAt(head[page][:], int64(page)*table.PageSize)
		must(err)
	}
	return head
}

// checkSaved wants all that wikisync displaced to be in `wikisync history`.
func (w *world) checkSaved() {
	for _, r := range w.replicas {
		if len(r.displaced) == 0 || w.failure != nil {
			continue
		}
		must(r.run(step{verb: "history"}, func(ctx context.Context) error {
			history, err := r.bundle.History(ctx, "", 0)
			for _, saved := range history.Versions {
				delete(r.displaced, version{saved.Path, saved.Hash.String()})
			}
			return err
		}))
		for lost := range r.displaced {
			w.failf("unsaved", "%s replaced %s %s without saving it", r.name, lost.path, summary{lost.path, w.contents[lost.hash]})
		}
	}
}
