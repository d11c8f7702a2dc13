//go:build unix

// Package readme_test holds the README and the manual to what they say.
package readme_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/wikisync/wikisync/internal/testkit"
	"github.com/wikisync/wikisync/internal/testkit/clitest"
	"github.com/wikisync/wikisync/internal/testkit/gittest"
)

const root = "../.."

func TestMain(m *testing.M) { clitest.Main(m) }

// commands returns the lines of a page's shell blocks, without their comments.
func commands(t *testing.T, page string) (lines []string) {
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(clitest.Read(t, root, page), -1) {
		for line := range strings.Lines(block[1]) {
			command, _, _ := strings.Cut(line, "#")
			lines = append(lines, strings.TrimSpace(command))
		}
	}
	return lines
}

func TestQuickStart(t *testing.T) {
	lines := slices.DeleteFunc(commands(t, "README.md"), func(line string) bool { return !strings.HasPrefix(line, "wikisync ") })
	if len(lines) != 2 {
		t.Fatalf("the quick start is %q, want two commands", lines)
	}
	bin := t.TempDir()
	if err := os.Symlink(clitest.Binary(), filepath.Join(bin, "wikisync")); err != nil {
		t.Fatal(err)
	}
	user := clitest.NewUser(t, "PATH="+bin) // not even git is at hand
	shell := func(line string) *exec.Cmd {
		command := exec.CommandContext(t.Context(), "/bin/sh", "-c", "exec "+line)
		command.Dir, command.Env, command.Stdout, command.Stderr = user.Dir, user.Env, t.Output(), t.Output()
		return command
	}
	if err := shell(lines[0]).Run(); err != nil {
		t.Fatalf("%s: %v", lines[0], err)
	}
	daemon := shell(lines[1])
	if err := daemon.Start(); err != nil {
		t.Fatal(err)
	}
	clitest.Write(t, user.Home, "wiki/hello.md", "Hello.\n")
	remote := filepath.Join(user.Home, "wiki.git")
	testkit.Eventually(t, "the daemon publishes the page", func() bool { return gittest.Git(t, remote, "rev-list", "--all") != "" })
	if got := gittest.Git(t, remote, "show", "HEAD:hello.md"); got != "Hello." {
		t.Errorf("the remote holds %q", got)
	}
	if err := daemon.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	if err := daemon.Wait(); err != nil {
		t.Errorf("%s: %v", lines[1], err)
	}
}

func TestDemo(t *testing.T) {
	demo := exec.CommandContext(t.Context(), "scripts/demo.sh", clitest.Binary(), "remote.git")
	demo.Dir, demo.Env = root, clitest.NewUser(t).Env
	output, err := demo.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	steps := strings.Split(string(output), "\n== ")
	for title, shown := range map[string][]string{
		"The page has both edits": {"04:30.", "06:45.", "2026-01-06T11", "The ovens are lit earlier.", "The door opens earlier."},
		"An ordinary deletion":    {"missing-local guides/refunds.md", "\nserver/guides/refunds.md"},
		"A deliberate one":        {"guides/refunds.md"},
		"And can be undone":       {"guides/refunds.md"},
	} {
		at := slices.IndexFunc(steps, func(step string) bool { return strings.HasPrefix(step, title) })
		if at < 0 {
			t.Fatalf("no step %q in\n%s", title, output)
		}
		_, printed, _ := strings.Cut(steps[at], "\n")
		for _, want := range shown {
			if !strings.Contains(printed, want) {
				t.Errorf("the step %q does not show %q:\n%s", title, want, printed)
			}
		}
	}
}

func TestBothLanguagesGiveTheSameCommandsAndFigures(t *testing.T) {
	if english, chinese := commands(t, "README.md"), commands(t, "README.zh.md"); !slices.Equal(english, chinese) {
		t.Errorf("the commands differ:\n%q\n%q", english, chinese)
	}
	figures := func(page string) []string {
		return slices.Sorted(slices.Values(regexp.MustCompile(`\d+(?:[.,]\d+)+`).FindAllString(clitest.Read(t, root, page), -1)))
	}
	if english, chinese := figures("README.md"), figures("README.zh.md"); !slices.Equal(english, chinese) {
		t.Errorf("the figures differ:\n%q\n%q", english, chinese)
	}
}
