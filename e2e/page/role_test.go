//go:build unix

package page_test

import (
	"fmt"
	"testing"

	"github.com/wikisync/wikisync/internal/testkit/drivetest"
	"github.com/wikisync/wikisync/internal/testkit/etcdtest"
)

func TestEachNodeSaysItsRoleAndWhenEtcdIsOutOfReach(t *testing.T) {
	useBrowser(t)
	t.Parallel() // it mostly waits for etcd
	link, drive := etcdtest.Start(t, 1).Link(), drivetest.New(t, drivetest.Options{SkipSeconds: true})
	node := func(name, lease string) string {
		return onRequest + anyPort + fmt.Sprintf("[cluster]\netcd = [%q]\nname = %q\nlease = %q\n", link.URLs[0], name, lease)
	}
	p, first := newTab(t, "en"), newHost(t, drive.Env()...).wiki("wiki", files{"a.md": "first\n"})
	first.bridge(drive)
	first.start(node("north", "10m")) // no stall may cost it the bridge
	first.getLink()
	p.open(first.link + "&bundle=wiki")
	p.until("/This node\\s+Active\\s+Bridged by\\s+north/.test(document.body.innerText)")

	second := newHost(t, drive.Env()...)
	second.register("wiki", first.bare)
	second.bundles[0] += fmt.Sprintf("[[bundle.remote]]\nname = 'drive'\nurl = %q\n", drive.Remote())
	second.start(node("south", "5s"))
	second.getLink()
	p.open(second.link)
	p.sees("Standby; north bridges")

	link.Refuse()
	p.sees("1 of 1 bundle needs you", "etcd is out of reach")
	p.click("wiki")
	p.sees("so this node syncs only the first remote", "Not known")
	p.look("no-etcd.en")
}
