// Package feishu syncs with a folder in Feishu or Lark Drive, or with a wiki there.
//
// Drive has no conditional write, lists times in whole seconds, allows two
// entries of one name, and rations calls. So the backend lets a file's second
// pass before it trusts the file's time, checks each write afterwards, and
// moves aside any twin (a second entry of one name) that it made.
package feishu

import (
	"cmp"
	"log/slog"
	"time"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/backends/feishu/internal/feishuapi"
	"github.com/wikisync/wikisync/backends/feishu/internal/feishuauth"
	"github.com/wikisync/wikisync/backends/feishu/internal/people"
	"github.com/wikisync/wikisync/backends/feishu/internal/wiki"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/stream"
)

const (
	defaultPollBudget = 250
	// fewFiles is how many files of a run, or new files of a batch, get a second
	// call each. Beyond it a cheaper check keeps a first sync near one call a file.
	fewFiles = 8
)

// Config says which folder to sync, and as whom.
type Config struct {
	// URL is feishu:TOKEN, lark:TOKEN, a folder link, or one of a wiki: see CleanURL.
	URL string
	// StateDir is this remote's private folder. No secret goes into it.
	StateDir string
	// AppID, AppSecret and BaseURL default to FEISHU_APP_ID, FEISHU_APP_SECRET
	// and FEISHU_BASE_URL.
	AppID, AppSecret, BaseURL string
	// Identity is auto (the default), bot or user.
	Identity string
	// Timeout bounds one request, plus a second for each 32 KiB moved. The
	// default is 30 seconds.
	Timeout time.Duration
	// PollBudget is the calls a day that Quick listings may cost the app, over
	// all its open backends. The default is 250.
	PollBudget int
	Log        *slog.Logger
}

func (c Config) logger() *slog.Logger { return cmp.Or(c.Log, slog.New(slog.DiscardHandler)) }

func (c Config) client(brand string) (*feishuapi.Client, error) {
	if c.Timeout < 0 || c.PollBudget < 0 {
		return nil, fault.New(fault.Usage, "the timeout or the poll budget is negative").WithHint("leave it out for the default")
	}
	app, err := feishuauth.NewApp(brand, c.AppID, c.AppSecret, c.BaseURL)
	if err != nil {
		return nil, err
	}
	app.Timeout = cmp.Or(c.Timeout, app.Timeout)
	return feishuapi.New(app, c.Identity, cmp.Or(c.PollBudget, defaultPollBudget), c.logger())
}

// Open uses no network. The Backend is a backends.Meter, and has the method
//
//	PollInterval() time.Duration
//
// which gives the shortest interval between Quick listings that keeps all open
// backends of the app within the budget. That method is safe from any goroutine.
func Open(config Config) (backends.Backend, backends.Deleter, error) {
	address, isWiki, err := parseWikiURL(config.URL)
	brand, root := address.Brand, ""
	if !isWiki {
		brand, root, err = parseURL(config.URL)
	}
	if err != nil {
		return nil, nil, err
	}
	if config.StateDir == "" {
		return nil, nil, fault.New(fault.Usage, "the Feishu backend has no state folder").WithHint("set Config.StateDir")
	}
	api, err := config.client(brand)
	if err != nil {
		return nil, nil, err
	}
	if isWiki {
		b, d := wiki.Open(api, address, config.StateDir, config.logger())
		return b, d, nil
	}
	b := &backend{api: api, url: brand + ":" + root, stateDir: config.StateDir, log: config.logger(), tree: newTree(root)}
	b.people = people.Directory{API: api, StateDir: b.stateDir, Log: b.log}
	return b, deleter{b}, nil
}

type backend struct {
	api      *feishuapi.Client
	url      string
	stateDir string
	log      *slog.Logger
	people   people.Directory

	tree *tree
	// offered holds the large files of the next batch.
	offered map[string]stream.Content
	// listed holds the files of the latest listing that sync.
	listed []listedFile
	// reads counts the files read since the last listing.
	reads int
	// failureScore adds up the unexplained failures since the last success.
	failureScore int
	// histories holds the histories that the last Write fetched, by Version written.
	histories map[string]fetchedHistory
	// historyWorked is when Drive last gave a history; zero if it has refused since.
	historyWorked time.Time
	// noOverwrite, until its RetryAt, keeps a tenant that cannot overwrite from filling with twins.
	noOverwrite *fault.Error
}

func (*backend) Capabilities() backends.Capabilities { return backends.Capabilities{} }

func (b *backend) Close() error {
	b.api.Close()
	return nil
}

func (b *backend) Calls() int { return b.api.Calls() }

// Estimate is for a first sync: its writes are new files, which the reconciler
// sends in batches. Each folder adds about three calls.
func (b *backend) Estimate(reads, writes int) (int, time.Duration) {
	batches := (writes + backends.MeteredBatch - 1) / backends.MeteredBatch
	calls := reads + min(reads, fewFiles) + writes + 2*batches
	if rest := writes % backends.MeteredBatch; rest > 0 && rest <= fewFiles {
		calls += rest - 1 // a history each, in place of one call for metadata
	}
	return calls, time.Duration(calls)*time.Second/time.Duration(b.api.Rate()) + time.Duration(batches)*time.Second
}
