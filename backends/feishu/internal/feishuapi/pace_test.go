package feishuapi

import (
	"fmt"
	"log/slog"
	"os"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/wikisync/wikisync/backends/feishu/internal/feishuauth"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/stream"
	"github.com/wikisync/wikisync/internal/testkit/drivetest"
)

// onMachine runs a test at Drive's own rates, on a fake clock, with a cache folder of its own.
func onMachine(t *testing.T, options drivetest.Options, test func(t *testing.T, drive *drivetest.Server, start func() *Client)) {
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "AppData", "LocalAppData"} {
		t.Setenv(name, t.TempDir())
	}
	t.Setenv("WIKISYNC_FEISHU_RATE", "")
	feishuauth.Dial = drivetest.Dial
	synctest.Test(t, func(t *testing.T) {
		options.Rate, options.InMemory = 5, true
		drive := drivetest.New(t, options)
		test(t, drive, func() *Client {
			limiters.Clear() // as in a new process
			app, err := feishuauth.NewApp(feishuauth.Feishu, drivetest.AppID, drivetest.AppSecret, drive.URL)
			check(t, err)
			client, err := New(app, "bot", 1, slog.New(slog.DiscardHandler))
			check(t, err)
			t.Cleanup(client.Close)
			return client
		})
	})
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func upload(t *testing.T, c *Client, drive *drivetest.Server, name string) error {
	_, _, err := c.Upload(t.Context(), Upload{Folder: drive.Root, Name: name, Content: stream.Bytes([]byte("text"))})
	return err
}

func TestProcessesOfOneAppTakeTurns(t *testing.T) {
	onMachine(t, drivetest.Options{}, func(t *testing.T, drive *drivetest.Server, start func() *Client) {
		var wg sync.WaitGroup
		for i := range 6 {
			client := start()
			wg.Go(func() {
				for n := range 20 {
					if err := upload(t, client, drive, fmt.Sprint(i, "-", n)); err != nil {
						t.Error(err)
					}
				}
			})
		}
		if wg.Wait(); len(drive.Files()) != 120 || drive.Breaches() > 0 {
			t.Errorf("%d files, %d refusals", len(drive.Files()), drive.Breaches())
		}
	})
}

func TestBackoffHoldsEveryProcessesTransfersButNoListing(t *testing.T) {
	onMachine(t, drivetest.Options{}, func(t *testing.T, drive *drivetest.Server, start func() *Client) {
		refused, other := start(), start()
		drive.Before(drivetest.Fail(drivetest.Upload, 1, drivetest.Throttled(30)))
		started, done := time.Now(), make(chan error)
		go func() { done <- upload(t, refused, drive, "a") }()
		time.Sleep(time.Second)
		_, err := other.List(t.Context(), drive.Root)
		if check(t, err); time.Since(started) != time.Second {
			t.Errorf("listed after %v", time.Since(started))
		}
		if check(t, upload(t, other, drive, "b")); time.Since(started).Round(2*time.Second) != 30*time.Second {
			t.Errorf("uploaded after %v", time.Since(started))
		}
		check(t, <-done)
	})
}

func TestOnlyACountedDailyLimitStopsTransfersForLong(t *testing.T) {
	onMachine(t, drivetest.Options{DailyTransfers: 2}, func(t *testing.T, drive *drivetest.Server, start func() *Client) {
		check(t, upload(t, start(), drive, "a"))
		check(t, upload(t, start(), drive, "b"))
		client, started := start(), time.Now()
		err := upload(t, client, drive, "c")
		if !fault.Is(err, fault.Contended) || fault.Describe(err).RetryAt.Sub(started) > time.Minute {
			t.Fatalf("with 2 transfers counted: %#v", err)
		}
		start().limiter.pace.count(dailyTransfers - 2)
		for _, calls := range []int{busyAttempts, 0} {
			drive.ResetCounts()
			err = upload(t, client, drive, "c")
			if !fault.Is(err, fault.Quota) || time.Until(fault.Describe(err).RetryAt).Round(time.Minute) != time.Hour || drive.Calls() != calls {
				t.Fatalf("with all counted: %#v after %v", err, drive.Counts())
			}
		}
		_, err = client.List(t.Context(), drive.Root)
		check(t, err)
		time.Sleep(24 * time.Hour)
		if check(t, upload(t, client, drive, "c")); client.limiter.pace.count(0) != 1 {
			t.Errorf("the new day's count is %d", client.limiter.pace.count(0))
		}
	})
}

func TestMovesKeepToTwentyAMinute(t *testing.T) {
	onMachine(t, drivetest.Options{}, func(t *testing.T, drive *drivetest.Server, start func() *Client) {
		client, folder := start(), drive.Add("", "d", "folder", "")
		for i := range 45 {
			check(t, client.Move(t.Context(), Entry{Token: drive.Add("", fmt.Sprint(i), TypeFile, "text"), Type: TypeFile}, folder))
		}
		if len(drive.Names("d")) != 45 || drive.Breaches() > 0 {
			t.Errorf("%d moved, %d refusals", len(drive.Names("d")), drive.Breaches())
		}
	})
}

func TestUnusableScheduleHoldsNothingUp(t *testing.T) {
	onMachine(t, drivetest.Options{}, func(t *testing.T, drive *drivetest.Server, start func() *Client) {
		client := start()
		check(t, upload(t, client, drive, "first"))
		for _, content := range []string{`{"ne`, `{"next":"2999-01-01T00:00:00Z"}`} {
			check(t, os.WriteFile(client.limiter.pace.file, []byte(content), 0o600))
			started := time.Now()
			if check(t, upload(t, client, drive, content)); time.Since(started) > time.Second {
				t.Errorf("%s: waited %v", content, time.Since(started))
			}
		}
	})
}
