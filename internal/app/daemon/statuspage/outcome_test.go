package statuspage

import (
	"testing"

	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/internal/service/socket"
	"github.com/wikisync/wikisync/syncer"
)

func TestAnOutcomeIsNoBetterThanWhatHappened(t *testing.T) {
	held := func(path string, kind syncer.Kind) syncer.Report {
		return syncer.Report{Attention: []syncer.Attention{{Path: path, Kind: kind}}}
	}
	pending := func(remotes ...string) (report syncer.Report) {
		report.Reviews = []syncer.Review{{Remote: "reviewed", Paths: []string{"a.md"}}}
		for _, remote := range remotes {
			report.Pending = append(report.Pending, syncer.Change{Path: "a.md", Action: syncer.ActionPush, Remote: remote})
		}
		return report
	}
	for name, c := range map[string]struct {
		report       syncer.Report
		failure      string
		file, bundle result
	}{
		"clean":                {file: published, bundle: published},
		"unreachable":          {failure: "unreachable", file: waiting, bundle: waiting},
		"rewritten":            {failure: "remote-rewritten", file: unpublished, bundle: unpublished},
		"slow":                 {report: syncer.Report{Waiting: []string{"drive"}}, file: waiting, bundle: waiting},
		"refused":              {report: held("a.md", syncer.KindRejected), file: unpublished, bundle: unpublished},
		"another is refused":   {report: held("b.md", syncer.KindRejected), file: published, bundle: unpublished},
		"a record is refused":  {report: held(deletion.RecordPath("20260101T000000Z-0a1b2c3d"), syncer.KindRejected), file: unpublished, bundle: unpublished},
		"in conflict again":    {report: held("a.md", syncer.KindConflict), file: unpublished, bundle: published},
		"pull only":            {report: syncer.Report{Skipped: []syncer.Skip{{Path: "a.md"}}}, file: unpublished, bundle: published},
		"proposed":             {report: pending("reviewed"), file: proposed, bundle: proposed},
		"proposed, and unsent": {report: pending("reviewed", "drive"), file: waiting, bundle: waiting},
	} {
		status := socket.BundleStatus{Report: c.report}
		if c.failure != "" {
			status.LastError = &syncer.Failure{Code: c.failure}
		}
		file, _ := judge([]string{"a.md"}, true, status)
		bundle, _ := judge(nil, true, status)
		if early, _ := judge([]string{"a.md"}, false, status); file != c.file || bundle != c.bundle || early != waiting {
			t.Errorf("%s: the file is %s, the bundle %s, and before the run %s", name, file, bundle, early)
		}
	}
}

func TestOnlyAWebAddressBecomesALink(t *testing.T) {
	for link, want := range map[string]string{"https://git.test/new": "https://git.test/new", "javascript:alert(1)": "", "/new": ""} {
		if got := reviewsOf([]syncer.Review{{Link: link}})[0].Link; got != want {
			t.Errorf("%s became %q", link, got)
		}
	}
}
