package gitattr

import (
	"errors"
	"io"
)

// Endings is a working copy's choice of line ends.
type Endings struct {
	// Auto: files without a text attribute are converted if they look like text.
	Auto bool
	// CRLF is what a text file gets on checkout, unless its eol attribute says otherwise.
	CRLF bool
	// Safe is core.safecrlf=true.
	Safe bool
}

// ErrIrreversible means that a checkout would not give a file its line ends back, which Safe forbids.
var ErrIrreversible = errors.New("git would change its line ends for good, which core.safecrlf forbids")

const cr, lf, crlf = "\r", "\n", "\r\n"

// treatment says whether a file is converted at all, whether only if it looks
// like text, and to what.
func (e Endings) treatment(s Set) (convert, guess, toCRLF bool) {
	hasEOL := s.eol == "lf" || s.eol == "crlf"
	toCRLF = s.eol == "crlf" || !hasEOL && e.CRLF && s.text != "input"
	switch {
	case s.text == unset:
		return false, false, false
	case s.text == "auto":
		return true, true, toCRLF
	case s.text == set || s.text == "input" || hasEOL:
		return true, false, toCRLF
	}
	return e.Auto, true, toCRLF
}

// Smudge returns a blob as git would check it out.
func (e Endings) Smudge(s Set, blob []byte) []byte {
	if adds, _ := e.AddsCR(s, Bytes(blob)); adds {
		return withEnds(blob, crlf)
	}
	return blob
}

// Clean returns a file as git would commit it. previous gives the blob that it replaces.
func (e Endings) Clean(s Set, file []byte, previous func() ([]byte, error)) ([]byte, error) {
	drops, err := e.DropsCR(s, Bytes(file), func(w io.Writer) error {
		old, err := previous()
		_, _ = w.Write(old) // it only counts
		return err
	})
	if drops {
		return withEnds(file, lf), err
	}
	return file, err
}

// AddsCR reports whether a checkout gives a blob's lines CRLF.
func (e Endings) AddsCR(s Set, blob Content) (bool, error) {
	convert, guess, toCRLF := e.treatment(s)
	if !convert || !toCRLF || !guess {
		return convert && toCRLF, nil
	}
	c, err := blob.count()
	return c.crlf == 0 && !c.isBinary(), err
}

// DropsCR reports whether a commit gives a file's lines LF. previous is the blob that
// it replaces: a guess never converts a file that is stored with CRLF already.
func (e Endings) DropsCR(s Set, file, previous Content) (bool, error) {
	convert, guess, _ := e.treatment(s)
	if !convert {
		return false, nil
	}
	c, err := file.count()
	drops := c.crlf > 0 && (!guess || !c.isBinary())
	if drops && guess && err == nil {
		var old counts
		old, err = previous.count()
		drops = old.crlf == 0 || old.isBinary()
	}
	if err != nil || !e.Safe {
		return drops, err
	}
	if drops {
		file = file.WithLF()
	}
	adds, err := e.AddsCR(s, file)
	if err != nil {
		return false, err
	} else if adds {
		file = file.WithCRLF()
	}
	back, err := file.count()
	if err == nil && back.crlf != c.crlf {
		err = ErrIrreversible
	}
	return drops, err
}
