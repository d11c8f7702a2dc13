package syncer

import (
	"context"

	"github.com/wikisync/wikisync/internal/store/folder"
	"github.com/wikisync/wikisync/syncer/internal/binding"
)

// Setting is one choice for a bundle or one of its remotes. docs/config.md lists them.
type Setting struct {
	Key string `json:"key"`
	// Value holds a list as one item to a line. An empty one stands for the default.
	Value string `json:"value"`
	// Remote names the remote that it is for. It may be left out where there is only one.
	Remote string `json:"remote,omitempty"`
	// Source is where Settings found the value: "default", "bundle" or "config".
	Source string `json:"source"`
}

func (s Setting) stored() binding.Setting { return binding.Setting(s) }

// Settings returns every setting in force: the bundle's, then each remote's. It changes nothing, and takes no lock.
func (b *Bundle) Settings(ctx context.Context) (all []Setting, err error) {
	files, err := folder.Open(ctx, b.dir, 0)
	if err != nil {
		return nil, err
	}
	defer files.Close()
	listed, err := binding.ListSettings(files, b.bindingOptions())
	return convertAll(listed, func(setting binding.Setting) Setting { return Setting(setting) }), err
}

// Set stores settings in the bundle: all of them, or none. The folder need not be bound yet to Options.Remotes.
func (b *Bundle) Set(ctx context.Context, chosen ...Setting) error {
	return b.use(ctx, brokenSettings, offline, func(r *run) error { return r.settings.Set(convertAll(chosen, Setting.stored)...) })
}

// suppose puts settings in force for this run alone.
func (r *run) suppose(chosen []Setting) error {
	supposed, err := r.settings.Suppose(convertAll(chosen, Setting.stored))
	r.remotes.MergeByLine = r.settings.Of("").MergesByLine()
	for _, to := range r.targets {
		if values, ok := supposed[to.Name]; ok {
			to.state.Settings = values
		}
	}
	return err
}

// loadSettings reads the settings, stores what the Options add, and gives each remote its own.
func (r *run) loadSettings() (err error) {
	if r.settings, err = binding.LoadSettings(&r.binding); err != nil {
		return err
	}
	r.remotes.MergeByLine = r.settings.Of("").MergesByLine()
	for _, to := range r.targets {
		stored := r.settings.Of(to.Name)
		if err := stored.Check(); err != nil && r.need != brokenSettings {
			return remoteError{to.Name, err}
		}
		to.state.Settings = stored.Remote()
	}
	return nil
}
