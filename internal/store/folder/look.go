package folder

import (
	"errors"
	"io/fs"
	"runtime"
	"strings"
	"unicode/utf8"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/store/disk"
)

// spellings maps a name in NFC to the names on disk that equal it. On a disk
// that tells case apart, only names with another spelling are kept.
type spellings map[string][]string

// Look describes one path, whether or not a rule ignores it.
func (f *Folder) Look(path string) *Entry {
	info, name, miss := f.find(path)
	if miss != nil {
		miss.Path = path
		return miss
	}
	if info.Kind == disk.Dir {
		return &Entry{Path: path, Problem: f.foreign(path, name), Obstacle: path, name: name}
	}
	entry := f.entryFor(path, name, info)
	entry.Ignored = f.Ignores(path)
	return &entry
}

func (f *Folder) entryFor(path, name string, info disk.Info) Entry {
	entry := Entry{Path: path, name: name, Stamp: info.Stamp}
	switch {
	case info.Err != nil:
		entry.Problem = Trouble(path, "read", info.Err)
	case info.Kind == disk.Special:
		entry.Problem = skipped(path, "it is not a regular file")
	case info.Stamp.Size > f.maxSize:
		entry.Problem = f.tooLarge(path)
	default:
		entry.Present, entry.Mode = true, modeOf(info)
	}
	return entry
}

func modeOf(info disk.Info) backends.Mode {
	switch {
	case info.Kind == disk.Link:
		return backends.Link
	case info.Perm&0o100 != 0 && disk.KeepsModes:
		return backends.Executable
	}
	return backends.Regular
}

// find locates path without following a link. When nothing of that very name
// is there, it returns an Entry that says why.
func (f *Folder) find(path string) (info disk.Info, name string, miss *Entry) {
	if runtime.GOOS == "windows" {
		if why := forbiddenOnWindows(bundlepath.Base(path)); why != "" {
			return info, "", &Entry{Problem: badName(path, why)}
		}
	}
	dir, miss := f.findDir(bundlepath.Dir(path))
	if miss != nil {
		return info, "", miss
	}
	found, err := f.spell(dir, bundlepath.Base(path))
	if err != nil {
		return info, "", &Entry{Problem: Trouble(bundlepath.Dir(path), "list", err)}
	}
	if len(found) > 1 {
		return info, "", &Entry{Problem: duplicate(path)}
	}
	name = bundlepath.Join(dir, bundlepath.Base(path))
	if len(found) == 1 {
		name = bundlepath.Join(dir, found[0])
	}
	info, err = f.disk.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return info, "", &Entry{name: name, Problem: f.stubbed(path, name)}
	case err != nil:
		return info, "", &Entry{Problem: Trouble(path, "read", err)}
	case f.foldsCase && len(found) == 0:
		delete(f.spellings, dir) // the listing may be older than the file
		if found, _ = f.spell(dir, bundlepath.Base(path)); len(found) == 0 {
			return info, "", &Entry{Obstacle: path}
		}
	}
	return info, name, nil
}

func (f *Folder) findDir(path string) (name string, miss *Entry) {
	if name, ok := f.dirs[path]; ok {
		return name, nil
	}
	info, name, miss := f.find(path)
	if miss != nil {
		return "", miss
	}
	if info.Kind != disk.Dir {
		return "", &Entry{Obstacle: path}
	}
	if problem := f.foreign(path, name); problem != nil {
		return "", &Entry{Problem: problem}
	}
	f.dirs[path] = name
	return name, nil
}

// spell returns the names in dir that equal base, where they cannot be assumed.
func (f *Folder) spell(dir, base string) ([]string, error) {
	if !f.foldsCase && isASCII(base) {
		return nil, nil
	}
	if _, ok := f.spellings[dir]; !ok {
		infos, err := f.disk.List(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		f.spellings[dir] = spellingsOf(infos, f.foldsCase)
	}
	return f.spellings[dir][base], nil
}

func spellingsOf(infos []disk.Info, all bool) spellings {
	found := spellings{}
	for _, info := range infos {
		if normal := bundlepath.Normal(info.Name); all || normal != info.Name {
			found[normal] = append(found[normal], info.Name)
		}
	}
	if all || len(found) == 0 {
		return found
	}
	for _, info := range infos {
		if others, ok := found[info.Name]; ok {
			found[info.Name] = append(others, info.Name)
		}
	}
	return found
}

func isASCII(name string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf })
}

// forbiddenOnWindows says why Windows would refuse name or take it for another.
func forbiddenOnWindows(name string) string {
	if strings.ContainsAny(name, `<>:"\|?*`) {
		return `Windows does not allow any of < > : " \ | ? * in a name`
	}
	if strings.HasSuffix(name, ".") || strings.HasSuffix(name, " ") {
		return "Windows does not allow a name to end in a dot or a space"
	}
	stem, _, _ := strings.Cut(strings.ToUpper(name), ".")
	if len(stem) == 4 && stem[3] >= '1' && stem[3] <= '9' {
		stem = stem[:3] + "#"
	}
	switch stem {
	case "CON", "PRN", "AUX", "NUL", "COM#", "LPT#":
		return "Windows reserves this name for a device"
	}
	return ""
}
