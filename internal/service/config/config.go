// Package config reads and edits the config file. docs/config.md describes every key.
package config

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wikisync/wikisync/internal/base/bytesize"
)

// Format is the newest version of the file that this release reads.
const Format = 1

// Config is a checked config file. Its paths are absolute, and each bundle has
// inherited the Settings that it left out.
type Config struct {
	// File is where it was read from. The file need not exist.
	File string `toml:"-"`

	Version int    `toml:"version"`
	Active  string `toml:"active"`
	Server
	Alert Alert `toml:"alert"`
	// Cluster is nil if the file has no such table.
	Cluster *Cluster `toml:"cluster"`
	Settings
	Bundles []Bundle `toml:"bundle"`
}

// Server is how the daemon can be reached, and how much it does at once.
type Server struct {
	Socket        string `toml:"socket"`
	SocketGroup   string `toml:"socket_group"`
	Listen        string `toml:"listen"`
	Token         Secret `toml:"token"`
	WebhookSecret Secret `toml:"webhook_secret"`
	Workers       int    `toml:"workers"`
}

// Alert is the webhook that hears of attention, lasting failure and recovery.
type Alert struct {
	URL Secret `toml:"url"`
	// Format is "json", the default, or "feishu".
	Format string `toml:"format"`
	// Secret signs Feishu bot messages.
	Secret Secret `toml:"secret"`
}

// Bundle is one registered folder.
type Bundle struct {
	Name string `toml:"name"`
	Path string `toml:"path"`
	// Listed: the file has a table for it, and not only defaults.
	Listed bool `toml:"-"`
	// Cluster is the file's, for a bundle that is Listed.
	Cluster *Cluster `toml:"-"`
	Settings
	Remotes []Remote `toml:"remote,omitempty"`
}

// Remote is a place that a bundle syncs with. The first is named origin by default.
type Remote struct {
	Name   string `toml:"name,omitempty"`
	URL    string `toml:"url"`
	Branch string `toml:"branch,omitempty"`
	Subdir string `toml:"subdir,omitempty"`
	RemoteChoices
}

// Settings may stand in a bundle, or at the top of the file for every bundle.
// A zero value means the built-in default.
type Settings struct {
	Schedule   string   `toml:"schedule,omitempty"`
	TimeZone   string   `toml:"timezone,omitempty"`
	Watch      *bool    `toml:"watch,omitempty"`
	Quiet      Duration `toml:"quiet,omitempty"`
	FullScan   Duration `toml:"full_scan,omitempty"`
	RunTimeout Duration `toml:"run_timeout,omitempty"`
	StaleAfter Duration `toml:"stale_after,omitempty"`

	OnChange    []string `toml:"on_change,omitempty"`
	OnAttention []string `toml:"on_attention,omitempty"`
	HookTimeout Duration `toml:"hook_timeout,omitempty"`

	Timeout     Duration      `toml:"timeout,omitempty"`
	MaxFileSize bytesize.Size `toml:"max_file_size,omitempty"`
	Choices
	// FlagKeepDays is the command line's, which is stored in the bundle and wins over KeepDays.
	FlagKeepDays int `toml:"-"`
	// IngestRoots are the folders from which the MCP server may ingest files.
	IngestRoots []string `toml:"ingest_roots,omitempty"`

	GitUsername string `toml:"git_username,omitempty"`
	GitToken    Secret `toml:"git_token,omitempty"`
	SSHKeyFile  string `toml:"ssh_key_file,omitempty"`

	FeishuAppID     string `toml:"feishu_app_id,omitempty"`
	FeishuAppSecret Secret `toml:"feishu_app_secret,omitempty"`
	FeishuBaseURL   string `toml:"feishu_base_url,omitempty"`
	Identity        string `toml:"identity,omitempty"`
	PollBudget      int    `toml:"poll_budget,omitempty"`
	FeishuEvents    *bool  `toml:"feishu_events,omitempty"`
}

// Watches reports whether file events start runs.
func (s Settings) Watches() bool { return s.Watch == nil || *s.Watch }

// Listens reports whether the daemon takes a Feishu Wiki's events.
func (s Settings) Listens() bool { return s.FeishuEvents == nil || *s.FeishuEvents }

// Path returns the config file's place: flag, WIKISYNC_CONFIG, or the user's
// config folder. It is empty if the user has none.
func Path(flag string) string {
	path := cmp.Or(flag, os.Getenv("WIKISYNC_CONFIG"))
	if path == "" {
		dir, err := os.UserConfigDir()
		if err != nil {
			return ""
		}
		path = filepath.Join(dir, "wikisync", "config.toml")
	}
	return Absolute(path, "")
}

// Absolute expands a leading ~ and takes a relative path from base, or from
// the current folder if base is empty. An empty path stays empty.
func Absolute(path, base string) string {
	if path == "" {
		return ""
	}
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/")) {
		path = filepath.Join(home, path[1:])
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(base, path)
	}
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}

// Named returns the bundle of that name.
func (c *Config) Named(name string) (Bundle, bool) {
	return c.find(func(b Bundle) bool { return b.Name == name })
}

// At returns the bundle whose folder is dir, under any spelling. For a folder
// that is not registered it returns false, and a nameless Bundle with the
// file's top-level Settings.
func (c *Config) At(dir string) (Bundle, bool) {
	dir = Absolute(dir, "")
	if bundle, ok := c.find(func(b Bundle) bool { return b.Path == dir }); ok {
		return bundle, true
	}
	if bundle, ok := c.find(func(b Bundle) bool { return SameFolder(b.Path, dir) }); ok {
		return bundle, true
	}
	return Bundle{Path: dir, Settings: c.Settings}, false
}

func (c *Config) find(match func(Bundle) bool) (Bundle, bool) {
	if i := slices.IndexFunc(c.Bundles, match); i >= 0 {
		return c.Bundles[i], true
	}
	return Bundle{}, false
}

// SameFolder reports whether two paths lead to one place.
func SameFolder(a, b string) bool {
	if a == b {
		return true
	}
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}
