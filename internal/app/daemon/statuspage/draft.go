package statuspage

import (
	"net/http"

	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/format/okf"
	"github.com/wikisync/wikisync/syncer"
)

// draft is a typed result, and the sides that the person saw while typing it.
type draft struct {
	Text   string `json:"text"`
	Local  string `json:"local"`
	Remote string `json:"remote"`
}

// carry merges into a draft what each side has changed since. Where that clashes with what was typed, the text has both.
func (old draft) carry(now syncer.Difference) (text string, clashed bool) {
	text = old.Text
	for _, side := range [][2]string{{old.Local, string(now.Local)}, {old.Remote, string(now.Remote)}} {
		three := now
		three.Base, three.Local, three.Remote = []byte(side[0]), []byte(text), []byte(okf.Plain(side[1]))
		if merged, ok := three.Merged(); ok {
			text = string(merged)
			continue
		}
		typed, theirs := three.Narrowed()
		text, clashed = withBoth(compare(now.Path, nil, typed, theirs)), true
	}
	return text, clashed
}

// serveCarry changes nothing. It replies with the conflict as it is now, and the draft brought up to it.
func serveCarry(w http.ResponseWriter, r *http.Request, b Bundle) error {
	var old draft
	if err := decode(w, r, &old); err != nil {
		return err
	}
	if obstacle([]byte(old.Text), []byte(old.Local), []byte(old.Remote)) != "" {
		return fault.New(fault.Usage, "the text is too long to merge here, or is not plain text").WithHint("copy it to a file, and use wikisync resolve --with FILE")
	}
	d, err := readDispute(r, b)
	if err != nil {
		return err
	}
	item, _ := listedDispute(r, b)
	carried := struct {
		shownDispute
		Text    string `json:"text"`
		Clashed bool   `json:"clashed"`
	}{shownDispute: show(*d, item)}
	if carried.Obstacle == "" {
		carried.Text, carried.Clashed = old.carry(*d)
	}
	return reply(w, carried)
}
