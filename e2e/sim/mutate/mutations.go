package main

// mutation replaces the only occurrence of old in file. breaks is the kind of failure that must follow.
type mutation struct{ name, breaks, file, old, broken string }

const stages = "syncer/internal/"

func mutations() []mutation {
	return []mutation{
		{"drive-history-check", "lost", stages + "publish/audit.go", "if ours > 0 {", "if false {"},
		{"intent-before-upload", "lost", stages + "publish/audit.go", "unseenEdits := p.mayHaveReplacedAnEdit(intent)", "unseenEdits := false"},
		{"flush-before-ledger", "lost", stages + "journal/journal.go", "j.err = j.folder.Flush()", "j.err = nil"},
		{"flush-before-publish", "lost", stages + "publish/publish.go", "s.Remotes.Tree.MarkForFlush(u.Local)", ""},
		{"late-edit-rescue", "lost", stages + "rescue/rescue.go", "q.Add(edit.Path, rows.Rescue{Base: edit.Base, Edit: edit.Content, Local: true})", ""},
		{"keep-open-file", "lost", stages + "local/slots.go", "if s.stillOpen {", "if false {"},
		{"distrust-fresh-stamp", "apart", "internal/store/disk/stamp.go", "return age > tick", "return age > tick || tick > 0"},
		{"reread-same-second", "apart", stages + "remote/listing.go", "!known.Unsure && !listed.Unsure && ", ""},
		{"save-before-replace", "unsaved", stages + "journal/journal.go", "j.unsaved = append(j.unsaved, version)", ""},
		{"no-silent-winner", "lost", stages + "decide/classify.go", "\treturn Merge\n", "\treturn Pull\n"},
		{"hold-emptied", "deleted", stages + "decide/classify.go", "return HoldEmptied", "return Push"},
		{"delete-only-planned", "lost", stages + "tombstone/sweep.go", "Matches: entry.Hash == file.Hash", "Matches: true"},
		{"log-union", "lost", "conflict/log.go", "unionEntries(x.Entries, y.Entries)", "x.Entries"},
		{"both-sides-sentences", "lost", "internal/format/prose/merge.go", "return merged.text, true", "return pages[1].text, true"},
		{"log-entry-once", "multiplied", stages + "tombstone/log.go", "bytes.Contains(log, []byte(task.ID))", "bytes.Contains(log, []byte{0})"},
		{"index-repair", "index", stages + "visit/act.go", "decide.Action) {\n\ts.Indexer.OweForRemoteChange(s.Remote, v)\n", "decide.Action) {\n"},
		{"settle", "restless", stages + "journal/changes.go", "len(changes) > 0 {", "true {"},
		{"audit-refused", "lost", stages + "publish/audit.go", "&& p.Remote.Head().GaveHistory {", "&& false {"},
		{"slots-outlive-ledger", "lost", stages + "local/slots.go", "if t.ledger.IsNew() {", "if false {"},
		{"carry-edit", "lost", stages + "moves/carry.go", "\t\t\ts.queue(e)\n", ""},
		{"new-path-first", "deleted", "syncer/internal/moves/order.go", "\tcase s.Remote.Hides(path):\n", "\tcase true:\n"},
		{"hold-local-rm", "deleted", stages + "decide/deletion.go", "\tcase g.OnRemote:\n", "\tcase g.OnRemote && g.Accept && !g.Moved:\n\t\treturn FollowMove\n\tcase g.OnRemote:\n"},
		{"keep-edited-copy", "lost", stages + "decide/deletion.go", "case g.Edited || g.InFolder", "case g.InFolder"},
		{"accepted-stays-off", "echoed", stages + "tombstone/observed.go", "(orphan || isNotFor(row, on))", "(orphan || row.From == \"?\")"},
		{"filter-index", "leaked", stages + "filter/listings.go", "return entries[entry.Target].Text", "return block.Text"},
		{"proposed-not-agreed", "deleted", stages + "review/push.go", "\t\t\tx.done(w, number, receipt.Tip)\n\t\t\tx.outcome.Done.Add(w.path, decide.Pushed)\n", "\t\t\tx.accept(&verdict{path: w.path, row: rows.Proposal{Base: x.base(w.path), Text: w.text}})\n\t\t\tx.outcome.Done.Add(w.path, decide.Pushed)\n"},
		{"propose-off-main", "bypassed", "syncer/review.go", "if p.Proposes() {", "if false {"},
		{"pull-only", "bypassed", "syncer/pass.go", "\t\tp.nameStrays()\n\t\treturn nil\n", "\t\treturn p.send(false)\n"},
		{"rollback-keeps-others", "lost", stages + "rollback/reverse.go", "\tcase o.holds(s.after, known):\n", "\tcase o.to.Exists() || o.holds(s.after, known):\n"},
		{"adopt-spelling", "respelled", stages + "visit/act.go", "if v.Base == nil && !private {", "if false {"},
		{"hold-destructive", "destroyed", stages + "publish/documents.go", "return ok && row.Allowed", "return ok || row.Allowed"},
		// The simulated remotes stand in for the backends, whose own tests cover the real push and download.
		{"prove-length", "apart", "internal/testkit/memremote/connection.go", "if len(found.content) != announced {", "if false {"},
		{"expected-old-value", "lost", "internal/testkit/memremote/gitconn.go", "if g.head != base {", "if false {"},
	}
}
