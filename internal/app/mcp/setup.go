package mcp

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/service/bundles"
	"github.com/wikisync/wikisync/internal/service/config"
	"github.com/wikisync/wikisync/syncer"
)

// setUp carries out init and clone: it binds a folder, syncs it and registers it.
func (s *server) setUp(c call, args syncArgs) (fmt.Stringer, error) {
	remote, err := s.remoteOf(args)
	if err != nil {
		return nil, err
	}
	known, err := s.registered()
	if err != nil {
		return nil, err
	}
	configured, unregistered, err := s.bundleToBind(known, remote, args)
	if err != nil {
		return nil, err
	}
	if err := s.allow(c, known, configured.Path, remote, adoptWarning(args)); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(configured.Path, 0o777); err != nil {
		return nil, fmt.Errorf("create the folder: %w", err)
	}
	remote, report, err := s.bind(c, configured, remote, args)
	if err != nil {
		return nil, err
	}
	// This comes before the report, which may be cut.
	done := fmt.Sprintf("Its remote is %s.\n", remote)
	if unregistered {
		if err := config.Add(c, s.ConfigFile, config.Bundle{Name: configured.Name, Path: configured.Path}); err != nil {
			return nil, err
		}
		done = fmt.Sprintf("Registered %s as %s.\n", configured.Path, configured.Name) + done
	}
	if args.Use {
		s.use(s.open(configured))
		done += "This session now uses it.\n"
	}
	return text(done) + report, nil
}

func (s *server) remoteOf(args syncArgs) (syncer.Remote, error) {
	remote := syncer.Remote{Name: "origin", URL: strings.TrimSpace(cmp.Or(args.URL, args.Remote, args.FolderToken)), Branch: args.Branch}
	switch {
	case remote.URL == "" && args.NewFolder == "":
		return remote, fault.New(fault.Usage, "%s needs a remote", args.Action).WithHint("give remote, url, folder_token or new_folder")
	case remote.URL == "":
		remote.URL = bundles.FolderURL("new/" + args.NewFolder)
	case args.URL == "" && args.Remote == "":
		remote.URL = bundles.FolderURL(remote.URL)
	}
	if bundles.IsNew(remote.URL) {
		return remote, nil
	}
	return bundles.Clean(remote)
}

// bundleToBind returns an existing bundle for a Git init, and otherwise a new, empty one.
func (s *server) bundleToBind(known *config.Config, remote syncer.Remote, args syncArgs) (bundle config.Bundle, unregistered bool, err error) {
	name := args.Name
	if args.Action == "init" && !bundles.KindOf(remote.URL).FixedHost {
		if bundle, err = s.bundleOf(args); err != nil || bundle.Name != "" || name == "" {
			return bundle, false, err
		}
		bundle.Name = name
		return bundle, true, checkFree(known, name)
	}
	given := cmp.Or(args.Dir, args.CacheDir)
	name = cmp.Or(name, args.NewFolder, strings.TrimSuffix(path.Base(filepath.ToSlash(cmp.Or(given, strings.ReplaceAll(remote.URL, ":", "/")))), ".git"))
	if err := checkFree(known, name); err != nil {
		return bundle, false, err
	}
	dir, err := s.newFolder(given, name)
	if err != nil {
		return bundle, false, err
	}
	bundle, taken := known.At(dir)
	if taken {
		return bundle, false, fault.New(fault.Refused, "%s is already registered as %s", dir, bundle.Name).WithHint("choose another folder")
	}
	bundle.Name, bundle.Identity = name, cmp.Or(args.Identity, bundle.Identity)
	return bundle, true, nil
}

func checkFree(known *config.Config, name string) error {
	if err := config.CheckName(name); err != nil {
		return fault.New(fault.Usage, "%w", err).WithHint("give another name")
	}
	if taken, ok := known.Named(name); ok {
		return fault.New(fault.Refused, "%s is already registered as %s", taken.Path, name).WithHint("switch to it with wiki_use, or give another name")
	}
	return nil
}

// allow keeps an agent from sending a wiki, or the Git token, to a place of its
// own choosing. A person who can be asked decides; otherwise the place must be familiar.
func (s *server) allow(c call, known *config.Config, dir string, remote syncer.Remote, warning string) error {
	if c.canAsk() {
		return s.askAboutSync(c, fmt.Sprintf("An agent wants to keep the folder %q in two-way sync with %q, using your credentials.%s", dir, remote, warning))
	}
	if bundles.KindOf(remote.URL).FixedHost {
		return nil // the folder is empty, and the credentials cannot be sent elsewhere
	}
	usesServer := func(bundle config.Bundle) bool {
		bound, _ := bundles.Stored(c, bundle.Path) // one that cannot be read vouches for nothing
		return slices.ContainsFunc(bound, func(has syncer.Remote) bool { return serverOf(has.URL) == serverOf(remote.URL) })
	}
	if local := strings.TrimPrefix(remote.URL, "file://"); filepath.IsAbs(local) {
		if _, _, ok := s.confine(local); ok {
			return nil
		}
	} else if slices.ContainsFunc(known.Bundles, usesServer) {
		return nil
	}
	return fault.New(fault.Refused, "%s is neither in the working directory nor on a server that a registered wiki uses", remote).
		WithHint("a person can set it up with wikisync add NAME DIR --remote URL")
}

// serverOf returns the scheme, host and port of a URL, or the user@host of an scp-like one.
func serverOf(address string) string {
	if !strings.Contains(address, "://") {
		server, _, _ := strings.Cut(address, ":")
		return server
	}
	if parsed, err := url.Parse(address); err == nil {
		return parsed.Scheme + "://" + parsed.Host
	}
	return address
}

// bind runs the first sync, and returns the remote as it is stored. A folder that is bound elsewhere is refused.
func (s *server) bind(c call, configured config.Bundle, remote syncer.Remote, args syncArgs) (syncer.Remote, text, error) {
	if bundles.IsNew(remote.URL) {
		var err error
		if remote, err = s.equip(configured).Accept(c, remote, true); err != nil {
			return remote, "", err
		}
	}
	configured.Remotes = []config.Remote{bundles.Table(remote)}
	bundle := s.equip(configured).Open()
	defer bundle.Close()
	report, err := s.run(c, bundle, args)
	if err != nil {
		return remote, "", fmt.Errorf("sync with %s: %w", remote, err)
	}
	return remote, report, nil
}
