package agents

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/wikisync/wikisync/internal/testkit/clitest"
)

func TestPinsComeOverMCPAndAgainOnceAfterAChange(t *testing.T) {
	user, dir := newWiki(t)
	a := connect(t, user, "", nil, "--channel", "sales")
	contains(t, a.InitializeResult().Instructions, "Name the source.", "paid order value")
	lacks(t, a.ok("wiki_dirs", nil), "paid order value")
	id := regexp.MustCompile(`d-\w{10}`).FindString(a.ok("wiki_decide", args{"text": "Weeks start on Monday."}, `by "agent:test": Weeks start on Monday.`))
	lacks(t, a.ok("wiki_decide", args{"text": "Weeks start on Friday.", "supersedes": id}, "Friday"), "Monday")
	lacks(t, a.ok("wiki_decisions", args{"query": "monday"}, "SUPERSEDED"), "paid order value")

	var glossary strings.Builder
	for i := range 400 {
		fmt.Fprintf(&glossary, "- term %d: what the term with this number means\n", i)
	}
	clitest.Write(t, dir, "glossary.md", glossary.String())
	shown := ""
	for next := (args{}); next != nil; {
		page := a.ok("wiki_pin", next)
		if shown, next = shown+page, nil; len(page) > 8000 {
			t.Errorf("a reply has %d characters", len(page))
		}
		if found := regexp.MustCompile(`wiki_pin \(channel: (\w+), part: (\w+), offset: (\d+)\)`).FindStringSubmatch(page); found != nil {
			offset, _ := strconv.Atoi(found[3])
			next = args{"channel": found[1], "part": found[2], "offset": offset}
		}
	}
	if got := strings.Count(shown, "this number means"); got != 400 {
		t.Errorf("the pages hold %d terms", got)
	}
}

func TestHookFollowsTheSwitchOfItsOwnSession(t *testing.T) {
	user, dir := serialWiki(t)
	other := filepath.Join(user.Home, "other")
	clitest.Write(t, other, "APPEND_SYSTEM_PROMPT.md", strings.Repeat("Other rules.\n", 2000))
	clitest.Write(t, other, "AGENTS.md", "Last rules.\n")
	clitest.Write(t, other, "glossary.md", "- AOV: mean order value\n")
	user.Run("add", "other", other).Want(0)
	prompt := func(session string) string { return hook(t, user, "UserPromptSubmit", session, "--bundle", dir) }

	a := connect(t, user, "", nil, "--bundle", dir, "--no-context")
	lacks(t, a.InitializeResult().Instructions+a.ok("wiki_dirs", nil), "Name the source.", "paid order value")
	contains(t, prompt("one"), "paid order value")
	a.ok("wiki_use", args{"name": "other"})
	followed := prompt("one")
	if contains(t, followed, `wiki "other"`, "Other rules.", "Last rules.", "wiki_rules", "mean order value", "--bundle="); utf8.RuneCountInString(followed) > 9000 || len(followed) > 10000 {
		t.Errorf("the hook's text has %d characters in %d bytes", utf8.RuneCountInString(followed), len(followed))
	}
	// As hosts run it.
	shell := user.Command("hook", "--bundle", dir)
	if sh, err := exec.LookPath("sh"); err == nil {
		shell.Path, shell.Args = sh, append([]string{"sh", "-c", `"$@"; exit`, "sh"}, shell.Args...)
		shell.Stdin = strings.NewReader(`{"hook_event_name": "SessionStart", "session_id": "one"}`)
		out, _ := shell.Output()
		contains(t, string(out), "mean order value")
	}

	connect(t, user, "", nil, "--bundle", dir, "--no-context")
	contains(t, prompt("two"), "paid order value")
	_ = a.Close()
	contains(t, prompt("one"), "paid order value")
}
