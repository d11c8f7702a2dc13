package sync_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/wikisync/wikisync/internal/testkit/drivetest"
)

// onDrive runs a story in a replica that has published the handbook.
func onDrive(t *testing.T, story func(driveRemote, replica)) {
	t.Parallel()
	d := newDrive(t)
	story(d, publish(t, d, handbook()))
	equal(t, "calls that broke Drive's rules", d.Breaches(), 0)
}

func forbidden() *drivetest.Fault {
	return &drivetest.Fault{Status: http.StatusForbidden, Code: 1061004, Message: "forbidden"}
}

func TestUploadThatReplacesATeammatesEdit(t *testing.T) {
	t.Parallel()
	for _, line := range []string{"First.", "Third."} {
		for _, killed := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/killed=%t", line, killed), func(t *testing.T) {
				onDrive(t, func(d driveRemote, a replica) {
					theirs := edited(t, page("FAQ"), line, "Theirs.")
					a.edit("faq.md", "Third.", "Ours.")
					during(t, d, beforeUpload, func() { d.Put("faq.md", theirs) })
					if killed {
						equal(t, "killed", a.killedAt(d, afterUpload, "sync"), true)
						never(t, d.files()["faq.md"], "Theirs.")
					}
					if line == "First." {
						a.sync()
						once(t, agree(t, d, a)["faq.md"], "Theirs.", "Ours.")
						return
					}
					a.try().holds("conflict", "faq.md")
					a.try().holds("conflict", "faq.md").did()
					equal(t, "their edit, put back", d.files()["faq.md"], theirs)
					once(t, a.read("faq.md"), "Ours.")
				})
			})
		}
	}
}

func TestEditInTheSecondOfOurUploadIsSeen(t *testing.T) {
	onDrive(t, func(d driveRemote, a replica) {
		a.edit("faq.md", "Third.", "Ours.")
		var thaw func()
		d.Before(drivetest.Once(drivetest.Upload, func() { thaw = d.Freeze() }))
		d.After(drivetest.Once(drivetest.Upload, func() {
			d.Put("faq.md", strings.Replace(d.files()["faq.md"], "First.", "Their.", 1))
			thaw()
		}))
		a.try()
		once(t, settle(t, d, a)["faq.md"], "Their.", "Ours.")
	})
}

func TestThreeReplicasWriteTheSamePagesAtOnce(t *testing.T) {
	onDrive(t, func(d driveRemote, a replica) {
		team, lines := []replica{a, join(t, d), join(t, d)}, []string{"First.", "Second.", "Third."}
		pages := []string{"faq.md", "tables/orders.md"}
		for round := range 2 {
			for i, each := range team {
				for _, path := range pages {
					each.edit(path, lines[i], fmt.Sprintf("%s Edit %d.%d.", lines[i], round, i))
				}
				each.logs(fmt.Sprintf("Entry %d.%d", round, i))
				each.write(fmt.Sprintf("new%d/p%d.md", round, i), page(fmt.Sprint("P", i)))
			}
			for _, result := range together(team...) {
				outcome := reportOf(t, result)
				outcome.check(outcome.State != "failed", "no failure")
			}
			// A run may leave work that a race put off.
			for _, each := range team {
				each.try()
			}
			agreed := settle(t, d, team...)
			for i := range team {
				for _, path := range pages {
					once(t, agreed[path], fmt.Sprintf("Edit %d.%d.", round, i))
				}
				once(t, agreed["log.md"], fmt.Sprintf("Entry %d.%d", round, i))
				equal(t, "a new page", agreed[fmt.Sprintf("new%d/p%d.md", round, i)], page(fmt.Sprint("P", i)))
			}
		}
	})
}

func TestFolderWhoseSecondPageFailsIsLeftAlone(t *testing.T) {
	onDrive(t, func(d driveRemote, a replica) {
		d.Configure(func(o *drivetest.Options) { o.PageSize = 3 })
		d.put(files{"tables/log.md": startingLog + "* Zero\n", "tables/orders.md": page("Orders") + "Theirs.\n"})
		a.write("tables/new.txt", "New.\n")
		mend := d.Before(func(call drivetest.Call) *drivetest.Fault {
			if call.Endpoint == drivetest.List && call.Path == "tables" && call.LaterPage {
				return &drivetest.Fault{Status: http.StatusBadRequest, Code: 1061002, Message: "params error"}
			}
			return nil
		})
		local, writes := a.files(), d.writes()
		outcome := a.try().did()
		outcome.check(outcome.State == "attention" || outcome.State == "failed", "the failure reported")
		never(t, outcome.output, "missing-")
		sameFiles(t, "the folder", a.files(), local)
		equal(t, "writes", d.writes(), writes)

		mend()
		a.sync().did("pull tables/log.md", "pull tables/orders.md", "push tables/new.txt")
	})
}

func TestLostRepliesMakeNoTwins(t *testing.T) {
	onDrive(t, func(d driveRemote, a replica) {
		for _, endpoint := range []drivetest.Endpoint{drivetest.CreateFolder, drivetest.Upload} {
			d.After(drivetest.Fail(endpoint, 1, &drivetest.Fault{Drop: true}))
		}
		a.write("new/page.txt", "New.\n")
		a.sync().did("push new/page.txt")
		sameSet(t, "the root", d.Names(""), "index.md", "log.md", "faq.md", "tables", "new")
		sameSet(t, "the new folder", d.Names("new"), "page.txt")
		agree(t, d, a)
	})
}

func TestErrorsUnderHTTP200AreNotContent(t *testing.T) {
	onDrive(t, func(d driveRemote, a replica) {
		const lookalike = `{"code": 99991663, "msg": "invalid access token"}`
		d.put(files{"data.json": lookalike, "faq.md": page("FAQ") + "Theirs.\n"})
		mend := d.Before(drivetest.Fail(drivetest.Download, -1, &drivetest.Fault{Code: 1061004, Message: "forbidden"}))
		outcome := a.try().did()
		outcome.check(outcome.State == "attention" || outcome.State == "failed", "the failure reported")
		sameFiles(t, "the folder", a.files(), handbook())

		mend()
		d.After(drivetest.Once(drivetest.Download, d.ExpireTokens))
		d.ResetCounts()
		a.sync().did("pull data.json", "pull faq.md")
		equal(t, "tokens asked for", d.Counts()[drivetest.TenantToken], 2)
		equal(t, "the JSON file", agree(t, d, a)["data.json"], lookalike)
	})
}

func TestTwinsDocumentsShortcutsAndEmptyFiles(t *testing.T) {
	onDrive(t, func(d driveRemote, a replica) {
		d.Twin("faq.md", "Another.\n")
		d.Doc("Minutes")
		d.Shortcut("Elsewhere")
		d.Put("in.txt", "In.\n")
		a.put(files{"out.txt": "Out.\n", ".keep": ""})
		a.edit("faq.md", "First.", "Ours.")
		a.try().holds("duplicate", "faq.md").skips("Minutes", "Elsewhere", ".keep").did("pull in.txt", "push out.txt")
		equal(t, "both twins", d.files()["faq.md"]+d.files()["faq.md (2)"], page("FAQ")+"Another.\n")
		once(t, a.read("faq.md"), "Ours.")
	})
}

func TestLogThatCannotBeDownloadedIsNotOverwritten(t *testing.T) {
	onDrive(t, func(d driveRemote, a replica) {
		theirs := startingLog + "* Theirs\n"
		d.Put("log.md", theirs)
		a.logs("Ours")
		a.write("out.txt", "Out.\n")
		mend := d.Before(func(call drivetest.Call) *drivetest.Fault {
			if call.Endpoint == drivetest.Download && call.Path == "log.md" {
				return forbidden()
			}
			return nil
		})
		a.try().holds("unreadable", "log.md").did("push out.txt")
		equal(t, "the remote log", d.files()["log.md"], theirs)
		mend()
		once(t, settle(t, d, a)["log.md"], "* Theirs", "* Ours")
	})
}

func TestUnsharedFolderIsNotTakenForEmpty(t *testing.T) {
	onDrive(t, func(d driveRemote, a replica) {
		d.Share("tables", false)
		never(t, a.try().is("attention").did().output, "missing-")
		d.Share("", false)
		mentions(t, a.try().is("failed").did().Error.Hint, "share")
		d.Share("", true)
		d.Share("tables", true)
		sameFiles(t, "shared again", agree(t, d, a), handbook())
	})
}

func TestTenantWithoutOverwriteStops(t *testing.T) {
	onDrive(t, func(d driveRemote, a replica) {
		d.Configure(func(o *drivetest.Options) { o.NoOverwrite = true })
		a.edit("faq.md", "First.", "Ours.")
		a.try().failed("unsupported")
		equal(t, "the remote page", d.files()["faq.md"], page("FAQ"))
		once(t, a.read("faq.md"), "Ours.")
	})
}

func TestCreateADriveFolder(t *testing.T) {
	t.Parallel()
	d := newDrive(t)
	a, b := newReplica(t, d), newReplica(t, d)
	a.put(handbook())
	a.try("--remote", "feishu:new/Handbook").failed("usage")
	a.try("--remote", "feishu:").failed("usage")
	equal(t, "calls", d.Calls(), 0)

	a.sync("--remote", "feishu:new/Handbook", "--create-remote")
	b.sync("--remote", ask[remoteList](a, "remote", "list").Remotes[0].URL)
	sameFiles(t, "the copy", b.files(), handbook())
	sameSet(t, "the folder that was there", d.Names(""))
}
