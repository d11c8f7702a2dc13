package sync_test

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/wikisync/wikisync/internal/testkit/drivetest"
)

// onDrive runs a story in a replica that has published the handbook.
func onDrive(t *testing.T, story func(driveRemote, replica)) {
	t.Parallel()
	d := newDrive(t)
	story(d, publish(t, d, handbook()))
	equal(t, "calls that broke Drive's rules", d.Breaches(), 0)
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
				each.logs("log.md", fmt.Sprintf("Entry %d.%d", round, i))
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

func TestDrivesOwnRateIsKept(t *testing.T) {
	t.Parallel()
	d := driveRemote{drivetest.New(t, drivetest.Options{Rate: 5})}
	a := newReplica(t, d).with("WIKISYNC_FEISHU_RATE=")
	a.put(notes("notes", 6))
	a.sync("--remote", d.url())
	// Only the first run counts: a new process cannot know of the last one's calls.
	equal(t, "calls over the rate", d.Breaches(), 0)
	sameFiles(t, "published", agree(t, d, a), notes("notes", 6))
}

func TestQuotaStopsTheRunAndSaysUntilWhen(t *testing.T) {
	onDrive(t, func(d driveRemote, a replica) {
		a.put(notes("notes", 5))
		renew := d.Before(drivetest.Fail(drivetest.Upload, -1, drivetest.MonthlyQuota()))
		d.ResetCounts()
		outcome := a.try().failed("quota")
		outcome.check(outcome.Error.RetryAt.After(time.Now()), "a time to retry at")
		equal(t, "uploads tried", d.Counts()[drivetest.Upload], 1)
		renew()
		equal(t, "files", len(settle(t, d, a)), len(handbook())+5)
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
		a.logs("log.md", "Ours")
		a.write("out.txt", "Out.\n")
		mend := d.Before(func(call drivetest.Call) *drivetest.Fault {
			if call.Endpoint == drivetest.Download && call.Path == "log.md" {
				return &drivetest.Fault{Status: http.StatusForbidden, Code: 1061004, Message: "forbidden"}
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

func TestCallBudgets(t *testing.T) {
	onDrive(t, func(d driveRemote, a replica) {
		const folders = 6
		for _, dir := range []string{"a", "a/b", "c", "d"} {
			a.put(notes(dir, 3))
		}
		a.sync()
		within := func(extra int, changes ...string) {
			t.Helper()
			d.ResetCounts()
			equal(t, "the calls reported", a.sync().did(changes...).Calls, d.Calls())
			if d.Calls() > folders+extra {
				t.Errorf("%q took %v, want at most %d calls", changes, d.Counts(), folders+extra)
			}
		}
		within(2)
		a.edit("faq.md", "First.", "Ours.")
		within(8, "push faq.md")
		within(2)
		a.write("a/b/new.txt", "New.\n")
		within(8, "push a/b/new.txt")
		d.Put("c/01.md", "Theirs.\n")
		within(8, "pull c/01.md")
		within(2)
		a.write("tables/new.md", page("New"))
		within(8, "push tables/new.md", "index tables/index.md")
	})
}

func TestLargeFirstRunIsEstimatedAndResumes(t *testing.T) {
	t.Parallel()
	const n = 120
	d := newDrive(t)
	a := newReplica(t, d)
	a.put(notes("notes", n))
	estimate := regexp.MustCompile(`(\d+) API calls`).FindStringSubmatch(strings.Join(a.try("--remote", d.url(), "--dry-run").is("pending").Notes, "\n"))
	if estimate == nil {
		t.Fatal("no estimate among the notes")
	}
	if calls, _ := strconv.Atoi(estimate[1]); calls < n || calls > 2*n {
		t.Errorf("%d calls estimated for %d files", calls, n)
	}

	cutAfter := func(count int32, matches func(step) bool) func(step) bool {
		var seen atomic.Int32
		return func(s step) bool { return matches(s) && seen.Add(1) == count }
	}
	equal(t, "killed", a.killedAt(d, cutAfter(70, afterUpload), "sync", "--remote", d.url()), true)
	a.sync("--remote", d.url())
	equal(t, "uploads in both runs", d.Counts()[drivetest.Upload], n)
	sameFiles(t, "Drive", d.Files(), notes("notes", n))

	b := newReplica(t, d)
	equal(t, "killed", b.killedAt(d, cutAfter(110, func(s step) bool { return s.download && s.done }), "sync", "--remote", d.url()), true)
	d.ResetCounts()
	b.sync("--remote", d.url())
	equal(t, "the pull resumed", d.Counts()[drivetest.Download] < n/2, true)
	agree(t, d, a, b)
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

func wantNoSecretUnder(t *testing.T, dir, secret string) {
	t.Helper()
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		if strings.Contains(string(content), secret) {
			t.Errorf("%s holds a secret", path)
		}
		return err
	}))
}

// The emulator quotes tokens and secrets in its refusals.
func TestNoSecretIsShownOrStored(t *testing.T) {
	onDrive(t, func(d driveRemote, a replica) {
		a.edit("faq.md", "First.", "Ours.")
		said := a.with("FEISHU_APP_SECRET=" + drivetest.SecretMark + "wrong").try("--verbose").failed("auth").output
		stop := d.After(func(drivetest.Call) *drivetest.Fault { d.ExpireTokens(); return nil })
		said += a.try("--verbose", "--log-format", "json").failed("auth").output
		stop()
		said += a.sync("--verbose").did("push faq.md").output
		never(t, said, drivetest.SecretMark)
		wantNoSecretUnder(t, a.Home, drivetest.SecretMark)
	})
}

func TestLoginRefreshAndLogout(t *testing.T) {
	onDrive(t, func(d driveRemote, a replica) {
		type login struct {
			LoggedIn bool   `json:"logged_in"`
			File     string `json:"file"`
		}
		second := a.in(a.Home).with("WIKISYNC_BUNDLE=second")
		second.sync("--remote", d.url())
		a.try("--identity", "user").failed("auth")

		var state login
		result := a.Run("login", "--json", "--verbose").Want(0)
		result.Decode(&state)
		never(t, result.Stdout+result.Stderr, drivetest.SecretMark)
		info, err := os.Stat(state.File)
		must(t, err)
		equal(t, "logged in, for the owner alone", state.LoggedIn && info.Mode().Perm() == 0o600, true)

		var asBot atomic.Int32
		d.Before(func(call drivetest.Call) *drivetest.Fault {
			if call.App != "" && !call.User {
				asBot.Add(1)
			}
			return nil
		})
		d.ExpireTokens()
		d.ResetCounts()
		// The first refresh waits until the other process, too, has had its token refused.
		d.Before(drivetest.Once(drivetest.UserToken, func() {
			for limit := time.Now().Add(20 * time.Second); d.Calls() < 2 && time.Now().Before(limit); {
				time.Sleep(5 * time.Millisecond)
			}
		}))
		for _, result := range together(a, second) {
			reportOf(t, result).is("synced")
		}
		equal(t, "refreshes", d.Counts()[drivetest.UserToken], 1)

		d.ExpireTokens()
		d.Before(drivetest.Fail(drivetest.UserToken, 1, &drivetest.Fault{Status: http.StatusBadGateway}))
		a.try()
		a.with("FEISHU_APP_ID=", "FEISHU_APP_SECRET=").sync("--identity", "user")
		equal(t, "calls as the bot", asBot.Load(), 0)
		wantNoSecretUnder(t, a.Dir, drivetest.SecretMark)

		equal(t, "logged in", ask[login](a, "logout").LoggedIn, false)
		wantNoSecretUnder(t, a.Home, drivetest.SecretMark)
		a.sync()
		equal(t, "the bot took over", asBot.Load() > 0, true)
	})
}
