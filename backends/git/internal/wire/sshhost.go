package wire

import (
	"cmp"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/wikisync/wikisync/internal/fault"
	"github.com/wikisync/wikisync/internal/gitconfig"
)

// sshHost is how OpenSSH would reach a host.
type sshHost struct {
	name, port, user          string
	keyName                   string // host:port as known_hosts has it
	knownHosts                []string
	keyFiles, defaultKeyFiles []string
	identitiesOnly            bool
	agent                     string
}

func resolveSSHHost(addr Address, opts Options) (sshHost, error) {
	s := sshSettings{alias: addr.host, values: map[string][]string{}}
	if err := s.load(cmp.Or(os.Getenv("GIT_SSH_COMMAND"), opts.Config.Get("core.sshCommand"))); err != nil {
		return sshHost{}, fault.New(fault.Usage, "cannot read the SSH settings for %s: %w", addr, err).
			WithHint("correct GIT_SSH_COMMAND, core.sshCommand or the SSH configuration file")
	}
	// Going direct instead could reach a different machine of the same name.
	if cmp.Or(s.first("proxyjump"), s.first("proxycommand"), "none") != "none" {
		return sshHost{}, fault.New(fault.Unsupported, "%s is reached through ProxyJump or ProxyCommand, which wikisync does not run", addr).
			WithHint("use the repository's HTTPS address, or forward a port with ssh -L")
	}
	h := sshHost{
		name:           s.hostName(),
		port:           cmp.Or(addr.port, s.first("port"), "22"),
		user:           cmp.Or(addr.user, s.first("user")),
		identitiesOnly: strings.EqualFold(s.first("identitiesonly"), "yes"),
	}
	if h.user == "" {
		h.user = loginName()
	}
	h.keyName = net.JoinHostPort(h.name, h.port)
	if alias := s.first("hostkeyalias"); alias != "" {
		h.keyName = net.JoinHostPort(alias, "22")
	}
	h.findFiles(s, opts.SSHKeyFile)
	return h, nil
}

func (h *sshHost) findFiles(s sshSettings, keyFile string) {
	tokens := strings.NewReplacer("%%", "%", "%d", gitconfig.Home(), "%h", h.name, "%n", s.alias, "%p", h.port, "%r", h.user)
	paths := func(keyword string, defaults ...string) []string {
		if given := s.values[keyword]; given != nil {
			defaults = given
		}
		var expanded []string
		for _, path := range defaults {
			expanded = append(expanded, filepath.FromSlash(gitconfig.ExpandHome(os.ExpandEnv(tokens.Replace(path)))))
		}
		return expanded
	}
	h.knownHosts = append(paths("userknownhostsfile", "~/.ssh/known_hosts", "~/.ssh/known_hosts2"),
		paths("globalknownhostsfile", "/etc/ssh/ssh_known_hosts")...)
	if keyFile != "" {
		h.keyFiles = []string{gitconfig.ExpandHome(keyFile)}
	}
	if h.keyFiles = append(h.keyFiles, paths("identityfile")...); h.keyFiles == nil {
		h.defaultKeyFiles = paths("identityfile", "~/.ssh/id_ed25519", "~/.ssh/id_ecdsa", "~/.ssh/id_rsa")
	}
	if h.agent = paths("identityagent", "SSH_AUTH_SOCK")[0]; h.agent == "SSH_AUTH_SOCK" {
		h.agent = os.Getenv("SSH_AUTH_SOCK")
	}
	if h.agent == "" && runtime.GOOS == "windows" {
		h.agent = `\\.\pipe\openssh-ssh-agent`
	}
}

func loginName() string {
	if current, err := user.Current(); err == nil {
		return current.Username[strings.LastIndexByte(current.Username, '\\')+1:]
	}
	return os.Getenv("USER")
}
