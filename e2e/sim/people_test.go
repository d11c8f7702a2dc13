package sim

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/wikisync/wikisync/backends"
)

// The number of an edit picks what it changes, and how the file is saved.
const (
	editKinds = 6
	saveKinds = 4 // in place or by rename, with or without a flush
)

func isLog(name string) bool   { return path.Base(name) == "log.md" }
func isIndex(name string) bool { return path.Base(name) == "index.md" }
func isPage(name string) bool  { return isContent(name) && !isLog(name) && !isIndex(name) }

func isSecret(name string) bool { return strings.Contains(name, "secret") }

// mayWrite keeps those who see only the Drive from making a secret page themselves.
func (r *replica) mayWrite(name string) bool {
	return !isSecret(name) || r.world.filters && r.remotes[0].name == "git"
}

// isContent reports whether name is a file that people write.
func isContent(name string) bool { return path.Ext(name) == ".md" || path.Ext(name) == ".txt" }

// blankPage has words of its own, as a real page does, by which it is known when it moves.
func blankPage(name string, id int) string {
	var words strings.Builder
	for i := range 60 {
		fmt.Fprintf(&words, "w%dx%d ", id, i)
	}
	return "---\ntype: Note\ntitle: " + strings.ReplaceAll(path.Base(name), "secret", "page") + "\ntags: [plain]\ngenerated: {by: a, at: 1999-01-01T00:00:00.000Z}\n---\n" +
		"line0: -----\n\n" + sharedLine + "\nline1: -----\n\n" + words.String() + "\n\nline2: -----\n\nLast words.\n"
}

// destinations are where the number of a move takes a page.
var destinations = []string{"moved.md", "sub/moved.md", "new.md", "p.md", "q.md", "sub/secret.md"}

func destination(s step) string { return destinations[s.n%len(destinations)] }

func (r *replica) furnish() {
	r.save("index.md", "# Home\n\n* [p.md](p.md)\n* [q.md](q.md)\n* [sub](sub/index.md)\n", 0)
	r.save("sub/index.md", "# Sub\n\n* [r.md](r.md)\n", 0)
	for _, name := range []string{"p.md", "q.md", "sub/r.md", "log.md", "log.md", "log.md"} {
		r.change(step{verb: "edit", path: name, n: 2})
	}
}

// edited returns content with one more marker in it.
func (w *world) edited(who, name, content string, n int) string {
	marker := w.newMarker()
	switch {
	case isLog(name):
		heading := fmt.Sprintf("## 1999-12-%d\n\n", 30-n%2)
		if content == "" {
			content = "# Log\n"
		}
		if !strings.Contains(content, heading) {
			content += "\n" + heading
		}
		return strings.Replace(content, heading, heading+"* Wrote "+marker+".\n", 1)
	case isIndex(name):
		return content + "\nSee " + marker + ".\n"
	case content == "":
		content = blankPage(name, w.markers)
	}
	if !w.lossy || who != "drive" { // a wiki's editor leaves no stamp
		content = withLine(content, "generated: ", fmt.Sprintf("{by: %.1s, at: %s}", who, time.Now().UTC().Format("2006-01-02T15:04:05.000Z")))
	}
	if n >= rewordFrom {
		return reworded(content, n, marker)
	}
	switch kind := n % editKinds; kind {
	case 3:
		return content + "Added " + marker + ".\n"
	case 4:
		return strings.Replace(content, "plain", "plain, "+marker, 1)
	case 5:
		return withLine(content, "title: ", marker)
	default:
		return withLine(content, fmt.Sprintf("line%d: ", kind), w.inBold(marker))
	}
}

func withLine(content, key, value string) string {
	lines := strings.Split(content, "\n")
	if i := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, key) }); i >= 0 {
		lines[i] = key + value
	}
	return strings.Join(lines, "\n")
}

// change carries out s if it is something that a person does to the folder.
func (r *replica) change(s step) bool {
	n, w := r.live[s.path], r.world
	var old string
	if n != nil {
		old = n.content
	}
	switch s.verb {
	case "edit":
		if (old != "" || !isIndex(s.path)) && r.mayWrite(s.path) {
			for _, remote := range r.remotes {
				if old == "" && w.left[s.path] { // a new page replaces the copy that a held move has left there
					w.replace(s.path, remote.files[s.path], "-")
				}
			}
			r.save(s.path, w.edited(r.name, s.path, old, s.n), s.n/editKinds)
		}
	case "truncate":
		if n != nil {
			r.save(s.path, "", 0)
		}
	case "rm":
		r.unlink(s.path)
	case "move":
		if to := destination(s); old != "" && isPage(s.path) && r.live[to] == nil && r.mayWrite(to) {
			w.move(s.path, to)
			r.abandon(n)
			r.rename(renaming{s.path: nil})
			r.flush(parent(s.path))
			r.save(to, old, 0)
		}
	case "open":
		if old != "" && r.writer == nil {
			r.writer, n.openAs = n, s.path
		}
	case "close":
		r.closeWriter(s.n)
	case "copy":
		r.copyFrom(w.replicas[0])
	default:
		return false
	}
	return true
}

// copyFrom fills a folder that has not joined yet with another's files, which will go stale.
func (r *replica) copyFrom(source *replica) {
	if len(r.live) == 0 {
		files := source.files()
		for _, name := range slices.Sorted(maps.Keys(files)) {
			if !r.world.filters || r.remotes[0].name == "git" {
				r.save(name, r.respelled(name, files[name]), 0)
			}
		}
	}
}

func (r *replica) save(name, content string, how int) {
	byRename, careless := how&1 != 0, how&2 != 0
	for i, c := range name {
		if c == '/' && r.live[name[:i]] == nil {
			r.rename(renaming{name[:i]: r.newInode(true, "")})
		}
	}
	n, old := r.live[name], ""
	if n != nil {
		old = n.content
	}
	if n == nil || byRename {
		r.abandon(n)
		n = r.newInode(false, "")
		r.rename(renaming{name: n})
	}
	r.world.replace(name, old, content)
	if n.write(content); careless {
		n.careless = true
		return
	}
	n.flushed, n.careless = content, false
	r.flush(parent(name))
}

func (r *replica) unlink(name string) {
	if n := r.live[name]; n != nil {
		r.abandon(n)
		r.world.replace(name, n.content, "")
		r.rename(renaming{name: nil})
		r.flush(parent(name))
	}
}

// abandon ends the writer of a file that a person has taken away, which no sync tool could help.
func (r *replica) abandon(n *inode) {
	if n != nil && n == r.writer {
		r.writer, n.openAs = nil, ""
	}
}

// closeWriter edits the open file, wherever it has got to.
func (r *replica) closeWriter(kind int) {
	n := r.writer
	if n == nil {
		return
	}
	name := n.openAs
	if r.abandon(n); n.content != "" {
		content := r.world.edited(r.name, name, n.content, kind)
		r.world.replace(name, n.content, content)
		n.write(content)
		n.flushed = content
		r.flush(parent(name))
		r.world.tally["write through an open file"]++
	}
}

// foreign is another tool at work on the remote itself.
func (w *world) foreign(remote *remote, s step) {
	old, exists := remote.files[s.path]
	switch secret := isSecret(s.path) || s.verb == "move" && isSecret(destination(s)); {
	case secret && (!w.filters || remote.name == "drive"):
	case remote.declines(s.path):
	case s.verb == "edit" && (exists || !isIndex(s.path)):
		content := w.edited(remote.name, s.path, old, s.n)
		w.replace(s.path, old, content)
		if f := w.edits[w.lastMarker()]; f != nil {
			f.foreigner = remote.name
		}
		w.blameLastEditor(remote, s.path)
		// A comment that is made during a run may be lost to it.
		if remote.Put(s.path, content); remote.lossy && w.depth == 1 && s.n/editKinds%2 == 1 {
			w.comment(s.path, w.lastMarker())
		}
	case s.verb == "rm" && exists:
		w.replace(s.path, old, "")
		w.goneFromGit[s.path] = w.goneFromGit[s.path] || remote.name == "git"
		remote.Remove(s.path)
	case s.verb == "move" && isPage(s.path) && old != "" && remote.files[destination(s)] == "":
		w.move(s.path, destination(s))
		w.replace(destination(s), "", old)
		w.goneFromGit[s.path] = w.goneFromGit[s.path] || remote.name == "git"
		w.copiedOnDrive[destination(s)] = w.copiedOnDrive[destination(s)] || remote.name == "drive"
		remote.Put(destination(s), old)
		remote.Remove(s.path)
	case s.verb == "twin" && exists:
		remote.Twin(s.path, "A twin.\n")
	case s.verb == "untwin":
		remote.Untwin(s.path)
	case s.verb == "unlist":
		remote.FailListing(s.path)
	case s.verb == "relist":
		remote.FailListing()
	case s.verb == "refuse":
		remote.Reject(func(paths []string) *backends.Rejection {
			if slices.Contains(paths, s.path) {
				return &backends.Rejection{Reason: s.path + " is protected"}
			}
			return nil
		})
	case s.verb == "accept":
		remote.Reject(nil)
	}
	w.watchRemote(remote, "")
}
