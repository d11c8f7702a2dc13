// Package mcp serves a wiki to agents over the Model Context Protocol.
//
// Results are text alone: hosts that are given structured content too show the
// model only that, which would drop the rules that are sent with a result.
package mcp

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wikisync/wikisync/internal/service/bundles"
	"github.com/wikisync/wikisync/internal/service/config"
	"github.com/wikisync/wikisync/internal/service/hostsession"
	"github.com/wikisync/wikisync/internal/service/wiki"
	"github.com/wikisync/wikisync/internal/service/wiki/pin"
)

// Options configures the server.
type Options struct {
	Version string
	// Channel is the default of wiki_pin and wiki_decide.
	Channel                    string
	ReadOnly, DisableKnowledge bool
	// NoContext leaves the rules and pins out of the instructions, for a host whose hook brings them.
	NoContext bool
	// ConfigFile lists the bundles that an agent may switch to.
	ConfigFile string
	// WorkDir is the folder to which an agent's paths are confined.
	WorkDir string
	// User is the person who confirms, unless a call names another.
	User string
	Log  *slog.Logger
	// Notes, if it has a Dir, is where the host's hook learns of a switch to another bundle.
	Notes hostsession.Notes

	// Pick returns the bundle to start with.
	Pick func() (bundles.Bundle, error)
	// Equip adds the command line's settings to a bundle.
	Equip func(config.Bundle) bundles.Bundle
}

// server has one client.
type server struct {
	Options
	sdk *sdk.Server
	// lifetime ends with the session, and with it all that runs in the background.
	lifetime context.Context
	watch    resourceWatch
	rules    folderRules
	rests    rests
	terms    terms
	// note is nil if the hook cannot be told of a switch.
	note *hostsession.Server

	mu        sync.Mutex
	inUse     *opened // nil until a bundle could be picked
	sentRules string
	pinned    pinState
}

// opened is the bundle in use.
type opened struct {
	config.Bundle
	wiki  *wiki.Wiki
	title string
	close func()
}

// Serve talks to one client until it leaves or ctx ends.
func Serve(ctx context.Context, transport sdk.Transport, options Options) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &server{Options: options, lifetime: ctx, watch: resourceWatch{wake: make(chan struct{}, 1), hashes: map[string]string{}}}
	defer s.use(nil)
	settings := &sdk.ServerOptions{Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}}, Instructions: knowledgeOff}
	if !s.DisableKnowledge {
		settings.Instructions = s.instructions(ctx)
		if s.note = s.register(); s.note != nil {
			defer s.note.Close()
		}
		settings.SubscribeHandler, settings.UnsubscribeHandler = s.subscribe, s.unsubscribe
	}
	s.sdk = sdk.NewServer(&sdk.Implementation{Name: "wikisync", Version: s.Version}, settings)
	if !s.DisableKnowledge {
		s.sdk.AddReceivingMiddleware(withArgumentsAsMeant, s.withChangedPins, s.terms.releasing)
		s.addReadingTools()
		s.addSearchTool()
		s.addPinTools()
		s.addBundleTools()
		s.addSyncTools()
		if !s.ReadOnly {
			s.addWritingTools()
		}
		s.addResources()
	}
	if err := s.sdk.Run(ctx, transport); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// current returns the bundle in use.
func (s *server) current() (*opened, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.inUse == nil {
		picked, err := s.Pick()
		if err != nil {
			return nil, err
		}
		s.inUse = s.open(picked.Bundle)
	}
	return s.inUse, nil
}

func (s *server) open(configured config.Bundle) *opened {
	ctx, stop := context.WithCancel(s.lifetime)
	bundle := s.equip(configured).Open()
	s.terms.add(bundle)
	w := bundle.Wiki(ctx, wiki.Options{Watch: true})
	go followDaemon(ctx, bundle.Dir(), w, s.watch.checkNow)
	return &opened{Bundle: configured, wiki: w, title: fmt.Sprintf("%s (%s)", bundle.Name(), bundle.Dir()), close: func() {
		stop()
		w.Close()
		_ = bundle.Close()
	}}
}

// use switches bundles. A call that still has the old one can finish with it.
func (s *server) use(next *opened) {
	s.mu.Lock()
	last := s.inUse
	s.inUse = next
	s.tellHook(next)
	s.mu.Unlock()
	if last != nil {
		last.close()
	}
}

// instructions also notes the rules and pins as sent, since with NoContext a hook has sent them.
func (s *server) instructions(ctx context.Context) string {
	const last = "End of the wiki's context."
	o, err := s.current()
	if err != nil {
		return s.overview() + "\n\nNo wiki is in use yet. wiki_dirs lists them, and wiki_use picks one."
	}
	options := pin.Options{Limit: pin.Reply, ReadOnly: s.ReadOnly, After: last}
	options.Before = fmt.Sprintf("%s\n\nThe wiki in use is %.500s.", s.overview(), o.title)
	if rules, err := o.wiki.Rules(ctx, ""); err == nil && rules.Text != "" {
		s.sentRules, options.Rules = rules.Text, rules.ForPin()
	}
	pins := s.pins(ctx, o)
	if s.markSent(o, pins); s.NoContext {
		return options.Before + " Unless your prompt holds its rules and pins, read them with wiki_rules and wiki_pin."
	}
	// Some hosts keep only the first 2,000 characters or so, and do not say so.
	options.Before += " Its rules and pinned context follow. If they stop before the words \"" + last + "\", read them with wiki_rules and wiki_pin."
	return pins.Word(options).Text
}

// unsentRules returns the bundle's rules if they are not those last sent.
func (s *server) unsentRules(ctx context.Context) (text string, changed bool) {
	o, err := s.current()
	if err != nil {
		return "", false
	}
	rules, err := o.wiki.Rules(ctx, "")
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil || rules.Text == s.sentRules || o != s.inUse {
		return "", false
	}
	s.sentRules = rules.Text
	return rules.String(), true
}
