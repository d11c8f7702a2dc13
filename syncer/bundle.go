// Package syncer keeps one bundle folder in two-way sync with its remotes, and
// carries out deletion plans. docs/sync.md gives the rules that it follows.
package syncer

import (
	"cmp"
	"context"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/fleet"
	"github.com/wikisync/wikisync/syncer/internal/remote"
	"github.com/wikisync/wikisync/syncer/internal/session"
)

// Connector opens the backend of a remote without using the network. The
// backend may keep what it likes, secrets excepted, in stateDir.
type Connector func(remote Remote, bundleDir, stateDir string) (backends.Backend, backends.Deleter, error)

// Options configures a Bundle. Only Connect is required.
type Options struct {
	Connect Connector
	// Name appears in reports and plans. It defaults to the folder's name.
	Name string
	// Remotes are those that the folder is expected to have. One that has none
	// is bound to them by a Request with Bind; one that has others is refused.
	Remotes []Remote
	// Actor says who applies and undoes plans.
	Actor string
	// MaxFileSize defaults to 100 MiB.
	MaxFileSize int64
	// Retention is how long saved versions are kept. It is stored in the bundle, and
	// defaults to what is stored there, or else to 30 days.
	Retention time.Duration
	// Overrides are a config file's settings, which win over those given to Set. They are
	// stored, and hold for a Bundle whose Overrides are nil; an empty list drops them.
	Overrides []Setting
	Log       *slog.Logger
	// Progress hears how many of a run's files are done.
	Progress func(done, total int)
	// Changed hears which paths wikisync has written or removed, once they can be read.
	Changed func(paths []string)
	// Answered, when set, lets Sync return while a remote is still answering: at its
	// deadline, for another remote's sake, or for another command's. The call goes on,
	// Answered hears when it has ended, and the next Sync goes on from its answer.
	Answered func()
	// Announced, when set, makes the Bundle listen to the remotes that announce their changes, from their first run
	// until Close. It hears when a Quick run may find something new. Listening hears nil when a remote's announcements
	// can come, else why they cannot, and last context.Canceled. Neither may block.
	Announced func()
	Listening func(remote string, problem error)
	// Fleet is how the wikisync program shares a bridge among nodes. Without it, a folder that is in a fleet syncs with its first remote alone.
	Fleet fleet.Seat
}

// Bundle is a folder and its remotes. Its methods may be called from any goroutine
// or process. One that needs a remote waits for any other that is using it. One that needs
// only the folder waits for no remote: a run lets go of the folder during a slow call.
type Bundle struct {
	dir     string
	options Options
	session *session.Session
}

// New describes the bundle in dir. It touches nothing until it is used.
func New(dir string, options Options) *Bundle {
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	options.Name = cmp.Or(options.Name, filepath.Base(dir))
	options.Actor = cmp.Or(options.Actor, "wikisync")
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	return &Bundle{dir: dir, options: options, session: session.New()}
}

func (b *Bundle) listen(ctx context.Context, name string, to *remote.Connection) {
	if b.options.Announced == nil {
		return
	}
	to.Listen(ctx, b.options.Announced, func(problem error) {
		if b.options.Listening != nil {
			b.options.Listening(name, problem)
		}
	})
}

// Name is the bundle's name.
func (b *Bundle) Name() string { return b.options.Name }

// Dir is the absolute path of the bundle's folder.
func (b *Bundle) Dir() string { return b.dir }

// Close releases the connections that the Bundle keeps between runs, and ends any call that a run has left.
func (b *Bundle) Close() error { return b.session.Close() }
