package wiki

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/revision"
	"github.com/wikisync/wikisync/internal/format/diff3"
	"github.com/wikisync/wikisync/internal/format/okf"
	"github.com/wikisync/wikisync/internal/format/settled"
	"github.com/wikisync/wikisync/internal/service/wiki/pagecache"
	"github.com/wikisync/wikisync/syncer"
)

// Choice settles a conflict in one of three ways: Take for every clash, Clashes for each, or Text for the whole file.
type Choice struct {
	// Version is that of the Conflict which the agent saw.
	Version string
	Take    syncer.Side
	Clashes []ClashChoice
	Text    string
}

// ClashChoice is a side or, without one, the lines that stand in the place of a clash.
type ClashChoice struct {
	Take syncer.Side
	Text string
}

// Settlement is what a Choice comes to.
type Settlement struct {
	sides syncer.Difference
	// take is set if content is that side, byte for byte.
	take    syncer.Side
	content []byte
}

// Settle checks a choice, and changes nothing.
func (c *Conflict) Settle(choice Choice) (Settlement, error) {
	s, file := Settlement{sides: c.sides}, c.sides.Path
	ways := slices.DeleteFunc([]bool{choice.Take != "", len(choice.Clashes) > 0, strings.TrimSpace(choice.Text) != ""}, func(given bool) bool { return !given })
	switch {
	case !strings.EqualFold(strings.TrimSpace(choice.Version), c.Version()):
		return s, fault.New(fault.Contended, "the conflict in %s does not have the version %.40q; a side may have changed since you saw it", file, choice.Version).
			WithHint("look at it again with wiki_conflicts")
	case len(ways) != 1:
		return s, fault.New(fault.Usage, "say in one way how to settle %s", file).WithHint("give one of take, clashes and a text that is not empty")
	case choice.Take != "" && choice.Take != syncer.SideLocal && choice.Take != syncer.SideRemote:
		return s, notASide(choice.Take)
	case !c.isText() && choice.Take == "":
		return s, fault.New(fault.Usage, "%s is too large or is not UTF-8 text", file).WithHint("take a side")
	}
	plain, err := c.compose(choice)
	if err != nil {
		return s, err
	}
	s.content = []byte(okf.LayoutOf(cmp.Or(string(c.sides.Local), string(c.sides.Remote))).Apply(plain))
	// A side that stands as it is keeps its own stamps, and gets none of the other's.
	for _, side := range []syncer.Side{syncer.SideRemote, syncer.SideLocal} {
		content := s.side(side)
		same := c.isText() && (okf.Plain(string(content)) == plain || choice.Text == "" && bundlepath.IsMarkdown(file) && sameButForStamps(content, s.content))
		if (same || !c.isText()) && (choice.Take == side || choice.Take == "") {
			s.take = side
		}
	}
	if err := s.check(); err != nil || s.take == "" {
		return s, err
	}
	if s.content = s.side(s.take); len(s.content) == 0 {
		return s, emptied(file)
	}
	return s, nil
}

func (s Settlement) side(side syncer.Side) []byte {
	if side == syncer.SideLocal {
		return s.sides.Local
	}
	return s.sides.Remote
}

// compose returns the plain text that a choice makes.
func (c *Conflict) compose(choice Choice) (string, error) {
	if choice.Take != "" {
		choice.Clashes = slices.Repeat([]ClashChoice{{Take: choice.Take}}, len(c.clashes))
	} else if len(choice.Clashes) == 0 {
		return ended(choice.Text), nil
	}
	if len(choice.Clashes) != len(c.clashes) {
		return "", fault.New(fault.Usage, "the number of clashes in %s is %d, not %d", c.sides.Path, len(c.clashes), len(choice.Clashes)).
			WithHint("give one item for each, in their order")
	}
	var result []string
	done := 0
	for i, clash := range c.clashes {
		result, done = append(result, c.ours[done:clash.From]...), clash.To
		switch chosen := choice.Clashes[i]; {
		case chosen.Take == "":
			result = append(result, ended(chosen.Text))
		case chosen.Text != "":
			return "", fault.New(fault.Usage, "clash %d has both a side and a text", i+1).WithHint("give one of them")
		case chosen.Take == syncer.SideLocal:
			result = append(result, c.ours[clash.From:clash.To]...)
		case chosen.Take == syncer.SideRemote:
			result = append(result, c.theirs[clash.Start:clash.End]...)
		default:
			return "", notASide(chosen.Take)
		}
	}
	return strings.Join(append(result, c.ours[done:]...), ""), nil
}

func ended(text string) string {
	if text = okf.Plain(text); text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return text
}

func sameButForStamps(a, b []byte) bool {
	said := func(content []byte) (keys map[string]string, body string) {
		front, err := okf.ReadFront(content)
		if err != nil {
			return nil, okf.Plain(string(content))
		}
		keys = map[string]string{}
		for pair := range slices.Chunk(front.Keys.Content, 2) {
			if key := pair[0].Value; key != "generated" && key != "verified" {
				keys[key] = okf.Canonical(pair[1])
			}
		}
		return keys, okf.Plain(string(content[front.Length:]))
	}
	aKeys, aBody := said(a)
	bKeys, bBody := said(b)
	return aBody == bBody && maps.Equal(aKeys, bKeys)
}

func emptied(file string) error {
	return fault.New(fault.Refused, "that would empty or delete %s, which an agent cannot do", file).
		WithHint("keep a text, or ask a person to run wikisync resolve %s", bundlepath.ShellWord(file))
}

// check refuses a new text that no person should be asked about.
func (s Settlement) check() error {
	file, local, remote := s.sides.Path, s.sides.Local, s.sides.Remote
	switch {
	case s.take != "":
		return nil
	case strings.TrimSpace(okf.Plain(string(s.content))) == "":
		return emptied(file)
	case !isShowable(s.content):
		return fault.New(fault.Usage, "the new content of %s is not UTF-8 text of up to %d MiB", file, pagecache.MaxPageSize>>20).WithHint("correct it, or take a side")
	}
	if err := settled.Check(file, s.content, local, remote); err != nil || !bundlepath.IsMarkdown(file) {
		return err
	}
	if isConcept := func(content []byte) bool { return pagecache.Parse(file, content).IsConcept() }; !isConcept(s.content) &&
		(local == nil || isConcept(local)) && (remote == nil || isConcept(remote)) {
		return fault.New(fault.Usage, "the new content of %s has no frontmatter with a single type, so it would stop being a concept", file).
			WithHint("text is the whole file, with its frontmatter; clashes replaces only what clashes")
	}
	known := slices.Concat(metaOf(local).Verified, metaOf(remote).Verified)
	for _, stamp := range metaOf(s.content).Verified {
		if !slices.Contains(known, stamp) {
			return fault.New(fault.Refused, "the new content of %s has an entry in verified that neither side has", file).
				WithHint("leave verified as one side has it; a person verifies a concept by confirming an update")
		}
	}
	return nil
}

func metaOf(content []byte) okf.Meta {
	if front, err := okf.ReadFront(content); err == nil {
		return front.Meta()
	}
	return okf.Meta{}
}

// Describe words the settlement for a person, by what it does to each side. quote marks the text of a file.
func (s Settlement) Describe(quote func(string) string) string {
	var text lines
	text.add("Settle the conflict in %q with remote %q.", s.sides.Path, s.sides.RemoteName)
	for _, side := range []syncer.Side{syncer.SideLocal, syncer.SideRemote} {
		switch old := s.side(side); {
		case side == s.take:
			text.add("The %s side (SHA-256 %s) stands.", side, digest.Of(old))
		case !isShowable(old) || !isShowable(s.content):
			text.add("The %s side (SHA-256 %s) is replaced.", side, digest.Of(old))
		default:
			text.add("The %s side (SHA-256 %s) changes like this:\n%s", side, digest.Of(old),
				quote(diff3.Unified(string(side), "settled", okf.Plain(string(old)), okf.Plain(string(s.content)))))
		}
	}
	return text.String()
}

// Resolve carries out a settlement, if the sides are still the same, and publishes it. An Approval passes
// the gate. It verifies nothing, since the person has seen what changes and not the whole page.
func (w *Wiki) Resolve(ctx context.Context, s Settlement, approval Approval) (Written, error) {
	file := s.sides.Path
	files, err := w.openFolder(ctx)
	if err != nil {
		return Written{}, err
	}
	defer files.Close()
	if gated, needed := newRulebook(files, func() ([]string, error) { return w.catalog.Links(ctx) }).checkSettlement(s); needed && !approval.Confirmed {
		return Written{}, needsConfirmation("settle", []Gated{gated})
	}
	// A side that stands keeps its author, so only the message tells who chose it.
	message := "resolve " + file + " as " + agentOf(w.credit(ctx, ""))
	if approval.Confirmed {
		message += ", confirmed by " + cmp.Or(oneLine(approval.User), oneLine(w.options.User), "unknown")
	}
	ctx = w.credit(ctx, message)
	resolution := syncer.Resolution{Path: file, From: s.sides.RemoteName, Take: s.take, IfLocal: digest.Of(s.sides.Local).String(), IfRemote: digest.Of(s.sides.Remote).String()}
	if s.take == "" {
		if s.content, err = s.stamped(agentOf(ctx)); err != nil {
			return Written{}, err
		}
		resolution.Content = s.content
	}
	err = w.bundle.Resolve(revision.AsAgent(ctx), resolution)
	if w.Invalidate(); err != nil {
		return Written{}, err
	}
	result := Written{ID: file, Hash: digest.Of(s.content).String(), Action: "resolved", Concepts: []string{}, Paths: []string{file}}
	result.Reason, result.Note = w.publish(ctx, result.Paths, result.Paths, message)
	result.Published = result.Reason == ""
	return result, nil
}

// stamped returns a new text as the agent's, which no earlier verification vouches for.
func (s Settlement) stamped(agent string) ([]byte, error) {
	file, content := s.sides.Path, s.content
	if !okf.MayBeConcept(file) {
		return content, nil
	}
	meta := metaOf(content)
	if page, err := okf.ParsePage(content); err == nil && (meta.Type != "" || len(meta.Verified) > 0 || meta.Generated != okf.Stamp{}) {
		x := writing{now: time.Now().UTC().Truncate(time.Millisecond), agent: agent}
		if err = page.SetKeys(x.stamps(page.Front(), s.sides.Local, true)...); err == nil {
			content, err = page.Bytes()
		}
		if err != nil {
			return nil, fault.New(fault.Usage, "cannot write %s: %w", file, err).WithHint("correct its frontmatter, or take a side")
		}
	}
	if trust := pagecache.Parse(file, content).Trust; trust == pagecache.HumanReviewed || trust == pagecache.MachineConfirmed {
		return nil, fault.New(fault.Refused, "the new content of %s would count as verified, though nobody has checked it", file).
			WithHint("give the whole text, without verified")
	}
	return content, nil
}

// checkSettlement says whether a person must confirm: as for an update of any of its four texts, and for whatever an update cannot write.
func (b *rulebook) checkSettlement(s Settlement) (Gated, bool) {
	file := s.sides.Path
	switch folded := strings.ToLower(file); {
	case isRules(file):
		return Gated{ID: file, Reason: "it holds rules"}, true
	case !okf.MayBeConcept(file):
		return Gated{ID: file, Reason: "it is not a page that an agent may update"}, true
	case bundlepath.Within(folded, "glossary"):
		return Gated{ID: idOf(file), Reason: "a channel's glossary is pinned for its agents"}, true
	}
	var types []string
	unreadable := false
	for _, content := range [][]byte{s.sides.Base, s.sides.Local, s.sides.Remote, s.content} {
		meta := metaOf(content)
		types, unreadable = append(append(types, meta.Type), meta.Types...), unreadable || !isShowable(content) || okf.CheckFront(content) != nil
		if page, err := okf.ParsePage(content); err == nil {
			types = append(types, page.Front().AllTypes()...)
		}
	}
	gated, needed := b.check(file, slices.DeleteFunc(types, func(name string) bool { return name == "" })...)
	if source, deciding := b.gateFor(bundlepath.Dir(file)); !needed && unreadable && len(deciding.gate) > 0 {
		gated.Reason, needed = fmt.Sprintf("%s gates some types, and that of one version cannot be read", source), true
	}
	return gated, needed
}
