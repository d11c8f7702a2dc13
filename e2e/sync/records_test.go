package sync_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/wikisync/wikisync/internal/deletion"
	"github.com/wikisync/wikisync/internal/digest"
)

func TestDamagedRecordsDeleteNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a := publish(t, r, handbook())
		bystanders := files{"../outside.md": page("FAQ"), ".wikisync/x": page("FAQ"), ".backup/x": page("FAQ")}
		a.put(bystanders)

		records := files{}
		add := func(damage func(string) string, paths ...string) {
			var deletes []deletion.File
			for _, path := range paths {
				deletes = append(deletes, deletion.File{Path: path, Hash: digest.Of([]byte(page("FAQ")))})
			}
			id := fmt.Sprintf("20260101-000000-%010d", len(records))
			records[deletion.RecordPath(id)] = damage(string(deletion.NewRecord(id, "mate", time.Now(), deletes, nil).Encode()))
		}
		sealed := func(text string) string { return text }
		add(func(text string) string { return text[:len(text)/2] }, "faq.md")
		add(func(text string) string { return edited(t, text, "gone.md", "faq.md") }, "gone.md")
		add(func(text string) string { return edited(t, text, `"version": 1`, `"version": 99`) }, "faq.md")
		add(sealed, a.path("faq.md"), "faq.md")
		for path := range bystanders {
			add(sealed, path, "faq.md")
		}
		r.put(records)

		for range 2 {
			a.try().holds("unreadable", pathsOf(records)...)
		}
		equal(t, "the remote's page", r.files()["faq.md"], page("FAQ"))
		for _, path := range append(pathsOf(bystanders), "faq.md") {
			equal(t, path, a.read(path), page("FAQ"))
		}
	})
}
