package feishu_test

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/backends/feishu"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/testkit/backendtest"
	"github.com/wikisync/wikisync/internal/testkit/drivetest"
)

func TestWikiContract(t *testing.T) {
	t.Parallel()
	for name, tenant := range map[string]struct {
		options drivetest.Options
		url     func(*drivetest.Wiki) string
	}{
		"a subtree": {drivetest.Options{SkipSeconds: true}, (*drivetest.Wiki).Remote},
		"a space, in real seconds": {
			drivetest.Options{PageSize: 2, WikiOptions: drivetest.WikiOptions{Stale: drivetest.StaleRefused, NoEditor: true, MergeRuns: true}},
			func(w *drivetest.Wiki) string { w.Root.Remove(); return "feishu-wiki:" + w.Space },
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			backendtest.Run(t, func(t *testing.T) backendtest.Remote {
				server := driveWith(t, tenant.options, nil)
				url := tenant.url(server.Wiki())
				return func() (backends.Backend, backends.Deleter) {
					config := configFor(t, server)
					config.URL = url
					backend, deleter, err := feishu.Open(config)
					if err != nil {
						t.Fatal(err)
					}
					return backend, deleter
				}
			})
		})
	}
}

// wikiReplica is a backend that has listed and read a wiki.
func wikiReplica(t *testing.T, server *drivetest.Server) *replica {
	config := configFor(t, server)
	config.URL = server.Wiki().Remote()
	r := open(t, config)
	r.readAll(false)
	return r
}

// readAll lists, and returns the text or the problem of each file.
func (r *replica) readAll(quick bool) contents {
	r.t.Helper()
	got := contents{}
	r.listing = must(r.List(r.t.Context(), backends.ListRequest{Quick: quick, Finish: true}))(r.t)
	for _, file := range r.listing.Files {
		text, _, err := r.Read(r.t.Context(), file, 1<<20)
		if got[file.Path] = string(text); err != nil {
			got[file.Path] = err.Error()
		}
	}
	return got
}

func TestWikiPollsFindWhatOthersDo(t *testing.T) {
	t.Parallel()
	server := quickDrive(t, nil)
	page := server.Wiki().Root.Add("Theirs", "Old.")
	us, them := wikiReplica(t, server), wikiReplica(t, server)
	them.land(create("first.md", "First.\n"))
	want := us.readAll(false)
	poll := func(what string, calls int) {
		t.Helper()
		before := server.Calls()
		if got := us.readAll(true); !maps.Equal(got, want) || calls > 0 && server.Calls()-before != calls {
			t.Fatalf("%s: %q in %d calls, want %q in %d", what, got, server.Calls()-before, want, calls)
		}
	}
	poll("idle", 1)

	page.Replace("Old", "New")
	want["Theirs.md"] = "New.\n"
	poll("an edit", 3)

	// The time tells of an edit before the revision does.
	server.Configure(func(o *drivetest.Options) { o.LagReads = 1 })
	page.Replace("New", "Late")
	poll("a read that lags", 2)
	want["Theirs.md"] = "Late.\n"
	poll("the second look", 3)

	// Only the last of two edits lags, which the next walk finds.
	server.Configure(func(o *drivetest.Options) { o.LagReads = 0 })
	page.Replace("Late", "Later")
	server.Configure(func(o *drivetest.Options) { o.LagReads = 1 })
	page.Replace("Later", "Last")
	want["Theirs.md"] = "Later.\n"
	poll("a read that lags in part", 3)
	if want["Theirs.md"] = "Last.\n"; !maps.Equal(us.readAll(false), want) {
		t.Fatal("a walk did not look again")
	}
	server.Configure(func(o *drivetest.Options) { o.LagReads = 0 })

	page.Retitle("Renamed")
	want["Renamed.md"] = want["Theirs.md"]
	delete(want, "Theirs.md")
	poll("a retitle", 0)

	them.land(create("d/new.md", "New.\n"))
	want["d/new.md"] = "New.\n"
	poll("another replica's page", 0)

	page.Remove()
	delete(want, "Renamed.md")
	poll("a deletion", 0)
	poll("idle again", 1)
}

func TestWikiPollsDoNotRepeatARefusedRead(t *testing.T) {
	t.Parallel()
	server := quickDrive(t, nil)
	server.Wiki().Root.Add("Closed", "Text.")
	reopen := server.Before(func(call drivetest.Call) *drivetest.Fault {
		if call.Endpoint == drivetest.GetDocument && call.Path == "Closed" {
			return &drivetest.Fault{Status: 403, Code: 1770032, Message: "forbidden"}
		}
		return nil
	})
	r := wikiReplica(t, server)
	before := server.Calls()
	if got := r.readAll(true)["Closed.md"]; !strings.Contains(got, "1770032") || server.Calls()-before != 1 {
		t.Errorf("a poll gave %q in %d calls", got, server.Calls()-before)
	}
	if reopen(); r.readAll(false)["Closed.md"] != "Text.\n" {
		t.Error("a full listing did not ask again")
	}
}

func TestWikiEntriesThatLagAreReadAgain(t *testing.T) {
	t.Parallel()
	server := driveWith(t, drivetest.Options{SkipSeconds: true, WikiOptions: drivetest.WikiOptions{LagReads: 1}}, nil)
	us := wikiReplica(t, server)
	wikiReplica(t, server).land(create("faq.md", "# Questions\n"))
	if got := us.readAll(false); !maps.Equal(got, contents{"faq.md": "# Questions\n"}) {
		t.Errorf("got %q", got)
	}
}

func TestWikiRefusesNewerState(t *testing.T) {
	t.Parallel()
	r := wikiReplica(t, quickDrive(t, nil))
	file := must(filepath.Glob(filepath.Join(r.config.StateDir, "wiki/outline/*")))(t)[0]
	if err := os.WriteFile(file, []byte(`{"version":2}`), 0o644); err != nil {
		t.Fatal(err)
	}
	_, err := r.List(t.Context(), backends.ListRequest{})
	expectFault(t, err, fault.NewerFormat, "upgrade")
}

func TestWikiSilenceIsNoRefusal(t *testing.T) {
	t.Parallel()
	server := quickDrive(t, nil)
	server.Wiki().Root.Add("Page", "Old.")
	r := wikiReplica(t, server)
	put := replace(r.base("Page.md"), "New.\n")
	mend := server.Before(func(call drivetest.Call) *drivetest.Fault {
		if call.Path == "Page" {
			return &drivetest.Fault{Drop: true}
		}
		return nil
	})
	got, err := r.tryWrite(t.Context(), put)
	if _, refused := errors.AsType[*backends.Problem](got["Page.md"].Err); refused || fault.Describe(err).Code != fault.Unreachable {
		t.Fatalf("the page's result is %v, and the write's %v", got["Page.md"].Err, err)
	}
	mend()
	r.readAll(false)
	r.land(put)
}
