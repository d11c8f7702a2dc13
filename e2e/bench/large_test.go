//go:build unix

package bench

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/wikisync/wikisync/internal/testkit/clitest"
	"github.com/wikisync/wikisync/internal/testkit/drivetest"
	"github.com/wikisync/wikisync/syncer"
)

// largeFile is the copies of a bundle that holds one attachment.
type largeFile struct {
	b    *testing.B
	user *clitest.User
	size int64
}

func (l largeFile) path(copy string) string { return filepath.Join(l.user.Home, copy, "film.bin") }

func (l largeFile) write(copy string, edition byte) {
	check(l.b, os.MkdirAll(filepath.Dir(l.path(copy)), 0o777))
	file, err := os.Create(l.path(copy))
	check(l.b, err)
	_, err = io.CopyN(file, rand.NewChaCha8([32]byte{edition}), l.size)
	check(l.b, err)
	check(l.b, file.Close())
}

// job measures a script in which $0 is the program, and then compares two files.
func (l largeFile) job(name, script, got, want string) {
	const target = 100
	took := measure(l.b, l.user, "sh", "-ec", script, clitest.Binary())
	megabytes := float64(took.Memory) / 1e6
	fmt.Printf("  %-22s %7.0f ms %5.0f MB, %s\n", name, took.Time.Seconds()*1000, megabytes, verdict(megabytes, target))
	if got != "" {
		measure(l.b, l.user, "cmp", l.path(got), l.path(want))
	}
}

func (l largeFile) newestSaved(copy string) string {
	output, err := l.user.Command("history", "-b", copy, "--json").Output()
	check(l.b, err)
	var past syncer.History
	check(l.b, json.Unmarshal(output, &past))
	return past.Versions[0].ID
}

// measureLargeFile takes an attachment through every job, on Git, on Drive and across a bridge.
func measureLargeFile(b *testing.B, mebibytes int) {
	for _, kind := range []string{"Git", "Drive", "bridge"} {
		b.Run(fmt.Sprintf("%d MiB by job/%s", mebibytes, kind), func(b *testing.B) {
			server := drivetest.New(b, drivetest.Options{SkipSeconds: true})
			_, git := gitRemote(b, "http")
			l := largeFile{b, clitest.NewUser(b, server.Env()...), int64(mebibytes)<<20 - 1000}
			fmt.Printf("\n%d MiB of attachment, %s\n", mebibytes, kind)
			l.write("a", 1)
			l.write("first", 1)
			switch kind {
			case "Git":
				l.everyJob(git)
			case "Drive":
				l.everyJob(server.Remote())
			default:
				l.bridge(git, server.Remote())
			}
		})
	}
}

func (l largeFile) everyJob(url string) {
	l.job(firstPush, "$0 sync a --remote "+url, "", "")
	l.job(firstPull, "$0 sync b --remote "+url, "b", "a")
	l.write("a", 2)
	l.job(onePush, "$0 sync a", "", "")
	l.job(onePull, "$0 sync b", "b", "a")
	saved := l.newestSaved("b")
	l.job("show", "mkdir shown; $0 show -b b film.bin --version "+saved+" > shown/film.bin", "shown", "first")
	l.job("restore", "$0 restore -b b film.bin --version "+saved, "b", "first")
	l.write("a", 3)
	l.job(onePush, "$0 sync a", "", "")
	l.job("conflict", "$0 sync b --json | grep -q '\"conflict\"'", "b", "first")
	l.job("resolve", "$0 resolve -b b film.bin --take remote", "b", "a")
}

func (l largeFile) bridge(git, drive string) {
	measure(l.b, l.user, "sh", "-ec", "$0 sync a --remote $1; $0 sync hub --remote $1; $0 remote add -b hub drive $2", clitest.Binary(), git, drive)
	l.job("first sync", "$0 sync hub; $0 sync b --remote "+drive, "b", "a")
	l.write("a", 2)
	l.job("from Git to Drive", "$0 sync a; $0 sync hub; $0 sync b", "b", "a")
	l.write("b", 3)
	l.job("from Drive to Git", "$0 sync b; $0 sync hub; $0 sync a", "a", "b")
}
