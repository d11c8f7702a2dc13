package wire

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/anmitsu/go-shlex"

	"github.com/wikisync/wikisync/internal/gitconfig"
)

const maxSSHConfigFiles = 256

// sshSettings gathers the ssh_config(5) keywords that apply to one host. The
// Go parsers on offer fail on any Match block, and disregard $HOME.
type sshSettings struct {
	alias  string
	values map[string][]string // by keyword in lower case
	files  int
}

func (s *sshSettings) first(keyword string) string {
	if values := s.values[keyword]; values != nil {
		return values[0]
	}
	return ""
}

func (s *sshSettings) hostName() string {
	return strings.ReplaceAll(cmp.Or(s.first("hostname"), s.alias), "%h", s.alias)
}

// set keeps the first value given, as OpenSSH does for all but key files.
func (s *sshSettings) set(keyword string, values ...string) {
	if keyword == "identityfile" || s.values[keyword] == nil {
		s.values[keyword] = append(s.values[keyword], values...)
	}
}

// load reads the options of an ssh command line, then the files.
func (s *sshSettings) load(command string) error {
	file, err := s.readCommand(command)
	if err != nil || file == "none" {
		return err
	}
	own := filepath.Join(gitconfig.Home(), ".ssh")
	if file != "" {
		return s.readFile(gitconfig.ExpandHome(os.ExpandEnv(file)), own)
	}
	for _, file := range []string{filepath.Join(own, "config"), "/etc/ssh/ssh_config"} {
		if err := s.readFile(file, filepath.Dir(file)); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
			return err
		}
	}
	return nil
}

func (s *sshSettings) readCommand(command string) (configFile string, err error) {
	words, err := shlex.Split(command, true)
	for i := 1; i < len(words) && err == nil; i++ {
		// Flags without a value may come before one that has one, as in -vi.
		flags, isOption := strings.CutPrefix(words[i], "-")
		if flags = strings.TrimLeft(flags, "46AaCfGgKkMNnqsTtVvXxYy"); !isOption || flags == "" {
			continue
		}
		value := flags[1:]
		if value == "" && i+1 < len(words) {
			i++
			value = words[i]
		}
		switch flags[0] {
		case 'F':
			configFile = value
		case 'i':
			s.set("identityfile", value)
		case 'p':
			s.set("port", value)
		case 'l':
			s.set("user", value)
		case 'J':
			s.set("proxyjump", value)
		case 'o':
			keyword, values := splitSSHLine(value)
			s.set(keyword, values...)
		}
	}
	return configFile, err
}

func splitSSHLine(line string) (keyword string, values []string) {
	line = strings.TrimSpace(line)
	end := strings.IndexAny(line, " \t=")
	if end < 0 {
		return "", nil
	}
	rest := strings.TrimLeft(line[end:], " \t=")
	// A backslash is part of a path here. A stray quote ends the values.
	words, _ := shlex.Split(strings.ReplaceAll(rest, `\`, `\\`), true)
	for _, word := range words {
		if strings.HasPrefix(word, "#") {
			break
		}
		values = append(values, word)
	}
	return strings.ToLower(line[:end]), values
}

func (s *sshSettings) readFile(file, includeDir string) error {
	if s.files++; s.files > maxSSHConfigFiles {
		return fmt.Errorf("%s is one of more than %d included files", file, maxSSHConfigFiles)
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	applies := true
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
		switch keyword, values := splitSSHLine(line); {
		case keyword == "host":
			applies = matchesHost(values, s.alias)
		case keyword == "match":
			applies = s.matches(values)
		case applies && keyword == "include":
			if err := s.include(values, includeDir); err != nil {
				return err
			}
		case applies:
			s.set(keyword, values...)
		}
	}
	return nil
}

func (s *sshSettings) include(patterns []string, dir string) error {
	for _, pattern := range patterns {
		if pattern = gitconfig.ExpandHome(pattern); !filepath.IsAbs(pattern) {
			pattern = filepath.Join(dir, pattern)
		}
		files, _ := filepath.Glob(pattern)
		for _, file := range files {
			if err := s.readFile(file, dir); err != nil {
				return err
			}
		}
	}
	return nil
}

// matches evaluates a Match line. A criterion other than these never holds.
func (s *sshSettings) matches(criteria []string) bool {
	if len(criteria) != 2 {
		return len(criteria) == 1 && strings.EqualFold(criteria[0], "all")
	}
	patterns := strings.Split(criteria[1], ",")
	return strings.EqualFold(criteria[0], "host") && matchesHost(patterns, s.hostName()) ||
		strings.EqualFold(criteria[0], "originalhost") && matchesHost(patterns, s.alias)
}

func matchesHost(patterns []string, host string) bool {
	matched := false
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if ok, _ := path.Match(strings.ToLower(pattern), strings.ToLower(host)); ok {
			if negated {
				return false
			}
			matched = true
		}
	}
	return matched
}
