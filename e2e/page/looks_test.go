//go:build unix

package page_test

import (
	"flag"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wikisync/wikisync/internal/testkit"
	"github.com/wikisync/wikisync/internal/testkit/clitest"
	"github.com/wikisync/wikisync/internal/testkit/drivetest"
)

var screenshots = flag.String("screenshots", "", "save a picture of each view in this `folder`")

// scene is a team's wikis in one language, and the words that lead through them.
type scene struct {
	language, compare, combine, needYou string
	// names are those of a Feishu bundle in dispute, one whose remote is away, and some that are well.
	names               []string
	page, missing, base string
	// local and remote are pairs of old and new text.
	local, remote    []string
	author, teammate string
}

var scenes = []scene{{
	language: "en", compare: "Compare", combine: "Combine", needYou: "2 of %d bundles need you", author: "Ann Lee", teammate: "Bob Diaz",
	names: []string{"handbook", "vendor-notes", "data-catalog", "runbooks", "product-specs"},
	page:  "ops/on-call.md", missing: "archive/2024-roadmap.md",
	base: "---\ntype: Playbook\ntitle: On-call\nowner: platform\n---\n\n# On-call\n\nThe rota changes every Monday at 10:00.\n\n## Escalation\n\n" +
		"Page the second engineer after 15 minutes.\nWrite up every incident within two days.\n",
	local:  []string{"Monday at 10:00", "Monday at 09:30"},
	remote: []string{"Monday at 10:00", "Tuesday at 10:00", "two days.\n", "two days.\nLink the write-up from the incident channel.\n"},
}, {
	language: "zh", compare: "对比", combine: "合并", needYou: "%d 个知识库中有 2 个需要处理", author: "小安", teammate: "小波",
	names: []string{"团队手册", "供应商资料", "数据目录", "运维手册", "产品文档"},
	page:  "运维/值班制度.md", missing: "归档/2024 年路线图.md",
	base: "---\ntype: Playbook\ntitle: 值班制度\nowner: 平台组\n---\n\n# 值班制度\n\n每周一上午 10:00 交接班，交接时须确认所有未关闭的告警。\n\n## 升级流程\n\n" +
		"15 分钟内无人响应，则呼叫第二值班人。\n每次故障须在两天内完成复盘。\n",
	local:  []string{"10:00", "09:30"},
	remote: []string{"周一上午", "周二下午", "复盘。\n", "复盘。\n复盘文档须同步到故障群。\n"},
}}

func (s scene) serve(t *testing.T) *host {
	drive := drivetest.New(t, drivetest.Options{SkipSeconds: true})
	h := newHost(t, append(drive.Env(), "GIT_AUTHOR_NAME="+s.author)...)
	dir := h.register(s.names[0], drive.Remote())
	drive.Put(s.page, s.base)
	drive.Put(s.missing, "# 2024\n")
	h.Run("sync", dir, "--remote", drive.Remote()).Want(0)
	clitest.Write(t, dir, s.page, strings.NewReplacer(s.local...).Replace(s.base))
	drive.PutAs(s.teammate, s.page, strings.NewReplacer(s.remote...).Replace(s.base))
	drive.Put("faq.md", "# FAQ\n")
	testkit.Must(t, os.Remove(filepath.Join(dir, s.missing)))
	away := h.wiki(s.names[1], files{"a.md": "first\n"})
	for _, name := range s.names[2:] {
		h.wiki(name, files{"a.md": "first\n"})
	}
	h.bundles = append(h.bundles[2:], h.bundles[:2]...) // the reverse of their urgency
	h.serve(anyPort + "schedule = '@every 5m'\n")
	testkit.Must(t, os.RemoveAll(away.bare))
	h.ask("POST /page/sync?bundle="+url.QueryEscape(s.names[1]), "")
	return h
}

func TestEveryViewFitsADeskAndAPhone(t *testing.T) {
	useBrowser(t)
	t.Parallel()
	for _, s := range scenes {
		t.Run(s.language, func(t *testing.T) {
			if inTurn(t); *screenshots == "" {
				s.names = s.names[:3]
			}
			p, h := newTab(t, s.language), s.serve(t)
			p.open(h.origin)
			p.sees("wikisync ui")
			p.look("sign-in." + s.language)
			p.open(h.link)
			p.sees(s.names...)
			p.sees(fmt.Sprintf(s.needYou, len(s.names)))
			equal(t, "the first rows", p.eval("[...document.querySelectorAll('tbody th')].slice(0, 2).map(name => name.innerText)"), s.names[1]+","+s.names[0])
			p.look("overview." + s.language)
			p.click(s.names[1])
			p.until("document.querySelector('.callout.failed') !== null")
			p.look("failing." + s.language)
			p.eval("history.back()")
			p.click(s.names[0])
			p.sees(s.missing)
			p.look("bundle." + s.language)
			p.click(s.compare)
			p.click(s.combine)
			equal(t, "the authors", p.eval("[...document.querySelectorAll('.author bdi')].map(e => e.innerText)"), s.author+","+s.teammate)
			p.look("conflict." + s.language)

			p.resize(360, 300)
			p.eval("history.back()")
			p.sees(s.missing)
			p.click(s.compare)
			p.until("document.querySelector('.ways') !== null && scrollY === 0")
			p.eval("history.back()")
			p.until("(r => scrollY > 0 && Math.abs(r.y + r.height / 2 - innerHeight / 2) < 2)(document.querySelector('[aria-label^=%s]').getBoundingClientRect())", s.compare)
		})
	}
}

const smallControls = `[...document.querySelectorAll('a, button, summary, select, input:not(label input), label:has(input)')]
	.filter(e => e.checkVisibility() && Math.min(e.offsetWidth, e.offsetHeight) < 44).map(e => e.outerHTML)`

// look checks that the view needs no sideways scrolling at either width and suits a finger on a phone, and saves pictures if asked to.
func (p *tab) look(name string) {
	p.t.Helper()
	for _, screen := range []struct {
		name, scheme string
		width        int
	}{{"phone", "light", 360}, {"dark", "dark", 1000}, {"desk", "light", 1000}} {
		if screen.scheme == "dark" && *screenshots == "" {
			continue
		}
		p.resize(screen.width, 440)
		p.do("Emulation.setEmulatedMedia", args{"features": []args{{"name": "prefers-color-scheme", "value": screen.scheme}}})
		equal(p.t, name+" sticks out on a "+screen.name,
			p.eval("[...document.querySelectorAll('body *')].filter(e => e.getBoundingClientRect().right > innerWidth).map(e => e.outerHTML)"), "")
		if screen.name == "phone" {
			equal(p.t, name+" has controls under 44 px", p.eval(smallControls), "")
		}
		if *screenshots == "" {
			continue
		}
		var size struct{ CSSContentSize struct{ Height float64 } }
		testkit.Must(p.t, p.browser.call(p.session, "Page.getLayoutMetrics", args{}, &size))
		p.resize(screen.width, int(size.CSSContentSize.Height))
		var picture struct{ Data []byte }
		testkit.Must(p.t, p.browser.call(p.session, "Page.captureScreenshot", args{}, &picture))
		testkit.Must(p.t, os.WriteFile(filepath.Join(*screenshots, name+"."+screen.name+".png"), picture.Data, 0o644))
	}
}
