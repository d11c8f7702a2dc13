package object

import "github.com/go-git/go-git/v5/plumbing/filemode"

// Ref names an object and its type.
type Ref struct {
	Type Type
	ID   ID
}

// Introduced lists, once each, the commits and what each adds to its first
// parent. An object comes after everything that it refers to.
func Introduced(src Source, commits []Commit) ([]Ref, error) {
	var refs []Ref
	seen := map[ID]bool{}
	add := func(typ Type, id ID) {
		if !seen[id] {
			seen[id] = true
			refs = append(refs, Ref{typ, id})
		}
	}
	for _, commit := range commits {
		var before ID
		var err error
		if len(commit.Parents) > 0 {
			if before, err = TreeOf(src, commit.Parents[0]); err != nil {
				return nil, err
			}
		}
		err = Compare(src, before, commit.Tree, func(_ string, _, after Entry) error {
			switch after.Mode {
			case filemode.Dir:
				add(TreeType, after.ID)
			case filemode.Regular, filemode.Executable, filemode.Symlink:
				add(BlobType, after.ID)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		add(TreeType, commit.Tree)
		add(CommitType, commit.ID)
	}
	return refs, nil
}
