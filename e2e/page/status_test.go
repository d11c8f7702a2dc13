//go:build unix

package page_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/wikisync/wikisync/internal/testkit"
	"github.com/wikisync/wikisync/internal/testkit/clitest"
	"github.com/wikisync/wikisync/internal/testkit/drivetest"
)

func TestThePageFollowsTheDaemon(t *testing.T) {
	inParallel(t)
	p, w := newTab(t, "en-US,zh-CN"), newHost(t, "TOKEN=the-token").wiki("wiki", files{"a.md": "first\n"})
	settings := onRequest + anyPort + "token = 'env:TOKEN'\n"
	w.serve(settings)
	p.open(w.link)
	p.sees("Your bundle is in sync", "in 24 hours")
	equal(t, "the address", p.eval("location.href"), w.origin+"/")
	equal(t, "files from elsewhere", p.eval("performance.getEntriesByType('resource').filter(r => !r.name.startsWith(location.origin)).length"), "0")

	w.publish(files{"b.md": "second\n"})
	p.tabTo("Sync now")
	p.press("Enter")
	p.sees("wiki: synced 1 change.")
	w.agreesOn("b.md", "second\n")
	p.eval("clock += 9000")
	p.lacks("synced 1 change")

	// Nothing is pressed from here on, and the focus stays where it was.
	testkit.Must(t, os.Rename(w.bare, w.bare+".away"))
	w.ask("POST /page/sync?bundle=wiki", "")
	p.sees("1 of 1 bundle needs you", "Not syncing")
	equal(t, "the focus", p.eval("document.activeElement.ariaLabel"), "Sync now: wiki")
	testkit.Must(t, os.Rename(w.bare+".away", w.bare))
	w.ask("POST /page/sync?bundle=wiki", "")
	w.configure("no such key = 1\n")
	p.sees("Your bundle is in sync", "The config file is not in force")

	w.stop()
	p.sees("Not connected", "may be out of date")
	w.serve(strings.Replace(settings, "127.0.0.1:0", strings.TrimPrefix(w.origin, "http://"), 1))
	p.sees("Live")
	p.eval("window.old = true")
	p.do("Page.reload", args{})
	p.until("!window.old")
	p.sees("Your bundle is in sync")
}

func TestSigningIn(t *testing.T) {
	inParallel(t)
	p, w := newTab(t, "zh-TW,en"), newHost(t, "TOKEN=the-token").wiki("手册", files{"a.md": "first\n"})
	w.serve(onRequest + anyPort + "token = 'env:TOKEN'\n")
	p.open(w.origin + "/#token=1.old")
	p.sees("wikisync ui", "已过期")
	equal(t, "a name is shown to a stranger", p.eval("document.body.innerText.includes('手册')"), "false")
	p.write("token", "the-token")
	p.press("Enter")
	p.sees("知识库已同步", "手册")
	equal(t, "the token is stored", p.eval("JSON.stringify([sessionStorage, localStorage, document.cookie]).includes('the-token')"), "false")

	p.open(strings.TrimSpace(w.Run("ui", "手册").Want(0).Stdout))
	p.sees("最近运行")
	equal(t, "the token is in the address", p.eval("location.href.includes('token')"), "false")
	p.click("English")
	p.sees("Recent runs")

	const keys = "(async name => { const keys = o => Object.entries(o).flatMap(([k, v]) => typeof v === 'object' ? keys(v).map(s => `${k}.${s}`) : k);" +
		"return keys((await import(`/page/assets/${name}.js`)).default).sort().join(' ') })(%s)"
	english := p.eval(keys, "en")
	equal(t, "the words were read", strings.Contains(english, "conflict.ways.edit.0"), true)
	equal(t, "the Chinese words", p.eval(keys, "zh"), english)
}

func TestFeishuCallsAreThoseOfTheMetrics(t *testing.T) {
	inTurn(t)
	drive := drivetest.New(t, drivetest.Options{SkipSeconds: true})
	drive.Put("a.md", "base\n")
	h := newHost(t, drive.Env()...)
	dir := h.register("wiki", drive.Remote())
	h.serve(onRequest + anyPort + "poll_budget = 300\n")
	clitest.Write(t, dir, "a.md", "ours\n")
	drive.Put("a.md", "theirs\n")
	w := wiki{host: h, dir: dir}
	w.sync()
	var shown struct{ Local, Remote struct{ Hash string } }
	w.get("/page/conflict"+theFile, &shown)
	w.achieves("resolve?path=a.md&remote=origin", args{"take": "local", "if_local": shown.Local.Hash, "if_remote": shown.Remote.Hash}, "published")
	equal(t, "the file on Drive", drive.Files()["a.md"], "ours\n")

	var counted struct{ Calls int }
	h.get("/page/bundle?bundle=wiki", &counted)
	_, metrics := h.ask("GET /metrics", "")
	if want := fmt.Sprintf("wikisync_api_calls_total{bundle=\"wiki\"} %d\n", counted.Calls); counted.Calls == 0 || !strings.Contains(metrics, want) {
		t.Errorf("the metrics lack %s%s", want, metrics)
	}
}
