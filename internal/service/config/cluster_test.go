package config

import (
	"os"
	"reflect"
	"strings"
	"testing"
)

func TestAClusterGetsItsDefaults(t *testing.T) {
	host, _ := os.Hostname()
	want := &Cluster{Etcd: []string{"https://e:2379"}, Name: host, Lease: Duration{defaultLease}, Prefix: "/wikisync/", CA: "file:/etc/ca.pem"}
	for name, save := range asSaved() {
		c, err := Parse("/etc/config.toml", []byte(save("[cluster]\netcd = [' HTTPS://e:2379/']\nca = 'file:ca.pem'\n[[bundle]]\nname = 'a'\npath = '/a'\n")))
		must(t, err)
		if unlisted, _ := c.At("/b"); !reflect.DeepEqual(c.Bundles[0].Cluster, want) || unlisted.Cluster != nil {
			t.Errorf("%s: %+v", name, c.Cluster)
		}
	}
}

func TestAMistakeInTheClusterIsNamed(t *testing.T) {
	const plain, secure = "etcd = ['http://e:1']\n", "etcd = ['https://e:1']\n"
	for text, want := range map[string]string{
		"":                                     "line 1: cluster.etcd: list",
		"etcd = 'http://e:1'":                  "line 2: cluster.etcd: write a list",
		"etcd = ['e:2379']":                    "line 2: cluster.etcd: \"e:2379\" is not an address",
		"etcd = ['http://e']":                  "is not an address",
		"etcd = ['http://u:hunter2@e:1']":      "holds no credentials",
		"etcd = ['http://e:1', 'https://f:1']": "every address",
		plain + "lease = '1s'":                 "line 3: cluster.lease",
		plain + "lease = '2.5s'":               "whole seconds",
		plain + "lease = 10":                   "cluster.lease",
		plain + "name = 'a/b'":                 "cannot name a node",
		plain + "ca = 'file:ca.pem'":           "needs https",
		secure + "cert = 'file:c'":             "needs key",
		secure + "key = 'file:k'":              "needs cert",
		secure + "ca = 'ca.pem'":               "file:PATH",
		plain + "username = 'u'":               "needs password",
		plain + "password = 'hunter2'":         "file:PATH",
		plain + "schedule = '@daily'":          "goes at the top",
	} {
		if _, err := Parse("/c.toml", []byte("[cluster]\n"+text)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
