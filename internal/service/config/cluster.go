package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"
)

const (
	defaultLease  = 10 * time.Second
	minLease      = 2 * time.Second // the least that etcd grants by default
	maxLease      = 10 * time.Minute
	defaultPrefix = "/wikisync/"
	maxMembers    = 32
	maxPrefix     = 200
)

// Cluster is the etcd through which nodes share their bridges. Once checked, it has its defaults.
type Cluster struct {
	Etcd   []string `toml:"etcd"`
	Name   string   `toml:"name"`
	Lease  Duration `toml:"lease"`
	Prefix string   `toml:"prefix"`

	CA       Secret `toml:"ca"`
	Cert     Secret `toml:"cert"`
	Key      Secret `toml:"key"`
	Username string `toml:"username"`
	Password Secret `toml:"password"`
}

// UsesTLS goes by the first address, since all have one scheme.
func (c *Cluster) UsesTLS() bool { return len(c.Etcd) > 0 && strings.HasPrefix(c.Etcd[0], "https://") }

func (c *Cluster) checkAndComplete(base string) *rule {
	if c == nil {
		return nil
	}
	host, _ := os.Hostname()
	c.Name, c.Lease.Duration = cmp.Or(strings.TrimSpace(c.Name), host), cmp.Or(c.Lease.Duration, defaultLease)
	c.Prefix = strings.TrimRight(cmp.Or(strings.TrimSpace(c.Prefix), defaultPrefix), "/") + "/"
	badAddress, lease := c.cleanAddresses(), c.Lease.Duration
	wrong := firstBroken(
		rule{"cluster.etcd", badAddress},
		rule{"cluster.name", unless(CheckName(c.Name) == nil, "%q cannot name a node: use up to %d characters, with no slash and no leading dash", c.Name, maxNameLength)},
		rule{"cluster.lease", unless(lease >= minLease && lease <= maxLease && lease%time.Second == 0, `write whole seconds, from "2s" to "10m"`)},
		rule{"cluster.prefix", unless(len(c.Prefix) <= maxPrefix, "use up to %d bytes", maxPrefix)},
		rule{"cluster.ca", cmp.Or(c.CA.check(), unless(c.CA == "" || c.UsesTLS(), "it needs https:// addresses in etcd"))},
		rule{"cluster.cert", cmp.Or(c.Cert.check(), unless(c.Cert == "" || c.UsesTLS(), "it needs https:// addresses in etcd"), unless(c.Cert == "" || c.Key != "", "it needs key"))},
		rule{"cluster.key", cmp.Or(c.Key.check(), unless(c.Key == "" || c.Cert != "", "it needs cert"))},
		rule{"cluster.username", unless(c.Username == "" || c.Password != "", "it needs password")},
		rule{"cluster.password", cmp.Or(c.Password.check(), unless(c.Password == "" || c.Username != "", "it needs username"))},
	)
	c.CA, c.Cert, c.Key, c.Password = c.CA.from(base), c.Cert.from(base), c.Key.from(base), c.Password.from(base)
	return wrong
}

func (c *Cluster) cleanAddresses() error {
	if len(c.Etcd) == 0 || len(c.Etcd) > maxMembers {
		return fmt.Errorf(`list 1 to %d of etcd's addresses, such as ["https://etcd1.example.com:2379"]`, maxMembers)
	}
	for i, address := range c.Etcd {
		if strings.Contains(address, "@") {
			return errors.New("an address holds no credentials; set username and password")
		}
		parsed, err := url.Parse(strings.TrimSpace(address))
		if err == nil {
			_, err = strconv.ParseUint(parsed.Port(), 10, 16)
		}
		if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" || strings.Trim(parsed.Path, "/")+parsed.RawQuery != "" {
			return fmt.Errorf("%q is not an address such as https://etcd1.example.com:2379", address)
		}
		if c.Etcd[i] = parsed.Scheme + "://" + parsed.Host; c.UsesTLS() != (parsed.Scheme == "https") {
			return errors.New("use https:// for every address, or for none")
		}
	}
	return nil
}
