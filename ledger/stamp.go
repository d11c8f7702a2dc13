package ledger

import (
	"fmt"
	"os"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
)

// stampFile holds the size and time of the ledger as a run last left it. Checking
// every length in the file costs more than a run, so it is done only when they
// differ: after a crash, a copy, or a write by something else.
const stampFile = bundlepath.StateDir + "/ledger.checked"

// stamp is stampFile, kept open. Any use of it may fail or be cut short, which only costs the next run a check.
type stamp struct {
	file, ledger *os.File
	text         string
}

func openStamp(root *os.Root, ledger *os.File) *stamp {
	file, _ := root.OpenFile(stampFile, os.O_RDWR|os.O_CREATE, 0o666) // a nil file fails every call
	var text [64]byte
	n, _ := file.Read(text[:])
	return &stamp{file, ledger, string(text[:n])}
}

func (s *stamp) current() string {
	info, err := s.ledger.Stat()
	if err != nil {
		return "none"
	}
	return fmt.Sprintln(info.Size(), info.ModTime().UnixNano())
}

func (s *stamp) holds() bool { return s.text == s.current() }

func (s *stamp) write(text string) {
	if text == s.text {
		return
	}
	if _, _ = s.file.WriteAt([]byte(text), 0); len(text) < len(s.text) {
		_ = s.file.Truncate(int64(len(text)))
	}
	s.text = text
}

// void makes the stamp match no ledger.
func (s *stamp) void() {
	if s.text != "" {
		s.write("-" + s.text[1:])
	}
}

func (s *stamp) renew() { s.write(s.current()) }
