package wording

import (
	"fmt"
	"strings"

	"github.com/wikisync/wikisync/internal/base/bundlepath"
	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/loss"
	"github.com/wikisync/wikisync/syncer/internal/decide"
)

// lossOf returns the facts that describeBrake words.
func lossOf(held decide.Braked) loss.Loss {
	return loss.Loss{Here: held.Here, There: held.There}.WithEscaped(held.Escaped, held.Since)
}

// describeBrake has the same words for each file that lost its text on the same side, so that they can be said once.
func describeBrake(held loss.Loss) (message, hint string) {
	where, meant := "here, and are not published", "local"
	if held.Here && held.There {
		where, meant = "on both sides", "local|remote"
	} else if held.There {
		where, meant = "on the remote, and are not pulled", "remote"
	}
	message = "the brake is on: many files have lost most of their text " + where
	hint = "wikisync restore --held brings the text back; if the loss was meant, wikisync resolve --held --take " + meant
	if held.Escaped == 0 {
		return message, hint
	}
	named, rollback := held.Named(), []string{"wikisync rollback"}
	message += fmt.Sprintf("; %d got out before it tripped: %s", held.Escaped, strings.Join(named, ", "))
	if more := held.Escaped - len(named); more > 0 {
		message += fmt.Sprintf(" and %d more", more)
	}
	for _, path := range held.RollbackPaths() {
		rollback = append(rollback, bundlepath.ShellWord(path))
	}
	rollback = append(rollback, "--to", held.Before.Format("2006-01-02T15:04:05.000Z"), "--plan plan.json")
	return message, hint + "; for those that got out, in the bundle's top folder, " + strings.Join(rollback, " ")
}

// CannotStoreEmpty refuses to publish an empty file to a remote that has no such thing.
func CannotStoreEmpty(remote, path string) error {
	return fault.New(fault.Refused, "remote %s cannot store an empty file", remote).
		WithHint("bring the text back with wikisync restore %s; to be rid of the file, then use wikisync delete", bundlepath.ShellWord(path))
}
