package config

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/wikisync/wikisync/internal/base/timetable"
)

const (
	// MaxKeepDays bounds --keep-days.
	MaxKeepDays   = 36500
	maxNameLength = 100
	maxWorkers    = 1024
	maxPollBudget = 100_000_000
	maxSize       = 1 << 40
)

// rule is the outcome of checking one key.
type rule struct {
	key string
	why error
}

func firstBroken(rules ...rule) *rule {
	for _, r := range rules {
		if r.why != nil {
			return &r
		}
	}
	return nil
}

func unless(ok bool, format string, args ...any) error {
	if ok {
		return nil
	}
	return fmt.Errorf(format, args...)
}

func upTo(value, high int64) error {
	return unless(value >= 0 && value <= high, "%d is not from 0 to %d", value, high)
}

func oneOf(value *string, choices ...string) error {
	*value = strings.ToLower(strings.TrimSpace(*value))
	return unless(*value == "" || slices.Contains(choices, *value), "%q is not one of %s", *value, strings.Join(choices, ", "))
}

// checkAndComplete checks the decoded file and completes it. Bundles count from 1, as in a place.
func (c *Config) checkAndComplete() (bundle int, wrong *rule) {
	_, isActive := c.Named(c.Active)
	if wrong := cmp.Or(firstBroken(
		rule{"version", upTo(int64(c.Version), Format)},
		rule{"active", unless(c.Active == "" || isActive, "no bundle is named %q", c.Active)},
		rule{"workers", upTo(int64(c.Workers), maxWorkers)},
		rule{"token", c.Token.check()},
		rule{"webhook_secret", c.WebhookSecret.check()},
		rule{"listen", c.CheckListen()},
		rule{"alert.url", c.Alert.URL.checkURL()},
		rule{"alert.secret", c.Alert.Secret.check()},
		rule{"alert.format", oneOf(&c.Alert.Format, "json", "feishu")},
	), c.Cluster.checkAndComplete(filepath.Dir(c.File)), c.check()); wrong != nil {
		return 0, wrong
	}
	base := filepath.Dir(c.File)
	c.Socket, c.Token, c.WebhookSecret = Absolute(c.Socket, base), c.Token.from(base), c.WebhookSecret.from(base)
	c.Alert.URL, c.Alert.Secret = c.Alert.URL.from(base), c.Alert.Secret.from(base)
	c.resolve(base)
	named, placed := map[string]bool{}, map[string]string{}
	for i := range c.Bundles {
		b := &c.Bundles[i]
		b.Path, b.Listed, b.Cluster = Absolute(b.Path, base), true, c.Cluster
		if wrong := cmp.Or(firstBroken(
			rule{"name", CheckName(b.Name)},
			rule{"name", unless(!named[b.Name], "there is already a bundle named %q", b.Name)},
			rule{"path", unless(b.Path != "", "a bundle needs one")},
			rule{"path", unless(placed[b.Path] == "", "%s is already the bundle %q", b.Path, placed[b.Path])},
			rule{"remote.url", b.completeRemotes(base)},
		), b.check(), b.checkRemoteChoices()); wrong != nil {
			return i + 1, wrong
		}
		named[b.Name], placed[b.Path] = true, b.Name
		b.resolve(base)
		b.inherit(c.Settings)
	}
	return 0, nil
}

func (s *Settings) check() *rule {
	_, badZone := s.Zone()
	_, badSchedule := timetable.Parse(s.Schedule, nil)
	return cmp.Or(s.fields().check(), firstBroken(
		rule{"schedule", badSchedule},
		rule{"timezone", badZone},
		rule{"quiet", s.Quiet.check()},
		rule{"full_scan", s.FullScan.check()},
		rule{"run_timeout", s.RunTimeout.check()},
		rule{"stale_after", s.StaleAfter.check()},
		rule{"hook_timeout", s.HookTimeout.check()},
		rule{"timeout", s.Timeout.check()},
		rule{"max_file_size", upTo(int64(s.MaxFileSize), maxSize)},
		rule{"poll_budget", upTo(int64(s.PollBudget), maxPollBudget)},
		rule{"identity", oneOf(&s.Identity, "auto", "bot", "user")},
		rule{"git_token", s.GitToken.check()},
		rule{"feishu_app_secret", s.FeishuAppSecret.check()},
		rule{"ingest_roots", unless(!slices.Contains(s.IngestRoots, ""), "a folder cannot be empty")},
		rule{"on_change", unless(slices.Index(s.OnChange, "") != 0, "the first item names the program")},
		rule{"on_attention", unless(slices.Index(s.OnAttention, "") != 0, "the first item names the program")},
	))
}

// Zone is the time zone of the schedule; nil is the machine's.
func (s Settings) Zone() (*time.Location, error) {
	if s.TimeZone == "" {
		return nil, nil
	}
	return time.LoadLocation(s.TimeZone)
}

func (b *Bundle) completeRemotes(base string) error {
	for i := range b.Remotes {
		remote := &b.Remotes[i]
		if remote.URL = strings.TrimSpace(remote.URL); remote.URL == "" {
			return errors.New("a remote needs one")
		}
		if !strings.Contains(remote.URL, ":") {
			remote.URL = Absolute(remote.URL, base)
		}
		if remote.Name == "" && i > 0 {
			remote.Name = fmt.Sprintf("remote%d", i+1)
		}
		remote.Name = cmp.Or(remote.Name, "origin")
	}
	return nil
}

// CheckName says why name cannot be a bundle's, or returns nil.
func CheckName(name string) error {
	odd := func(r rune) bool { return !unicode.IsPrint(r) || r == '/' || r == '\\' || r == utf8.RuneError }
	return unless(strings.Trim(name, ". ") != "" && name[0] != '-' && utf8.RuneCountInString(name) <= maxNameLength && !strings.ContainsFunc(name, odd),
		"%q cannot name a bundle: use up to %d characters, with no slash and no leading dash", name, maxNameLength)
}

// CheckListen says why the TCP listener may not open, or returns nil.
func (s Server) CheckListen() error {
	if s.Listen == "" {
		return nil
	}
	host, port, err := net.SplitHostPort(s.Listen)
	if _, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil {
		return fmt.Errorf("%q is not an address such as 127.0.0.1:7878", s.Listen)
	}
	return unless(IsLoopback(host) || s.Token != "", "%s can be reached from other machines, so it needs a token", s.Listen)
}

// IsLoopback reports whether host can only mean this machine.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}
