package sync_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wikisync/wikisync/internal/testkit/samples"
)

func TestSamplesRoundTrip(t *testing.T) {
	t.Parallel()
	for _, sample := range samples.Dirs(t) {
		t.Run(filepath.Base(sample), func(t *testing.T) {
			onBoth(t, func(t *testing.T, r remote) {
				a := newReplica(t, r)
				must(t, os.CopyFS(a.Dir, os.DirFS(sample)))
				original := a.files()
				a.sync("--remote", r.url())
				sameFiles(t, "after the round trip", agree(t, r, a, join(t, r)), original)
			})
		})
	}
}

func TestEditDuringAPullSurvives(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a := publish(t, r, handbook())
		r.put(files{"faq.md": edited(t, page("FAQ"), "First.", "Theirs.")})
		during(t, r, func(s step) bool { return s.download && s.done }, func() { a.edit("faq.md", "Third.", "Ours.") })
		a.try()
		once(t, settle(t, r, a)["faq.md"], "Theirs.", "Ours.")
	})
}

func TestEditDuringAnUploadSurvives(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a := publish(t, r, handbook())
		a.edit("faq.md", "First.", "Early.")
		during(t, r, beforeUpload, func() { a.edit("faq.md", "Third.", "Late.") })
		a.try()
		once(t, settle(t, r, a)["faq.md"], "Early.", "Late.")
	})
}

func TestEditDuringTheUploadOfAMergeSurvives(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a := publish(t, r, handbook())
		r.put(files{"faq.md": edited(t, page("FAQ"), "Second.", "Theirs.")})
		a.edit("faq.md", "First.", "Early.")
		during(t, r, beforeUpload, func() { a.edit("faq.md", "Third.", "Late.") })
		a.try()
		once(t, settle(t, r, a)["faq.md"], "Early.", "Theirs.", "Late.")
	})
}

func TestWriterThatKeptAReplacedFileOpenLosesNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a := publish(t, r, handbook())
		open, err := os.OpenFile(a.path("faq.md"), os.O_WRONLY|os.O_APPEND, 0)
		must(t, err)
		r.put(files{"faq.md": edited(t, page("FAQ"), "First.", "Theirs.")})
		a.sync().did("pull faq.md")
		_, err = open.WriteString("\nAppended.\n")
		must(t, err)
		must(t, open.Close())
		once(t, settle(t, r, a)["faq.md"], "Theirs.", "Appended.")
	})
}

func TestEditorsLeaveNoTrace(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a := publish(t, r, files{"p.md": "One.\n"})
		a.put(files{"4913": "probe", ".p.md.swp": "swap", "p.md~": "One.\n", ".DS_Store": "x", "saving": "Two.\n"})
		must(t, os.Rename(a.path("saving"), a.path("p.md")))
		a.sync().did("push p.md")

		a.remove("p.md")
		a.try().holds("missing-local", "p.md")
		a.write("p.md", "Three.\n")
		a.sync().did("push p.md")
		sameFiles(t, "the remote", r.files(), files{"p.md": "Three.\n"})
	})
}

func TestStaleBufferSyncsAndThePulledTextIsSaved(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a := publish(t, r, handbook())
		theirs, stale := edited(t, page("FAQ"), "First.", "Theirs."), edited(t, page("FAQ"), "Third.", "Ours.")
		r.put(files{"faq.md": theirs})
		a.sync().did("pull faq.md")
		a.write("faq.md", stale)
		a.sync().did("push faq.md")
		equal(t, "the remote", r.files()["faq.md"], stale)
		a.recovers("faq.md", theirs)
	})
}

func TestEditThatKeepsSizeAndTimeIsSeen(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a := publish(t, r, handbook())
		a.sync().did()
		a.writeKeepingTime("faq.md", edited(t, page("FAQ"), "First.", "Fresh."))
		a.sync().did("push faq.md")
		once(t, r.files()["faq.md"], "Fresh.")
	})
}

func TestRestampedEditsMerge(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a, b := pair(t, r)
		a.edit("faq.md", "First.", "From A.")
		a.edit("faq.md", "2026-01-01T", "2026-03-03T")
		b.edit("faq.md", "Third.", "From B.")
		b.edit("faq.md", "2026-01-01T", "2026-02-02T")
		a.sync()
		b.sync().did("merge faq.md")
		want := strings.NewReplacer("First.", "From A.", "Third.", "From B.", "2026-01-01T", "2026-03-03T").Replace(page("FAQ"))
		equal(t, "the page", settle(t, r, a, b)["faq.md"], want)
	})
}

func TestOneConflictDoesNotStopFiveChanges(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a := publish(t, r, handbook())
		theirs, ours := edited(t, page("FAQ"), "First.", "Theirs."), edited(t, page("FAQ"), "First.", "Ours.")
		r.put(files{"faq.md": theirs, "in.txt": "in\n", "tables/users.md": page("Users") + "More.\n"})
		a.put(files{"faq.md": ours, "out.txt": "out\n", "tables/orders.md": page("Orders") + "More.\n"})
		a.logs("Five")
		a.try().holds("conflict", "faq.md").
			did("pull in.txt", "pull tables/users.md", "push out.txt", "push tables/orders.md", "push log.md")
		a.try().holds("conflict", "faq.md").did()
		published := r.files()
		equal(t, "the remote side", published["faq.md"], theirs)
		published["faq.md"] = ours
		sameFiles(t, "the folder", a.files(), published)
	})
}

func TestFirstRunPicksNoSilentWinner(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		r.put(handbook())
		a := newReplica(t, r)
		a.put(handbook())
		a.edit("faq.md", "First.", "Ours.")
		a.edit("tables/users.md", "Third.", "Ours.")
		a.edit("index.md", "Read this first.", "Start here.")
		a.write("log.md", "# Log\n\n## 2026-01-02\n\n* Five\n")
		a.try("--remote", r.url()).holds("conflict", "faq.md", "tables/users.md")
		published := r.files()
		equal(t, "the remote page", published["faq.md"], page("FAQ"))
		once(t, a.read("faq.md"), "Ours.")
		once(t, published["log.md"], "* One", "* Four", "* Five", "## 2026-01-02")
		once(t, published["index.md"], "Read this first.", "Start here.", "(faq.md)")
	})
}

func TestDamagedLedgerIsRebuilt(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]func(path string, size int64) error{
		"cut":     func(path string, size int64) error { return os.Truncate(path, size/2) },
		"missing": func(path string, _ int64) error { return os.Remove(path) },
	} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(t *testing.T, r remote) {
				a := publish(t, r, handbook())
				theirs := edited(t, page("FAQ"), "First.", "Theirs.")
				r.put(files{"faq.md": theirs, "in.txt": "in\n"})
				a.write("out.txt", "out\n")
				a.damageLedger(damage)

				// With no base left, the older page may be a conflict, but it is never an edit.
				if a.try().State != "synced" {
					a.try().holds("conflict", "faq.md")
					a.ok("resolve", "faq.md", "--take", "remote")
				}
				want := handbook()
				maps.Copy(want, files{"faq.md": theirs, "in.txt": "in\n", "out.txt": "out\n"})
				sameFiles(t, "rebuilt", settle(t, r, a), want)
			})
		})
	}
}

func (r replica) damageLedger(damage func(path string, size int64) error) {
	found := 0
	must(r.t, filepath.Walk(r.path(".wikisync"), func(path string, info fs.FileInfo, err error) error {
		if err != nil || info.IsDir() || !strings.HasPrefix(info.Name(), "ledger") {
			return err
		}
		found++
		return damage(path, info.Size())
	}))
	if found == 0 {
		r.t.Fatal("found no ledger to damage")
	}
}

func TestThreeReplicasAppendToTheSameLogs(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a, b := pair(t, r)
		team, logs := []replica{a, b, join(t, r)}, []string{"log.md", "tables/log.md"}
		for i, each := range team {
			for _, log := range logs {
				each.edit(log, "# Log\n", fmt.Sprintf("# Log\n\n## 2026-01-03\n\n* Entry %d\n  continued %[1]d\n", i))
			}
		}
		agreed := settle(t, r, team...)
		for _, log := range logs {
			once(t, agreed[log], "# Log\n\n## 2026-01-03", "2026-01-03", "* One", "* Four",
				"* Entry 0\n  continued 0\n", "* Entry 1\n  continued 1\n", "* Entry 2\n  continued 2\n")
		}
	})
}

func TestTimeZonesAndLocalesChangeNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a, b := pair(t, r)
		a, b = a.with("TZ=Pacific/Kiritimati", "LC_ALL=tr_TR.UTF-8"), b.with("TZ=Pacific/Pago_Pago", "LC_ALL=zh_CN.UTF-8")
		a.put(files{"tables/Items.md": page("Items"), "tables/ıslak.md": page("ıslak")})
		b.put(files{"tables/订单.md": page("订单"), "tables/zebra.md": page("zebra")})
		once(t, settle(t, r, a, b)["tables/index.md"], "[Items]", "[ıslak]", "[订单]", "[zebra]")
	})
}

func TestCRLFAndBOMMergeWithAnEdit(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a, b := pair(t, r)
		windows := func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }
		a.logs("From A")
		a.put(files{"faq.md": windows(page("FAQ")), "log.md": windows(a.read("log.md")), "new.md": windows(page("New"))})
		b.edit("faq.md", "Second.", "From B.")
		b.logs("From B")
		agreed := settle(t, r, a, b)
		equal(t, "the page", agreed["faq.md"], windows(edited(t, page("FAQ"), "Second.", "From B.")))
		once(t, agreed["log.md"], "From A", "From B", "One", "Two", "Three", "Four", "# Log", "2026-01-02")
		once(t, agreed["index.md"], "[New](new.md) - About New.\n", "(faq.md)")
	})
}

func TestBrokenFilesSyncAsBytes(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		const body = "\nFirst.\n\nSecond.\n\nThird.\n"
		odd := files{"yaml.md": "---\ntype: [oops\n  : :\n---\n" + body, "latin.md": "caf\xe9\n" + body, "image.png": "\x89PNG\x00" + body}
		a, b := publish(t, r, odd), join(t, r)
		sameFiles(t, "pulled", b.files(), odd)
		for path := range odd {
			a.edit(path, "First.", "From A.")
			b.edit(path, "Third.", "From B.")
		}
		a.sync()
		b.try().holds("conflict", "image.png")
		for _, path := range []string{"yaml.md", "latin.md"} {
			equal(t, path, b.read(path), strings.NewReplacer("First.", "From A.", "Third.", "From B.").Replace(odd[path]))
		}
	})
}

func TestTwoRunsAtOnceTakeTurns(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a := publish(t, r, handbook())
		a.put(notes("notes", 3))
		changes := 0
		for _, result := range together(a, a) {
			changes += len(reportOf(t, result).is("synced").Changes)
		}
		equal(t, "changes in both runs", changes, 3)
		agree(t, r, a)
	})
}

func TestSyncKilledAfterItsUploadIsFinished(t *testing.T) {
	onBoth(t, func(t *testing.T, r remote) {
		a := publish(t, r, handbook())
		a.edit("faq.md", "First.", "Once.")
		equal(t, "killed", a.killedAt(r, afterUpload, "sync"), true)
		// Without a memory of that upload, a second edit of its line would conflict with it.
		a.edit("faq.md", "Once.", "Twice.")
		once(t, settle(t, r, a)["faq.md"], "Twice.")
	})
}
