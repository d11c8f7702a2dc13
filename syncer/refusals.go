package syncer

import (
	"github.com/wikisync/wikisync/internal/digest"
	"github.com/wikisync/wikisync/internal/rows"
)

// Only a push shows that a remote refuses a change, so the ledger keeps the answer for status.

func (p *pass) rememberRefusals() {
	refusals := p.link.tables.Refusals
	for _, path := range refusals.Keys() {
		if p.link.attention[path].Kind != KindRejected {
			refusals.Delete(path)
		}
	}
	for path, item := range p.link.attention {
		if item.Kind == KindRejected {
			refusals.Put(path, rows.Refusal{Hash: p.hashAt(path), Message: item.Message, Hint: item.Hint})
		}
	}
}

// recallRefusals names the refused changes that are still waiting as they were.
func (p *pass) recallRefusals() {
	for _, path := range p.link.tables.Refusals.Keys() {
		refusal, _ := p.link.tables.Refusals.Get(path)
		change := Change{Path: path, Remote: p.link.Name}
		if waiting := p.link.pending[change] != "" || path == "" && p.link.unpublished; waiting && p.hashAt(path) == refusal.Hash {
			p.attend(path, KindRejected, refusal.Message, refusal.Hint)
		}
	}
}

func (p *pass) hashAt(path string) digest.Hash {
	if path == "" {
		return digest.Hash{}
	}
	return p.look(path).Hash
}
