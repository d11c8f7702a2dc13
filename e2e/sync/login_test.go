package sync_test

import (
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/wikisync/wikisync/internal/testkit/drivetest"
)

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
