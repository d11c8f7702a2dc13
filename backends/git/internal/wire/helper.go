package wire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/wikisync/wikisync/internal/gitconfig"
)

// helpers runs the configured credential helpers for one site.
type helpers struct {
	commands    []string
	subject     string // the protocol lines that name the site
	user        string
	interactive bool
}

func newHelpers(base *url.URL, user string, config *gitconfig.Config, interactive bool) helpers {
	subject := "protocol=" + base.Scheme + "\nhost=" + base.Host + "\n"
	if config.Bool("credential.useHttpPath") {
		subject += "path=" + strings.TrimPrefix(base.Path, "/") + "\n"
	}
	// A line break from a redirect could ask for another host's password.
	if !printable(base.Host + base.Path + user) {
		return helpers{user: user}
	}
	return helpers{commands: listed(config, "credential.helper"), subject: subject, user: user, interactive: interactive}
}

// get asks each helper until one has a password. Otherwise it returns a clause
// on those that failed, without their commands, which may hold a secret.
func (h helpers) get(c *call) (found *credential, trouble string) {
	answer := credential{user: h.user, source: "the credential helper's password", fromHelper: true}
	for i, command := range h.commands {
		out, err := h.run(c, command, "get", answer)
		if err != nil {
			trouble += fmt.Sprintf("; credential helper %d failed: %v", i+1, err)
			continue
		}
		quit := false
		for line := range strings.Lines(out) {
			switch key, value, _ := strings.Cut(strings.TrimRight(line, "\r\n"), "="); key {
			case "username":
				answer.user = value
			case "password":
				answer.password = value
			case "quit":
				quit = value == "1" || value == "true"
			}
		}
		if answer.password != "" {
			return &answer, ""
		}
		if quit {
			break
		}
	}
	return nil, trouble
}

// tell reports a credential's fate. As in git, a helper need not listen.
func (h helpers) tell(c *call, action string, about credential) {
	for _, command := range h.commands {
		_, _ = h.run(c, command, action, about)
	}
}

func (h helpers) run(c *call, command, action string, about credential) (string, error) {
	c.pause() // a helper has a limit of its own, and a person has none
	defer c.progress()
	ctx := c.ctx
	if !h.interactive {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.timeout)
		defer cancel()
	}
	cmd, err := helperCommand(ctx, command, action)
	if err != nil {
		return "", err
	}
	input := h.subject
	if about.user != "" {
		input += "username=" + about.user + "\n"
	}
	if about.password != "" {
		input += "password=" + about.password + "\n"
	}
	cmd.Stdin, cmd.WaitDelay = strings.NewReader(input+"\n"), time.Second
	if h.interactive {
		cmd.Stderr = os.Stderr
	} else {
		cmd.Env = append(os.Environ(), "GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "GIT_ASKPASS=", "SSH_ASKPASS=")
		detach(cmd)
	}
	out, err := cmd.Output()
	if errors.Is(err, exec.ErrWaitDelay) { // it answered, and left a daemon holding its output
		err = nil
	}
	return string(out), cmp.Or(ctx.Err(), err)
}

// helperCommand follows gitcredentials(7): a shell snippet, a path or a name.
func helperCommand(ctx context.Context, command, action string) (*exec.Cmd, error) {
	if script, ok := strings.CutPrefix(command, "!"); ok {
		return exec.CommandContext(ctx, "sh", "-c", script+" "+action), nil
	}
	if filepath.IsAbs(command) {
		return exec.CommandContext(ctx, "sh", "-c", command+" "+action), nil
	}
	name, arguments, _ := strings.Cut(command, " ")
	launcher := []string{"git-credential-" + name}
	if _, err := exec.LookPath(launcher[0]); err != nil {
		if _, err := exec.LookPath("git"); err != nil {
			return nil, fmt.Errorf("it needs git or %q, and neither is installed", launcher[0])
		}
		launcher = []string{"git", "credential-" + name} // git knows where it keeps its own helpers
	}
	if arguments == "" {
		return exec.CommandContext(ctx, launcher[0], append(launcher[1:], action)...), nil
	}
	return exec.CommandContext(ctx, "sh", "-c", strings.Join(append(launcher, arguments, action), " ")), nil
}
