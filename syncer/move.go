package syncer

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/format/deletion"
	"github.com/wikisync/wikisync/syncer/internal/index"
	"github.com/wikisync/wikisync/syncer/internal/relocate"
	"github.com/wikisync/wikisync/syncer/internal/wording"
)

// MoveRequest picks what moves.
type MoveRequest struct {
	// From is a file, a folder or a concept's ID. To is its new path, or a folder that
	// it moves into: one that exists or, for a file, any that ends in "/".
	From, To string
	// NoLinks changes no page. Derived indexes follow all the same.
	NoLinks bool
	// Held, in place of the above, asks the remotes and confirms the moves that are held as missing.
	Held bool
	// DryRun changes nothing.
	DryRun bool
	// Allow, when set, sees what From and To amount to, with the bundle locked. Its error stops the move.
	Allow func(MoveResult) error
	// ConfirmedBy names a person who has agreed to the move. The record keeps it.
	ConfirmedBy string
}

// Move is one file's old and new path.
type Move struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// MoveResult says what a move did, or in a dry run would do.
type MoveResult struct {
	// Plan is the id for Undo. A dry run has none.
	Plan  string `json:"plan,omitempty"`
	Moves []Move `json:"moves"`
	// Relinked lists, by their new paths, the pages whose links change.
	Relinked []string `json:"relinked"`
	// Paths lists every file that was written or removed, for the run that publishes them.
	Paths []string `json:"paths"`
	Notes []string `json:"notes,omitempty"`
	// Revealed holds, by its old path, each file that a filter hid and no longer does, with the remotes that get it.
	Revealed map[string][]string `json:"revealed,omitempty"`
}

// Move moves a file or a folder, and rewrites the links to and from it. It never replaces a file. It asks
// no remote, and the folder need not be bound; the next run publishes the move, and finishes one that was cut short.
func (b *Bundle) Move(ctx context.Context, request MoveRequest) (result MoveResult, err error) {
	need, how, work := anyFolder, offline, (*run).move
	if request.Held {
		need, how, work = boundFolder, online, (*run).confirmMoves
	}
	err = b.use(ctx, need, how, func(r *run) (err error) {
		result, err = work(r, request)
		result.Paths, result.Notes = bundlepath.Sorted(append(r.changes.Paths(), result.Paths...)), r.notes
		if request.DryRun {
			return err
		}
		return r.finish("mv", err)
	})
	return result, err
}

func resultOf(moves []deletion.Move) MoveResult {
	result := MoveResult{Moves: []Move{}, Relinked: []string{}}
	for _, move := range moves {
		result.Moves = append(result.Moves, Move(move))
	}
	return result
}

func (r *run) move(request MoveRequest) (result MoveResult, err error) {
	ends, err := checkPaths(strings.TrimRight(request.From, "/"), strings.TrimRight(request.To, "/"))
	if err == nil {
		err = r.prepareMove(request.DryRun)
	}
	if err != nil {
		return result, err
	}
	how := deletion.Relinked
	if request.NoLinks {
		how = deletion.Renamed
	}
	work, err := r.mover().Plan(ends[0], ends[1], strings.HasSuffix(request.To, "/"), how)
	if err == nil {
		err = r.brake.CheckMove(work.Moves, r.settings.Bundle().Brake)
	}
	if err != nil {
		return result, err
	}
	result = resultOf(work.Moves)
	result.Relinked, result.Revealed = work.Relinked, r.mover().Revealed(work.Moves)
	if request.Allow != nil {
		err = request.Allow(result)
	}
	if err != nil || request.DryRun {
		r.noteAll(work.Notes)
		return result, err
	}
	result.Plan, err = r.makeMove(work, request.ConfirmedBy)
	return result, err
}

func (r *run) noteAll(notes []string) { r.notes.Add(wording.FirstNotes(notes)...) }

// prepareMove scans the whole folder, since any page may link to one that moves.
func (r *run) prepareMove(dry bool) error {
	if paused, err := r.prepare(Request{DryRun: true, Offline: true}); paused || err != nil {
		return cmp.Or(err, r.haltedError())
	}
	if r.tombstones.ReadNew(); dry {
		return nil
	}
	return r.finishMoves()
}

// makeMove makes a planned move, and repairs the indexes above it.
func (r *run) makeMove(work *relocate.Work, confirmedBy string) (id string, err error) {
	id, stuck, err := r.mover().Make(work, confirmedBy)
	if err != nil || stuck == nil && work.RenamesInPlace() {
		return id, err
	}
	scope := r.scopeOfEdit(slices.Concat(work.Paths()))
	return id, cmp.Or(r.repairOffline(Request{Scoped: true, Offline: true, Paths: scope}, index.AboveEdits), stuck)
}

func (r *run) mover() *relocate.Mover {
	return relocate.NewMover(r.ctx, r.installer, r.indexer, &r.notes)
}

// finishMoves finishes the moves, and the rollback, that were cut short. Until then their records must not be acted on.
func (r *run) finishMoves() error {
	if err := r.finishRollback(); err != nil {
		return err
	}
	ids := r.tombstones.Unfinished()
	if len(ids) == 0 {
		return nil
	}
	if paused, err := r.openUnlessPaused(); paused || err != nil {
		return err
	}
	if err := r.tree.Scan(r.ctx, nil); err != nil {
		return err
	}
	return r.mover().Resume(ids)
}

// confirmMoves writes the record of the held moves. A pass carries it out, as it does an observed move's.
func (r *run) confirmMoves(request MoveRequest) (result MoveResult, err error) {
	survey, err := r.surveyHolds()
	if err != nil {
		return result, err
	}
	moves, old, err := survey.HeldMoves()
	if result = resultOf(moves); err != nil || request.DryRun {
		return result, err
	}
	paths := slices.Concat(relocate.Job{Moves: moves}.Paths())
	id, writes, err := survey.RecordMoves(moves, old, index.Above(paths))
	if err != nil {
		return result, err
	}
	result.Plan, result.Paths = id, paths
	return result, r.installer.All(writes...)
}
