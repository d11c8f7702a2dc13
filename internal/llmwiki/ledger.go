package llmwiki

import (
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/wikisync/wikisync/internal/names"
	"github.com/wikisync/wikisync/syncer"
)

const ledgerFile = ".wiki-cloud.json"

// Ledger is what llm-wiki noted of a Feishu bundle's files when it last synced them.
type Ledger struct {
	dir   string
	files map[string]record // by normalized path
}

type record struct {
	Token    string  `json:"fileToken"`
	Modified int64   `json:"remoteModified"`
	MtimeMs  float64 `json:"localMtimeMs"`
	Size     int64   `json:"localSize"`

	spelling string
}

// Ledger reads the bundle's ledger. One that is missing, or is about another
// Drive folder, is empty.
func (b Bundle) Ledger() (Ledger, error) {
	var stored struct {
		FolderToken string            `json:"folderToken"`
		Files       map[string]record `json:"files"`
	}
	ledger := Ledger{dir: b.Dir, files: map[string]record{}}
	err := readJSON(filepath.Join(b.Dir, ledgerFile), &stored)
	if err != nil || stored.FolderToken != b.FolderToken {
		return ledger, err
	}
	for path, noted := range stored.Files {
		noted.spelling = path
		ledger.files[names.Normal(path)] = noted
	}
	return ledger, nil
}

// Unchanged is the verdict that syncer.Bundle.Inherit asks for. The ledger has
// no hashes and misses some edits, so it is believed only where it tells the
// sides apart: two that look unchanged are left to be compared by content.
func (l Ledger) Unchanged(path, rev string) syncer.Side {
	noted, ok := l.files[path]
	// Logs merge without an ancestor, and llm-wiki notes some as sent that never were.
	if !ok || names.IsLog(path) {
		return ""
	}
	local := l.looksAsNoted(noted)
	remote := rev == fmt.Sprintf("%s@%d", noted.Token, noted.Modified)
	switch {
	case local == remote:
		return ""
	case local:
		return syncer.SideLocal
	}
	return syncer.SideRemote
}

func (l Ledger) looksAsNoted(noted record) bool {
	info, err := os.Stat(filepath.Join(l.dir, filepath.FromSlash(noted.spelling)))
	// The time is noted in milliseconds, sometimes rounded.
	return err == nil && info.Size() == noted.Size && math.Abs(float64(info.ModTime().UnixMicro())/1000-noted.MtimeMs) < 1
}
