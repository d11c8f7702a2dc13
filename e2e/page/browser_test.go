//go:build unix

package page_test

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/wikisync/wikisync/internal/testkit"
)

// browser is one headless Chromium for all tests, spoken to through its DevTools pipe.
type browser struct {
	process *exec.Cmd
	profile string
	in      *os.File
	idle    chan *tab

	mu      sync.Mutex
	lastID  int
	waiting map[int]chan message
	// complaints are each tab's uncaught errors and breaches of the content policy.
	complaints map[string][]string
}

type message struct {
	ID        int             `json:"id,omitempty"`
	SessionID string          `json:"sessionId,omitempty"`
	Method    string          `json:"method,omitempty"`
	Params    json.RawMessage `json:"params,omitempty"`
	Result    json.RawMessage `json:"result,omitempty"`
	Error     json.RawMessage `json:"error,omitempty"`
}

// args are the parameters of a DevTools call.
type args map[string]any

func findChromium() string {
	if named := os.Getenv("WIKISYNC_TEST_CHROMIUM"); named != "" {
		return named
	}
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}

func startBrowser(program string) (*browser, error) {
	profile, err := os.MkdirTemp("", "wikisync-chromium-")
	commands, in, errIn := os.Pipe()
	out, replies, errOut := os.Pipe()
	if err := cmp.Or(err, errIn, errOut); err != nil {
		return nil, err
	}
	defer commands.Close()
	defer replies.Close()
	process := exec.Command(program, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--hide-scrollbars", "--remote-debugging-pipe", "--no-proxy-server",
		"--disable-extensions", "--disable-component-extensions-with-background-pages", "--disable-smooth-scrolling",
		"--disable-features=BackForwardCache,SpareRendererForSitePerProcess,WebUIOmniboxPopup,WebUIOmniboxAimPopup,PreloadTopChromeWebUI,Translate,OptimizationHints",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--user-data-dir="+profile)
	if os.Geteuid() == 0 {
		process.Args = append(process.Args, "--no-sandbox") // it will not start as root otherwise
	}
	process.ExtraFiles, process.SysProcAttr = []*os.File{commands, replies}, &syscall.SysProcAttr{Setpgid: true}
	b := &browser{process: process, profile: profile, in: in, idle: make(chan *tab, 100), waiting: map[int]chan message{}, complaints: map[string][]string{}}
	go b.read(out)
	return b, process.Start()
}

func (b *browser) stop() {
	_ = syscall.Kill(-b.process.Process.Pid, syscall.SIGKILL)
	_ = b.process.Wait()
	_ = os.RemoveAll(b.profile)
}

func (b *browser) read(out *os.File) {
	for reader := bufio.NewReader(out); ; {
		var m message
		content, err := reader.ReadBytes(0)
		if err != nil || json.Unmarshal(content[:len(content)-1], &m) != nil {
			return
		}
		b.mu.Lock()
		if reply := b.waiting[m.ID]; reply != nil {
			reply <- m
		} else if m.Method == "Runtime.exceptionThrown" || m.Method == "Log.entryAdded" && strings.Contains(string(m.Params), `"source":"security"`) {
			b.complaints[m.SessionID] = append(b.complaints[m.SessionID], string(m.Params))
		}
		b.mu.Unlock()
	}
}

func (b *browser) call(session, method string, params args, result any) error {
	encoded, _ := json.Marshal(params)
	reply := make(chan message, 1)
	b.mu.Lock()
	b.lastID++
	id := b.lastID
	b.waiting[id] = reply
	b.mu.Unlock()
	content, _ := json.Marshal(message{ID: id, SessionID: session, Method: method, Params: encoded})
	if _, err := b.in.Write(append(content, 0)); err != nil {
		return err
	}
	select {
	case m := <-reply:
		if m.Error != nil {
			return fmt.Errorf("%s: %s", method, m.Error)
		} else if result == nil {
			return nil
		}
		return json.Unmarshal(m.Result, result)
	case <-time.After(patience):
		return fmt.Errorf("%s: Chromium did not answer", method)
	}
}

// The browser starts for the first test that needs it, and stops after the last that is using it.
var shared struct {
	sync.Mutex
	browser *browser
	users   int
}

func useBrowser(t *testing.T) *browser {
	program := findChromium()
	if program == "" {
		t.Skip("no Chromium was found: install chromium, or set WIKISYNC_TEST_CHROMIUM to a Chrome program")
	}
	shared.Lock()
	defer shared.Unlock()
	if shared.users == 0 {
		var err error
		shared.browser, err = startBrowser(program)
		testkit.Must(t, err)
	}
	shared.users++
	t.Cleanup(func() {
		shared.Lock()
		defer shared.Unlock()
		if shared.users--; shared.users == 0 {
			shared.browser.stop()
		}
	})
	return shared.browser
}

// inParallel claims the browser while the test waits for its turn, so that it starts only once.
func inParallel(t *testing.T) {
	useBrowser(t)
	inTurn(t)
}

// tab is a window with storage and downloads of its own.
type tab struct {
	t                                      *testing.T
	browser                                *browser
	context, session, languages, downloads string
}

// newTab hands out a blank tab. It is one that an earlier test has left, if there is any, since a window costs more than most tests.
func newTab(t *testing.T, languages string) *tab {
	b := useBrowser(t)
	p := &tab{t: t, browser: b, languages: languages, downloads: t.TempDir()}
	select {
	case left := <-b.idle:
		p.context, p.session = left.context, left.session
	default:
		var made struct{ BrowserContextID string }
		testkit.Must(t, b.call("", "Target.createBrowserContext", args{}, &made))
		p.context = made.BrowserContextID
		p.attach()
	}
	testkit.Must(t, b.call("", "Browser.setDownloadBehavior", args{"behavior": "allow", "browserContextId": p.context, "downloadPath": p.downloads}, nil))
	p.prepare()
	t.Cleanup(p.release)
	return p
}

func (p *tab) release() {
	p.reportComplaints()
	const forget = "import(new URL('page/assets/drafts.js', location)).then(({drafts}) => (drafts.clear(), localStorage.clear(), sessionStorage.clear(), true))"
	if p.t.Failed() || p.eval(forget) != "true" {
		_ = p.browser.call("", "Target.disposeBrowserContext", args{"browserContextId": p.context}, nil)
		return
	}
	p.eval("location.replace('about:blank')")
	p.until("location.href === 'about:blank'")
	p.browser.idle <- p
}

func (p *tab) reportComplaints() {
	p.browser.mu.Lock()
	defer p.browser.mu.Unlock()
	for _, complaint := range p.browser.complaints[p.session] {
		p.t.Errorf("the browser complained: %s", complaint)
	}
}

// pollSooner shortens the page's wait between polls, and that before it says that a view is slow.
const pollSooner = "{ const later = setTimeout; window.setTimeout = (work, ms) => later(work, ['poll', 'saySlow'].includes(work.name) ? 250 : ms) }"

// stopClock keeps a notice from fading until a test sets window.clock, so that none is missed or goes by luck.
const stopClock = "window.clock = 0; performance.now = () => clock"

// attach opens a tab in p's window, and makes p stand for it.
func (p *tab) attach() (target string) {
	var made struct{ TargetID, SessionID string }
	testkit.Must(p.t, p.browser.call("", "Target.createTarget", args{"url": "about:blank", "browserContextId": p.context}, &made))
	testkit.Must(p.t, p.browser.call("", "Target.attachToTarget", args{"targetId": made.TargetID, "flatten": true}, &made))
	p.session = made.SessionID
	for _, domain := range []string{"Runtime", "Log", "Page"} {
		p.do(domain+".enable", args{})
	}
	p.do("Page.addScriptToEvaluateOnNewDocument", args{"source": pollSooner + stopClock})
	p.do("Emulation.setFocusEmulationEnabled", args{"enabled": true})
	return made.TargetID
}

func (p *tab) prepare() {
	p.do("Emulation.setUserAgentOverride", args{"userAgent": "wikisync tests", "acceptLanguage": p.languages})
	p.resize(1100, 800)
}

// beside opens another tab in the same window.
func (p *tab) beside() *tab {
	next := *p
	target := next.attach()
	next.prepare()
	p.t.Cleanup(func() {
		next.reportComplaints()
		_ = p.browser.call("", "Target.closeTarget", args{"targetId": target}, nil)
	})
	return &next
}

func (p *tab) do(method string, params args) {
	p.t.Helper()
	testkit.Must(p.t, p.browser.call(p.session, method, params, nil))
}

func (p *tab) open(url string) { p.do("Page.navigate", args{"url": url}) }

func (p *tab) resize(width, height int) {
	scale := 1.0
	if *screenshots != "" {
		scale = 1.5
	}
	p.do("Emulation.setDeviceMetricsOverride", args{"width": width, "height": height, "deviceScaleFactor": scale, "mobile": false})
	p.until("innerWidth === %s && innerHeight === %s", width, height)
}

// eval returns an expression's value as a string, or why it has none. Each %s in it is a quoted value.
func (p *tab) eval(expression string, values ...any) string {
	for i, value := range values {
		values[i], _ = json.Marshal(value)
	}
	var reply struct {
		Result struct{ Value, Description string }
	}
	script := "(async () => String(await (" + fmt.Sprintf(expression, values...) + ")))()"
	if err := p.browser.call(p.session, "Runtime.evaluate", args{"expression": script, "awaitPromise": true}, &reply); err != nil {
		return err.Error()
	}
	return reply.Result.Value + reply.Result.Description
}

func (p *tab) until(expression string, values ...any) {
	p.t.Helper()
	got := ""
	if !testkit.Poll(patience, func() bool {
		got = p.eval(expression, append([]any{}, values...)...)
		return got == "true"
	}) {
		p.t.Fatalf("%s %q is %s; the page says:\n%s", expression, values, got, p.eval("document.body.innerText"))
	}
}

func (p *tab) sees(texts ...string) {
	p.t.Helper()
	p.until("%s.every(text => document.body.innerText.includes(text))", texts)
}

// says waits for a notice with those texts.
func (p *tab) says(texts ...string) {
	p.t.Helper()
	p.until("%s.every(text => document.getElementById('notice').innerText.includes(text))", texts)
}

func (p *tab) lacks(texts ...string) {
	p.t.Helper()
	p.until("!%s.some(text => document.body.innerText.includes(text))", texts)
}

// aim finds a control and returns its middle. The page may redraw before the mouse is down, so the
// next click is stopped unless it lands on that control, and window.landed says whether it counted.
const aim = `(label => {
	const target = [...document.querySelectorAll('a:not(.brand), button:not([aria-disabled]), label, summary')].find(e => (e.ariaLabel ?? e.innerText).startsWith(label));
	if (!target) return 'no such control';
	window.aiming?.abort();
	[window.aiming, window.landed] = [new AbortController(), false];
	addEventListener('click', event => {
		window.landed = target.contains(event.target) && !target.ariaDisabled && !event.defaultPrevented;
		if (!landed) event.preventDefault(), event.stopPropagation();
	}, {capture: true, once: true, signal: aiming.signal});
	target.scrollIntoView({block: 'center'});
	const {x, y, width, height} = target.getBoundingClientRect();
	return [x + width / 2, y + height / 2].join(' ');
})(%s)`

// click presses the mouse on the first idle control whose label starts with label.
func (p *tab) click(label string) {
	p.t.Helper()
	where := ""
	if !testkit.Poll(patience, func() bool {
		var x, y float64
		where = p.eval(aim, label)
		if _, err := fmt.Sscan(where, &x, &y); err != nil {
			return false
		}
		for _, kind := range []string{"mousePressed", "mouseReleased"} {
			p.do("Input.dispatchMouseEvent", args{"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1})
		}
		return p.eval("landed") == "true"
	}) {
		p.t.Fatalf("no click reached %q (%s); the page says:\n%s", label, where, p.eval("document.body.innerText"))
	}
}

func (p *tab) press(key string) {
	code := map[string]int{"Tab": 9, "Enter": 13, "ArrowDown": 40}[key]
	p.do("Input.dispatchKeyEvent", args{"type": "keyDown", "key": key, "windowsVirtualKeyCode": code, "text": map[string]string{"Enter": "\r"}[key]})
	p.do("Input.dispatchKeyEvent", args{"type": "keyUp", "key": key, "windowsVirtualKeyCode": code})
}

// tabTo presses Tab until the focus is on a control whose label starts with label.
func (p *tab) tabTo(label string) {
	p.t.Helper()
	for range 30 {
		if p.press("Tab"); p.eval("(e => e !== document.body && (e.ariaLabel ?? (e.labels?.[0] ?? e).innerText).startsWith(%s))(document.activeElement)", label) == "true" {
			return
		}
	}
	p.t.Fatalf("the keyboard does not reach %q", label)
}

// write types at the end of a field.
func (p *tab) write(id, text string) {
	p.t.Helper()
	p.until("(e => (e.focus(), e.setSelectionRange(e.value.length, e.value.length), true))(document.getElementById(%s))", id)
	p.do("Input.insertText", args{"text": text})
}

func (p *tab) downloaded(pattern string) (path string) {
	p.t.Helper()
	testkit.Eventually(p.t, pattern+" is downloaded", func() bool {
		found, _ := filepath.Glob(filepath.Join(p.downloads, pattern))
		partial, _ := filepath.Glob(filepath.Join(p.downloads, "*.crdownload"))
		path = cmp.Or(found...)
		return path != "" && len(partial) == 0
	})
	return path
}
