package sim

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

var errNothingToDo = errors.New("nothing to do")

// witness knows what people wrote and what they knowingly gave up. It sees only
// their acts and the bytes on each side, and shares no code with the engine.
type witness struct {
	markers int
	edits   map[string]*fate // by marker
	// contents holds, by hash, every content that any side has had.
	contents map[string]string
	// planned holds the paths that some applied plan names.
	planned map[string]bool
	// named holds the paths of each applied plan's entries.
	named map[string][]string
	// kin holds, for each path that somebody moved a page from or to, all the paths that are so linked.
	kin map[string][]string
	// left holds the paths that a page was moved from, and dropped those at which a person or a plan removed one.
	left, dropped map[string]bool
	// forgotten holds the paths that left a folder while it had no ledger, which may be all that knew of them.
	forgotten map[string]bool
	// goneFromGit holds the paths that another tool took off the branch.
	goneFromGit map[string]bool
	// copiedOnDrive holds the paths at which another tool uploaded a page to the Drive, to move it.
	copiedOnDrive map[string]bool
	// follows: somebody has asked for moves to be finished. accepts: and for Git's deletions to be taken.
	follows, accepts bool
	// filters: the bridge keeps the secret pages from the Drive.
	filters bool
	// reviews: somebody has a review branch.
	reviews bool
	// mainChanged holds, by path, how many markers there were when Git's main branch last changed it.
	mainChanged map[string]int
	// mayEmpty holds the paths at which a person has picked a side or a version that may be empty.
	mayEmpty map[string]bool
	// wasEmpty holds the paths at which a remote has had an empty file.
	wasEmpty map[string]bool
	failure  *failure
	// tell puts a line in the trace.
	tell func(format string, args ...any)
}

type version struct{ path, hash string }

// fate is what became of one edit.
type fate struct {
	// path is where it was made.
	path      string
	published bool
	// foreigner names the remote on which another tool made it, if one did.
	foreigner string
	// blamed names the remote whose other tool edited its page next, if that is all that the remote tells.
	blamed string
	// replaced: a person who could see it wrote over it, or a power cut took it before anyone flushed it.
	replaced bool
	// plans are the ids of those that delete it.
	plans []string
	// condemned: some plan has deleted it, undone or not.
	condemned bool
	// known is the number of its marker. merged: Git's main branch has had it.
	known              int
	merged, byReviewer bool
	// dropped holds the pages of the request that was closed with it, unless it has been proposed since.
	dropped []string
}

// failure is a broken promise. Shrinking keeps its kind.
type failure struct{ kind, detail string }

func (f *failure) String() string { return f.kind + ": " + f.detail }

func newWitness() *witness {
	return &witness{
		edits: map[string]*fate{}, contents: map[string]string{}, planned: map[string]bool{}, mayEmpty: map[string]bool{},
		kin: map[string][]string{}, left: map[string]bool{}, dropped: map[string]bool{}, goneFromGit: map[string]bool{}, mainChanged: map[string]int{},
		copiedOnDrive: map[string]bool{}, wasEmpty: map[string]bool{}, forgotten: map[string]bool{}, named: map[string][]string{},
	}
}

// homes returns the paths at which an edit made at path may rightly be.
func (w *witness) homes(path string) []string {
	if kin := w.kin[path]; kin != nil {
		return kin
	}
	return []string{path}
}

// move notes that somebody moved a page.
func (w *witness) move(from, to string) {
	kin := slices.Compact(slices.Sorted(slices.Values(slices.Concat(w.homes(from), w.homes(to)))))
	for _, path := range kin {
		w.kin[path] = kin
	}
	w.left[from] = true
}

// passesForMove reports whether somebody has removed a moved page, and files has it at another of its paths.
func (w *witness) passesForMove(path string, files map[string]string) bool {
	return w.follows && w.dropped[path] && slices.ContainsFunc(w.kin[path], func(home string) bool { return home != path && files[home] != "" })
}

// mayRemove reports whether anybody has asked for path to go.
func (w *witness) mayRemove(path string) bool {
	// A subfolder's index goes with its last page.
	return w.planned[path] || w.follows && isIndex(path) && parent(path) != "" || w.follows && w.left[path] || w.accepts && w.goneFromGit[path]
}

func (w *witness) failf(kind, format string, args ...any) {
	if w.failure == nil {
		w.failure = &failure{kind, fmt.Sprintf(format, args...)}
		w.tell("!! %s", w.failure)
	}
}

func hashOf(content string) string {
	sum := sha256.Sum256([]byte(content))
	return hex.EncodeToString(sum[:])
}

// acceptedFromGit is the author of a record of what was done in Git.
const acceptedFromGit = `"accepted from git"`

const markerPrefix, markerLength = "MK", 5

// newMarker is always of one length, so that many edits keep a file's size.
func (w *witness) newMarker() string {
	w.markers++
	return w.lastMarker()
}

func (w *witness) lastMarker() string { return fmt.Sprintf("%s%03d", markerPrefix, w.markers) }

func markersIn(content string) (markers []string) {
	for {
		i := strings.Index(content, markerPrefix)
		if i < 0 || i+markerLength > len(content) {
			return markers
		}
		markers, content = append(markers, content[i:i+markerLength]), content[i+markerLength:]
	}
}

// fates returns those of the edits in content, as the file at path.
func (w *witness) fates(path, content string) (fates []*fate) {
	for _, marker := range markersIn(content) {
		if f := w.edits[marker]; f != nil && slices.Contains(w.homes(f.path), path) {
			fates = append(fates, f)
		}
	}
	return fates
}

// replace notes that somebody who saw old wrote content instead.
func (w *witness) replace(path, old, content string) {
	w.contents[hashOf(content)] = content
	w.dropped[path] = w.dropped[path] || content == ""
	for _, marker := range markersIn(old) {
		// Of two copies, each may be taken out by a person who sees the other.
		if f := w.edits[marker]; f != nil && slices.Contains(w.homes(f.path), path) && strings.Count(content, marker) < strings.Count(old, marker) {
			f.replaced = true
		}
	}
	for _, f := range w.edits {
		// To write a deleted page afresh is to replace it, also if the plan is undone elsewhere.
		f.replaced = f.replaced || old == "" && slices.Contains(w.homes(f.path), path) && f.condemned
	}
	for _, marker := range markersIn(content) {
		if w.edits[marker] == nil {
			w.edits[marker] = &fate{path: path, known: w.markers}
		}
	}
}

// loseToPowerCut gives up the unpublished edits of a file that its writer never flushed.
// One that came back empty is as good as truncated by that writer.
func (w *witness) loseToPowerCut(content string, emptied bool) {
	for marker, f := range w.edits {
		if (emptied || !f.published) && strings.Contains(content, marker) {
			f.replaced = true
		}
	}
}

func (w *witness) condemn(plan string, file version) {
	w.planned[file.path], w.dropped[file.path] = true, true
	content, known := w.contents[file.hash]
	if !known {
		w.failf("plan", "plan %s names a content that %s never had", plan, file.path)
	}
	for _, f := range w.fates(file.path, content) {
		f.plans, f.condemned = append(f.plans, plan), true
	}
}

// pardon expects again whatever an undo has brought back to files. A copy that was at another path before does not count.
func (w *witness) pardon(plan string, before, files map[string]string) {
	for path, content := range files {
		if before[path] == content && !slices.Contains(w.named[plan], path) {
			continue
		}
		for _, f := range w.fates(path, content) {
			f.plans = slices.DeleteFunc(f.plans, func(id string) bool { return id == plan })
		}
	}
}

// watchRemote looks at a remote that a replica, or else a foreign writer, may have changed.
func (w *world) watchRemote(r *remote, by string) {
	files := r.Files()
	if r.lossy {
		w.watchWiki(r, by, files)
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if old, existed := r.files[path]; !existed || old != files[path] {
			w.watchWritten(r, by, path, files[path])
		}
	}
	for path := range r.files {
		if _, kept := files[path]; !kept {
			w.watchRemoved(r, by, path, files)
		}
	}
	if r.files = files; r.name == "git" {
		w.watchCommits(r, by)
		w.watchBranch(r, by)
	}
}

// watchWritten sees path get a new content on a remote.
func (w *world) watchWritten(r *remote, by, path, content string) {
	old, existed := r.files[path]
	w.logf("%s now has %s %s", r.name, path, summary{path, content})
	w.contents[hashOf(content)] = content
	for _, f := range w.fates(path, content) {
		f.published, f.merged = true, f.merged || r.name == "git"
	}
	if r.name == "git" {
		w.mainChanged[path] = w.markers
		w.watchEcho(by, path, content)
	}
	if r.name == "drive" && w.filters && w.tellsSecret(path+content) {
		w.failf("leaked", "%s told the Drive of a secret page in %s", by, path)
	}
	if r.name == "drive" {
		r.overwritten[path] = slices.DeleteFunc(append(r.overwritten[path], w.fates(path, old)...), func(f *fate) bool {
			return slices.Contains(w.fates(path, content), f)
		})
	}
	if w.wasEmpty[path] = w.wasEmpty[path] || content == ""; content == "" && existed && !w.mayEmpty[path] && (!w.follows || !w.left[path]) {
		w.failf("deleted", "%s emptied %s on %s", by, path, r.name)
	}
}

// watchRemoved sees path go from a remote, which now has files.
func (w *world) watchRemoved(r *remote, by, path string, files map[string]string) {
	if by != "" && !w.mayRemove(path) && !w.passesForMove(path, files) {
		w.failf("deleted", "%s removed %s from %s without a plan", by, path, r.name)
	}
	landed := slices.ContainsFunc(w.homes(path), func(home string) bool {
		content, there := files[home]
		return content != "" || there && r.files[path] == "" || w.dropped[home] || r.name == "drive" && (isSecret(home) || w.isIndexOfSecrets(home, files))
	})
	if by != "" && w.left[path] && !landed && !isLeftAlone(path, files) && (!w.accepts || !w.goneFromGit[path]) {
		w.failf("deleted", "%s removed %s from %s before its new path had landed", by, path, r.name)
	}
	// A Drive file takes its versions with it, and with them an overwritten edit that was yet to be rescued.
	for _, f := range r.overwritten[path] {
		f.replaced = true
	}
}

// isIndexOfSecrets reports whether name is the index of a folder to which a secret page was moved, and of which the Drive has nothing.
func (w *witness) isIndexOfSecrets(name string, drive map[string]string) bool {
	inFolder := func(file string) bool { return within(file, parent(name)) }
	return isIndex(name) && w.kin[parent(name)+"/secret.md"] != nil && !slices.ContainsFunc(slices.Collect(maps.Keys(drive)), inFolder)
}

// isLeftAlone reports whether a record among files takes an index away as the last page of its folder moves, whoever has moved it elsewhere.
func isLeftAlone(index string, files map[string]string) bool {
	for name, content := range files {
		if !isIndex(index) || !within(name, recordsDir) {
			continue
		}
		var record struct{ Deletes []struct{ Path string } }
		must(json.Unmarshal([]byte(content), &record))
		moves := files[strings.Replace(name, recordsDir, movesDir, 1)]
		if slices.Contains(record.Deletes, struct{ Path string }{index}) && moves != "" && !strings.Contains(moves, `"from": "`+index+`"`) {
			return true
		}
	}
	return false
}

// watchCommits wants Git's main branch only to grow, and never by a replica that proposes.
func (w *world) watchCommits(r *remote, by string) {
	commits := r.Commits()
	if len(commits) < len(r.commits) || !slices.Equal(commits[:len(r.commits)], r.commits) {
		w.failf("rewound", "%s moved the branch from %v to %v", by, r.commits, commits)
	}
	if by != "" && w.replica(by).proposes && len(commits) != len(r.commits) {
		w.failf("bypassed", "%s changed the main branch, and has a review branch", by)
	}
	if r.commits = commits; len(commits) > 0 {
		r.filesAt[commits[len(commits)-1]] = r.files
	}
}

// watchEcho sees a file arrive in Git, which must never be told of its own deletions.
func (w *witness) watchEcho(by, path, content string) {
	if within(path, recordsDir) && strings.Contains(content, acceptedFromGit) {
		w.failf("echoed", "%s wrote %s back to Git", by, path)
	}
}

// tellsSecret reports whether text has the name of a secret page, or an edit of one that was never moved.
func (w *witness) tellsSecret(text string) bool {
	return isSecret(text) || slices.ContainsFunc(markersIn(text), func(marker string) bool {
		f := w.edits[marker]
		return f != nil && isSecret(f.path) && w.kin[f.path] == nil
	})
}

// watchDisplaced sees wikisync take the file n away from path.
func (p *process) watchDisplaced(path string, n *inode, removed bool) {
	w := p.world
	w.contents[hashOf(n.content)] = n.content
	if within(path, stateDir) {
		return
	}
	unused := within(path, movesDir) && p.live[strings.Replace(path, movesDir, recordsDir, 1)] == nil // the list of a move that was never made
	if removed && !w.mayRemove(path) && !unused && !w.passesForMove(path, p.files()) {
		w.failf("deleted", "%s removed its %s without a plan", p.name, path)
	}
	if n.content != "" && !n.careless && n.openAs == "" {
		p.displaced[version{path, hashOf(n.content)}] = true
	}
	// A restore is a person's wish to replace that file, or a log that has lost its entries.
	if p.command.verb == "revert" && p.command.path == path || p.command.verb == "restore" && isLog(path) {
		w.replace(path, n.content, "")
	}
}
