package memremote

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/wikisync/wikisync/backends"
	"github.com/wikisync/wikisync/internal/base/bundlepath"
)

// connection hides its means to delete from other packages.
type connection interface {
	backends.Backend
	publish(ctx context.Context, batch backends.Batch, removals []backends.File) (backends.Receipt, error)
}

type deleter struct{ conn connection }

func (d deleter) Delete(ctx context.Context, batch backends.Batch, removals []backends.File) (backends.Receipt, error) {
	return d.conn.publish(ctx, batch, removals)
}

// editor changes one file at a time.
type editor interface {
	put(ctx context.Context, put backends.Put, content string) (backends.File, error)
	remove(ctx context.Context, file backends.File) error
}

// edit carries out a batch and returns the Results known, beside an error too.
func edit(ctx context.Context, e editor, offered offers, puts []backends.Put, removals []backends.File) ([]backends.Result, error) {
	var results []backends.Result
	for _, put := range puts {
		result := backends.Result{}
		var content []byte
		if content, result.Err = offered.load(put); result.Err == nil {
			if result.File, result.Err = e.put(ctx, put, string(content)); endsBatch(result.Err) {
				return results, result.Err
			}
		}
		result.File.Path = put.Path
		results = append(results, result)
	}
	landed := !slices.ContainsFunc(results, func(r backends.Result) bool { return r.Err != nil })
	for _, file := range removals {
		err := backends.ErrStale
		if landed {
			if err = e.remove(ctx, file); endsBatch(err) {
				return results, err
			}
		}
		results = append(results, backends.Result{File: backends.File{Path: file.Path}, Err: err})
	}
	return results, nil
}

func endsBatch(err error) bool {
	onePath := errors.Is(err, backends.ErrStale) || errors.As(err, new(*backends.Problem))
	return err != nil && (!onePath || errors.As(err, new(lostReply)))
}

// reading is the answer to a Read.
type reading struct {
	content string
	file    backends.File
}

func read(ctx context.Context, l link, path string, limit int64, find func() (reading, error)) ([]byte, backends.File, error) {
	var found reading
	err := l.step(ctx, OpRead, path, func() (err error) {
		found, err = find()
		return err
	})
	announced := len(found.content)
	if errors.Is(err, ErrCut) && found.file.Path != "" {
		found.content, err = found.content[:announced/2], nil
	}
	if err != nil {
		return nil, backends.File{}, err
	}
	if len(found.content) != announced {
		return nil, backends.File{}, problem(path, backends.Unreadable, "the download was cut short")
	}
	if int64(len(found.content)) > limit {
		return nil, backends.File{}, problem(path, backends.TooLarge, fmt.Sprintf("the file is over %d bytes", limit))
	}
	return []byte(found.content), found.file, nil
}

func problem(path string, kind backends.ProblemKind, message string) *backends.Problem {
	return &backends.Problem{Path: path, Kind: kind, Message: message}
}

// clashes reports whether one path needs a folder where the other is a file.
func clashes(a, b string) bool { return a != b && (bundlepath.Within(a, b) || bundlepath.Within(b, a)) }

// checkPlace says why a new file cannot stand at path among files.
func checkPlace[T any](files map[string]T, path string) error {
	if err := bundlepath.Check(path); err != nil {
		return problem(path, backends.BadName, err.Error())
	}
	for other := range files {
		if clashes(path, other) {
			return problem(path, backends.BadName, "a file and a folder would have the same name")
		}
	}
	return nil
}
