// Package ledger stores what a bundle last agreed with each remote, what a run
// was in the middle of, and the versions that were saved before being replaced.
// It serves package syncer; docs/formats.md describes what it writes.
package ledger

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strconv"
	"syscall"
	"time"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/store/archive"
	"github.com/wikisync/wikisync/internal/store/disk"
	"github.com/wikisync/wikisync/internal/store/rows"
	"github.com/wikisync/wikisync/internal/store/table"
)

const (
	formatVersion = 1
	damagedFile   = bundlepath.StateDir + "/ledger.damaged"
)

// Ledger is one open transaction. Changes are visible at once, durable after
// Commit, and dropped if the transaction ends without one.
type Ledger struct {
	// Scanned lets a scan skip reading a file whose stamp is unchanged.
	Scanned table.Table[rows.Scanned]
	// Swaps are local writes under way, and those whose displaced file is still kept; by slot.
	Swaps table.Table[rows.Swap]
	// Rescues are edits that were overwritten in a race and are not yet merged back.
	Rescues table.Table[[]rows.Rescue]
	// Repairs are the changed paths whose indexes have not yet been repaired.
	Repairs table.Table[rows.Repair]
	// Records tracks each deletion record, by its path.
	Records table.Table[rows.Record]
	// Graves holds what the records say about each path.
	Graves table.Table[rows.Grave]
	// Edits says who changed each file, and Moments how far back that is known.
	Edits   table.Table[rows.Edit]
	Moments table.Table[time.Time]
	// Losses are the files that have lately lost their text, or that the brake holds.
	Losses table.Table[rows.Loss]
	// Member has one row, under the empty key, while the folder is in a fleet. Outbox is what it has yet to store there;
	// an empty value removes its key. Carried has the hashes of the files that hold only a bridged remote's edit.
	Member  table.Table[rows.Member]
	Outbox  table.Table[[]byte]
	Carried table.Table[[]digest.Hash]

	runs  table.Table[Run]
	meta  table.Table[[]byte]
	store *table.Store
	files disk.Disk

	archives *archive.Store
	checked  *stamp
	isNew    bool
}

// Remote is the part of a Ledger that belongs to one remote.
type Remote struct {
	// Agreed is what the folder and the remote last had in common.
	Agreed table.Table[rows.Entry]
	// Open holds the remote's side of every path that is not settled. The
	// remote's side of any other path is its Agreed entry.
	Open table.Table[rows.Open]
	// Unseen is Open for the paths that the remote's filter hides.
	Unseen table.Table[rows.Open]
	// Bases is the content of Agreed, and Sides of Open, where it is kept.
	Bases, Sides table.Table[[]byte]
	// Pushes are uploads whose outcome has not been checked.
	Pushes table.Table[rows.Push]
	// Owed are the records whose deletions this replica must carry out on the remote;
	// true where it is the one that publishes the record there.
	Owed table.Table[bool]
	// Refusals are the changes that the remote turned down when they were last sent.
	Refusals table.Table[rows.Refusal]
	// Proposals are the changes that were pushed to a review branch, and that the main one lacks.
	Proposals table.Table[rows.Proposal]
	// Arrivals are the remote's edits that the folder has not taken in.
	Arrivals table.Table[rows.Edit]
	// Told are the messages to the remote's editors, for as long as the edit waits.
	Told table.Table[rows.Told]
	// Handed and Unfinished are what a fleet has been told of a bridged remote.
	Handed     table.Table[rows.Entry]
	Unfinished table.Table[rows.Unfinished]
	// Head has one row, under the empty key.
	Head table.Table[rows.Head]
}

// Use runs work on the bundle's ledger; the caller holds the bundle's lock. A
// ledger that turns out to be damaged, at any point, is set aside: Use calls
// damaged with the cause and runs work again on an empty one.
func Use(files disk.Disk, damaged func(error), work func(*Ledger) error) error {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	err := useOnce(files, work)
	if _, ok := errors.AsType[table.Damage](err); !ok {
		return err
	}
	damaged(err)
	if err := files.Root().Rename(bundlepath.LedgerFile, damagedFile); err != nil {
		return fmt.Errorf("set the damaged ledger aside: %w", err)
	}
	return useOnce(files, work)
}

func useOnce(files disk.Disk, work func(*Ledger) error) (err error) {
	defer table.Catch(&err)
	_, missing := files.Lstat(bundlepath.LedgerFile)
	var store *table.Store
	file, err := files.Root().OpenFile(bundlepath.LedgerFile, os.O_RDWR|os.O_CREATE, 0o666)
	if err == nil {
		defer file.Close()
		store, err = table.Open(file)
	}
	if _, system := errors.AsType[syscall.Errno](err); system || errors.Is(err, table.ErrBusy) {
		return fmt.Errorf("open the ledger: %w", err)
	} else if err != nil {
		return table.Damage{Cause: err}
	}
	defer store.Close()
	checked := openStamp(files.Root(), file)
	defer checked.file.Close()
	if !checked.holds() {
		store.CheckLengths()
	}
	defer checked.renew()
	if missing != nil {
		if err := files.Flush([]string{bundlepath.StateDir}); err != nil {
			return fmt.Errorf("create the ledger: %w", err)
		}
	}
	ledger := newLedger(store, files)
	ledger.checked = checked
	defer ledger.archives.Close()
	if err := ledger.checkVersion(); err != nil {
		return err
	}
	return work(ledger)
}

func newLedger(store *table.Store, files disk.Disk) *Ledger {
	return &Ledger{
		Scanned: table.New(store, "scanned", rows.ScannedCodec),
		Swaps:   table.New(store, "swaps", rows.SwapCodec),
		Rescues: table.New(store, "rescues", table.JSON[[]rows.Rescue]()),
		Repairs: table.New(store, "repairs", table.JSON[rows.Repair]()),
		Records: table.New(store, "records", table.JSON[rows.Record]()),
		Graves:  table.New(store, "graves", table.JSON[rows.Grave]()),
		Edits:   table.New(store, "edits", rows.EditCodec),
		Moments: table.New(store, "moments", table.JSON[time.Time]()),
		runs:    table.New(store, runsTable, table.JSON[Run]()),
		Losses:  table.New(store, "losses", table.JSON[rows.Loss]()),
		Member:  table.New(store, "member", table.JSON[rows.Member]()),
		Outbox:  table.New(store, "outbox", table.Bytes()),
		Carried: table.New(store, "carried", table.JSON[[]digest.Hash]()),
		meta:    table.New(store, "meta", table.Bytes()),
		store:   store, files: files,

		archives: archive.New(files, table.New(store, "chains", table.JSON[archive.Chain]())),
	}
}

func (l *Ledger) checkVersion() error {
	text, ok := l.meta.Get("version")
	if l.isNew = !ok; l.isNew {
		l.meta.Put("version", []byte(strconv.Itoa(formatVersion)))
		return nil
	}
	if version, err := strconv.Atoi(string(text)); err != nil || version > formatVersion {
		return fault.New(fault.NewerFormat, "the ledger has format %s, and this wikisync reads up to %d", text, formatVersion).
			WithHint("upgrade wikisync")
	}
	return nil
}

// IsNew reports whether the ledger was empty when it was opened, as it is after the last one was lost.
func (l *Ledger) IsNew() bool { return l.isNew }

// Remote returns the tables of the remote with that id.
func (l *Ledger) Remote(id string) Remote {
	prefix := remotePrefix(id)
	return Remote{
		Agreed:    table.New(l.store, prefix+"agreed", rows.EntryCodec),
		Open:      table.New(l.store, prefix+"open", rows.OpenCodec),
		Unseen:    table.New(l.store, prefix+"unseen", rows.OpenCodec),
		Bases:     table.New(l.store, prefix+"bases", table.Bytes()),
		Sides:     table.New(l.store, prefix+"sides", table.Bytes()),
		Pushes:    table.New(l.store, prefix+"pushes", rows.PushCodec),
		Owed:      table.New(l.store, prefix+"owed", table.JSON[bool]()),
		Refusals:  table.New(l.store, prefix+"refusals", table.JSON[rows.Refusal]()),
		Proposals: table.New(l.store, prefix+"proposals", table.JSON[rows.Proposal]()),
		Arrivals:  table.New(l.store, prefix+"arrivals", rows.EditCodec),
		Told:      table.New(l.store, prefix+"told", table.JSON[rows.Told]()),
		Head:      table.New(l.store, prefix+"head", table.JSON[rows.Head]()),

		Handed:     table.New(l.store, prefix+"handed", rows.EntryCodec),
		Unfinished: table.New(l.store, prefix+"unfinished", table.JSON[rows.Unfinished]()),
	}
}

// Forget drops everything about the remote with that id.
func (l *Ledger) Forget(id string) { l.store.Drop(remotePrefix(id)) }

func remotePrefix(id string) string { return "remote/" + id + "/" }

// Commit makes the changes so far durable. With none it writes nothing.
func (l *Ledger) Commit() error {
	if l.store.Dirty() {
		l.checked.void() // should a damaged length end the program here, the next run checks
	}
	if err := l.store.Commit(); err != nil {
		return fmt.Errorf("write the ledger: %w", err)
	}
	return nil
}

// Uncommitted is about the bytes of memory that Commit would free.
func (l *Ledger) Uncommitted() int { return l.store.Uncommitted() }

// Generation differs whenever a Commit, by any process, has written something.
func (l *Ledger) Generation() int { return l.store.Generation() }
