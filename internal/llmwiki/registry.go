// Package llmwiki reads what llm-wiki keeps about its bundles. It never writes to those files.
package llmwiki

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wikisync/wikisync/internal/fault"
)

const (
	defaultBundle  = "default"
	defaultMinutes = 5
	maxMinutes     = 24 * 60
	timersFormat   = 1
	maxFileSize    = 64 << 20
)

// Installation is one person's llm-wiki.
type Installation struct {
	RegistryFile, TimersFile string
	// Bundles are in the order of their names.
	Bundles []Bundle
	Active  string
}

// Bundle is one entry of the registry, with its timer.
type Bundle struct {
	Name, Dir string
	// FolderToken is set for a Feishu bundle.
	FolderToken string
	// Minutes is the timer's interval, or 0 if it is off.
	Minutes int
	// Identity is "bot", "user", or "" for automatic.
	Identity string
	// Problem says why the entry cannot be used.
	Problem error
}

type declaration struct {
	Kind        string `json:"kind"`
	Path        string `json:"path"`
	FolderToken string `json:"folderToken"`
	CacheDir    string `json:"cacheDir"`
}

type timer struct {
	Enabled  bool        `json:"enabled"`
	Minutes  json.Number `json:"intervalMinutes"`
	Identity string      `json:"identity"`
}

// Find reads the registry and timers of the person whose home folder is given.
func Find(home string) (Installation, error) {
	found := Installation{
		RegistryFile: expand(home, cmp.Or(os.Getenv("WIKI_REGISTRY_FILE"), "~/.agents/wiki-registry.json")),
		TimersFile:   expand(home, cmp.Or(os.Getenv("WIKI_AUTOSYNC_FILE"), "~/.agents/wiki-autosync.json")),
	}
	var registry struct {
		Bundles map[string]json.RawMessage `json:"bundles"`
		Active  string                     `json:"active"`
	}
	var timers struct {
		Version int              `json:"version"`
		Bundles map[string]timer `json:"bundles"`
	}
	if err := cmp.Or(readJSON(found.RegistryFile, &registry), readJSON(found.TimersFile, &timers)); err != nil {
		return found, err
	}
	if timers.Version > timersFormat {
		return found, fault.New(fault.NewerFormat, "%s has format %d, and this wikisync reads up to %d", found.TimersFile, timers.Version, timersFormat).
			WithHint("upgrade wikisync")
	}
	bundles := map[string]Bundle{}
	if implicit := expand(home, "~/.agents/wiki"); isDir(implicit) {
		bundles[defaultBundle] = Bundle{Name: defaultBundle, Dir: implicit}
	}
	for name, declared := range registry.Bundles {
		bundles[name] = parseBundle(home, name, declared)
	}
	for _, name := range slices.Sorted(maps.Keys(bundles)) {
		found.Bundles = append(found.Bundles, timers.Bundles[name].applyTo(bundles[name]))
	}
	if len(found.Bundles) == 0 {
		return found, fault.New(fault.NotFound, "llm-wiki has no bundles: %s lists none", found.RegistryFile).
			WithHint("set WIKI_REGISTRY_FILE if its registry is elsewhere, or register a folder with wikisync add NAME DIR")
	}
	if _, ok := bundles[registry.Active]; ok {
		found.Active = registry.Active
	} else {
		found.Active = defaultBundle
	}
	return found, nil
}

// parseBundle reads an entry, which is a path or a declaration.
func parseBundle(home, name string, entry json.RawMessage) Bundle {
	var declared declaration
	if json.Unmarshal(entry, &declared.Path) != nil && json.Unmarshal(entry, &declared) != nil {
		declared = declaration{}
	}
	bundle := Bundle{Name: name, Dir: expand(home, declared.Path)}
	if declared.Kind == "feishu" {
		bundle.Dir = expand(home, cmp.Or(declared.CacheDir, "~/.agents/wiki-cloud/"+name))
		bundle.FolderToken = strings.TrimSpace(declared.FolderToken)
	}
	const hint = "correct the entry in llm-wiki's registry and import again, or use wikisync add NAME DIR"
	switch {
	case declared.Kind == "feishu" && bundle.FolderToken == "":
		bundle.Problem = fault.New(fault.Usage, "its entry has no folderToken").WithHint(hint)
	case !filepath.IsAbs(bundle.Dir):
		bundle.Problem = fault.New(fault.Usage, "its entry gives no absolute path").WithHint(hint)
	case bundle.FolderToken == "" && !isDir(bundle.Dir):
		bundle.Problem = fault.New(fault.NotFound, "%s is not a folder", bundle.Dir).WithHint(hint)
	}
	return bundle
}

func (t timer) applyTo(bundle Bundle) Bundle {
	if t.Enabled {
		bundle.Minutes = defaultMinutes
		if minutes, err := t.Minutes.Float64(); err == nil && minutes > 0 {
			bundle.Minutes = int(min(max(math.Round(minutes), 1), maxMinutes))
		}
	}
	if identity := strings.ToLower(t.Identity); bundle.FolderToken != "" && (identity == "bot" || identity == "user") {
		bundle.Identity = identity
	}
	return bundle
}

func expand(home, path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") || strings.HasPrefix(path, `~\`) {
		return filepath.Join(home, path[min(2, len(path)):])
	}
	return path
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// readJSON leaves into as it is if there is no such file.
func readJSON(path string, into any) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var content []byte
	if err == nil {
		defer file.Close()
		content, err = io.ReadAll(io.LimitReader(file, maxFileSize))
	}
	if err == nil {
		err = json.Unmarshal(bytes.TrimPrefix(content, []byte("\ufeff")), into)
	}
	if err != nil {
		return fault.New(fault.Damaged, "cannot read %s: %w", path, err).WithHint("repair the file or move it away, and import again")
	}
	return nil
}
