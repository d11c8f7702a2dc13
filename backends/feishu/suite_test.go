package feishu_test

import (
	"flag"
	"os"
	"testing"
	"time"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/backends/feishu/internal/feishuauth"
	"github.com/wikisync/wikisync/internal/base/stream"
	"github.com/wikisync/wikisync/internal/testkit/backendtest"
	"github.com/wikisync/wikisync/internal/testkit/drivetest"
)

func TestMain(m *testing.M) {
	if os.Getenv(liveFolder) != "" {
		// A real tenant gets the real rate, and the user's own credentials and login.
		_ = flag.Set("test.run", "TestLive")
		m.Run()
		return
	}
	home, err := os.MkdirTemp("", "home")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	for name, value := range map[string]string{
		"HOME": home, "XDG_CONFIG_HOME": home, "AppData": home, "XDG_CACHE_HOME": home, "LocalAppData": home,
		"FEISHU_APP_ID": "", "FEISHU_APP_SECRET": "", "FEISHU_BASE_URL": "", "WIKISYNC_FEISHU_RATE": "10000",
	} {
		os.Setenv(name, value)
	}
	feishuauth.Dial = drivetest.Dial
	_ = flag.Set("test.parallel", "32") // these tests mostly wait for seconds to end
	stream.Threshold = 256 << 10
	m.Run()
}

func TestContract(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]drivetest.Options{
		"real time":  {Skew: -7 * time.Hour},
		"no history": {NoHistory: true, NoCreateVersion: true, SkipSeconds: true},
		"no lengths": {NoLength: true, LostListsEmpty: true, LegacyTokens: true, SkipSeconds: true},
		"odd pages":  {PageSize: 2, OldestFirst: true, NoCreateVersion: true, SkipSeconds: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			backendtest.Run(t, func(t *testing.T) backendtest.Remote {
				drive := drivetest.New(t, options)
				return func() (backends.Backend, backends.Deleter) {
					r := connect(t, drive)
					return r.Backend, r.deleter
				}
			})
		})
	}
}
