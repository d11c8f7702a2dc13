package feishu_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/stream"
	"github.com/wikisync/wikisync/internal/testkit/drivetest"
)

func TestHistoryRefusedAfterAnUploadIsWaitedFor(t *testing.T) {
	t.Parallel()
	for name, refusal := range map[string]*drivetest.Fault{
		"bare 404": {Status: 404}, "no route": {Status: 404, Body: "404 page not found"}, "internal": {Status: 400, Code: 2200},
		"not found": {Status: 404, Code: 1061003}, "forbidden": {Status: 403, Code: 1061004}, "no scope": {Status: 400, Code: 99991672},
		"unknown code": {Status: 400, Code: 424242}, "empty": {Body: `{"code":0,"data":{"items":[]}}`},
	} {
		runOnFakeClock(t, name, func(t *testing.T) {
			drive := quickDrive(t, contents{"p.md": "base"})
			r := connect(t, drive)
			base := r.base("p.md")
			var mend func()
			drive.Before(drivetest.Once(drivetest.Upload, func() {
				drive.Put("p.md", "them")
				mend = drive.Before(drivetest.Fail(drivetest.History, -1, refusal))
			}))
			_, _ = r.tryWrite(t.Context(), replace(base, "ours"))
			for range 2 {
				_, err := r.History(t.Context(), backends.HistoryRequest{File: r.base("p.md"), After: base.Version})
				expectFault(t, err, fault.Unreachable, "again")
				r = r.restart()
			}
			mend()
			r.expectHistory(r.base("p.md"), base, "them", "ours")
		})
	}
}

func TestRefusalIsFinalAfterADayOrOnceTheFileIsGone(t *testing.T) {
	onFakeClock(t, func(t *testing.T) {
		drive := quickDrive(t, contents{"p.md": "text", "gone.md": "text", "other.md": "text"})
		r := connect(t, drive)
		file, gone, other := r.base("p.md"), r.base("gone.md"), r.base("other.md")
		expectFinal := func(file backends.File, want bool) {
			t.Helper()
			if _, err := r.History(t.Context(), backends.HistoryRequest{File: file}); err == nil || errors.Is(err, backends.ErrNoHistory) != want {
				t.Fatalf("History: %v, want final = %v", err, want)
			}
		}
		drive.Remove("gone.md")
		for range 2 {
			mend := drive.Before(drivetest.Fail(drivetest.History, -1, &drivetest.Fault{Status: 404}))
			expectFinal(gone, true)
			expectFinal(file, false)
			drive.Advance(48 * time.Hour)
			mend()
			r.expectHistory(other, backends.File{}, "text")
			mend = drive.Before(drivetest.Fail(drivetest.History, -1, &drivetest.Fault{Status: 404}))
			file = r.land(replace(r.base("p.md"), "text")) // which starts the day again
			expectFinal(file, false)
			drive.Advance(23 * time.Hour)
			expectFinal(file, false)
			drive.Advance(2 * time.Hour)
			expectFinal(file, true)
			mend()
			must(r.History(t.Context(), backends.HistoryRequest{File: file}))(t)
		}
	})
}

func TestHistoryItemsWithGapsBlockNothing(t *testing.T) {
	onFakeClock(t, func(t *testing.T) {
		drive := quickDrive(t, contents{"p.md": "base"})
		r := connect(t, drive)
		base := r.base("p.md")
		drive.Before(drivetest.Fail(drivetest.History, 2, &drivetest.Fault{Body: `{"code":0,"data":{"items":[
			{"tag":4,"edit_time":3000,"type":1},{"version":"c","tag":3,"edit_time":2000,"type":1},{"version":"b","tag":2,"type":1},
			{"version":"a","tag":1,"edit_time":1000,"type":1},{"type":2}]}}`}))
		var ids []string
		for _, file := range must(r.History(t.Context(), backends.HistoryRequest{File: r.file("p.md")}))(t) {
			ids = append(ids, file.Version[strings.Index(file.Version, ":")+1:])
		}
		if !slices.Equal(ids, []string{"a", "b", "c"}) {
			t.Errorf("versions = %q", ids)
		}
		r.land(replace(base, "ours"))
		expectDrive(t, drive, contents{"p.md": "ours"})
	})
}

func TestTransientCodesAreTriedAgain(t *testing.T) {
	t.Parallel()
	for _, code := range []int{2200, 1500, 1503, 1642, 1663, 1668, 5000, 55001, 233523001} {
		runOnFakeClock(t, fmt.Sprint(code), func(t *testing.T) {
			drive := quickDrive(t, contents{"p.md": "base"})
			for _, endpoint := range []drivetest.Endpoint{
				drivetest.TenantToken, drivetest.List, drivetest.Meta, drivetest.Download, drivetest.History, drivetest.Upload, drivetest.CreateFolder, drivetest.Delete,
			} {
				drive.Before(drivetest.Fail(endpoint, 2, &drivetest.Fault{Status: 400, Code: code}))
			}
			r := connect(t, drive)
			r.land(replace(r.base("p.md"), "ours"))
			r.remove(r.land(create("d/new.md", "new")))
			expectDrive(t, drive, contents{"p.md": "ours"})
		})
	}
}

func TestDeletionIsDoneOnlyIfTheFileHasGone(t *testing.T) {
	t.Parallel()
	for name, failure := range map[string]*drivetest.Fault{"lag": {Status: 404, Code: 1065200}, "not found": {Status: 404, Code: 1061003}, "bare": {Status: 404}} {
		runOnFakeClock(t, name, func(t *testing.T) {
			drive := quickDrive(t, contents{"a.md": "a", "b.md": "b", "c.md": "c"})
			r := connect(t, drive)
			a, b, c := r.base("a.md"), r.base("b.md"), r.base("c.md")
			mend := drive.Before(func(call drivetest.Call) *drivetest.Fault {
				if call.Endpoint == drivetest.Delete && call.Path == "a.md" {
					return failure
				}
				return nil
			})
			receipt, err := r.deleter.Delete(t.Context(), backends.Batch{}, []backends.File{a, b})
			if err == nil || len(receipt.Results) != 1 || receipt.Results[0].File.Path != "b.md" {
				t.Errorf("Delete = %+v, %v, want a result for b.md alone", receipt, err)
			}
			expectDrive(t, drive, contents{"a.md": "a", "c.md": "c"})
			mend()
			drive.Before(drivetest.Fail(drivetest.Delete, 1, failure))
			drive.After(drivetest.Fail(drivetest.Delete, 2, failure))
			if all := r.remove(a, c); all["a.md"].Err != nil || all["c.md"].Err != nil {
				t.Errorf("results = %+v", all)
			}
			expectDrive(t, drive, nil)
		})
	}
}

func TestDeletionMeetsLagLocksAndRights(t *testing.T) {
	onFakeClock(t, func(t *testing.T) {
		drive := driveWith(t, drivetest.Options{DeleteLag: 20 * time.Second, FailedTasks: 2, EditOnly: true}, contents{"theirs.md": "text"})
		r := connect(t, drive)
		theirs := r.base("theirs.md")
		all := r.remove(theirs, r.land(create("d/e/ours.md", "text")))
		expectProblem(t, all["theirs.md"].Err, "theirs.md", backends.Rejected)
		if names := drive.Names(""); all["d/e/ours.md"].Err != nil || !slices.Equal(names, []string{"theirs.md"}) {
			t.Errorf("results = %+v, left %q", all, names)
		}
	})
}

func TestTwinFolderMergesPastAShortcutAndALock(t *testing.T) {
	onFakeClock(t, func(t *testing.T) {
		drive := driveWith(t, drivetest.Options{FailedTasks: 2}, nil)
		r := connect(t, drive).list()
		drive.Before(drivetest.Once(drivetest.CreateFolder, func() { drive.Mkdir("d") }))
		drive.After(drivetest.Once(drivetest.CreateFolder, func() {
			drive.Add("d", "link", "shortcut", "")
			drive.Add("d", "sub", "folder", "")
		}))
		r.land(create("d/p.md", "ours"))
		if r.list().expect(contents{"d/p.md": "ours"}); !slices.Equal(drive.Names("d"), []string{"sub", "p.md"}) {
			t.Errorf("d holds %q", drive.Names("d"))
		}
	})
}

func TestExpiredUploadStartsAgain(t *testing.T) {
	onFakeClock(t, func(t *testing.T) {
		drive, big := quickDrive(t, nil), strings.Repeat("0123456", 3<<20)
		drive.Before(drivetest.Fail(drivetest.UploadPart, 1, &drivetest.Fault{Status: 400, Code: 1061021}))
		connect(t, drive).list().land(create("big.bin", big))
		expectDrive(t, drive, contents{"big.bin": big})
	})
}

func TestUploadInBlocksOfAFileThatChangesIsNotFinished(t *testing.T) {
	onFakeClock(t, func(t *testing.T) {
		drive, big, errChanged, opened := quickDrive(t, nil), make([]byte, 21<<20), errors.New("changed"), 0
		r := connect(t, drive).list()
		r.Backend.(stream.Backend).Offer(map[string]stream.Content{"big.bin": {Size: int64(len(big)), Open: func() (io.ReadCloser, error) {
			if opened++; opened == 1 {
				return io.NopCloser(bytes.NewReader(big)), nil
			}
			return io.NopCloser(io.MultiReader(bytes.NewReader(big[:5<<20]), iotest.ErrReader(errChanged))), nil
		}}})
		if all := r.write(create("big.bin", ""), create("p.md", "text")); !errors.Is(all["big.bin"].Err, errChanged) || drive.Counts()[drivetest.UploadPart] != 1 {
			t.Errorf("%+v by %v", all, drive.Counts())
		}
		expectDrive(t, drive, contents{"p.md": "text"})
	})
}

func TestRarerCodesNameTheirRemedy(t *testing.T) {
	onFakeClock(t, func(t *testing.T) {
		drive := quickDrive(t, nil)
		r := connect(t, drive).list()
		for code, want := range map[int]string{
			1061042: "split or flatten", 1061021: "anew", 91204: "share the folder", 21000: "further check", 21001: "administrator", 99991400: "WIKISYNC_FEISHU_RATE",
		} {
			mend := drive.Before(drivetest.Fail(drivetest.Upload, -1, &drivetest.Fault{Status: 400, Code: code}))
			all, err := r.tryWrite(t.Context(), create("p.md", "text"))
			hint := ""
			if problem, ok := errors.AsType[*backends.Problem](all["p.md"].Err); ok {
				hint = problem.Hint
			} else if err != nil {
				hint = fault.Describe(err).Hint
			}
			if mend(); !strings.Contains(hint, want) {
				t.Errorf("code %d: %+v, %v, want a hint about %q", code, all, err, want)
			}
		}
		drive.Before(drivetest.Fail(drivetest.Upload, -1, &drivetest.Fault{Status: 403, Code: 1061500}))
		r.stale(create("p.md", "text"))
	})
}

func TestContentionStopsNothingForLong(t *testing.T) {
	onFakeClock(t, func(t *testing.T) {
		drive := quickDrive(t, nil)
		r, other := connect(t, drive).list(), connect(t, drive).list()
		mend := drive.Before(drivetest.Fail(drivetest.Upload, -1, drivetest.Busy()))
		_, err := r.tryWrite(t.Context(), create("p.md", "text"))
		if expectFault(t, err, fault.Contended, "shortly"); time.Until(fault.Describe(err).RetryAt) > 10*time.Second {
			t.Errorf("RetryAt = %v", fault.Describe(err).RetryAt)
		}
		other.list()
		mend()
		r.land(create("p.md", "text"))
	})
}
