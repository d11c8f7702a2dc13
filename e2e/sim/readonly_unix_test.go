//go:build unix

package sim

import (
	"os"

	"golang.org/x/sys/unix"
)

// refuseWrites makes every further write fail through the descriptors that are open on a file.
func refuseWrites(name string) {
	readOnly, err := os.Open(name)
	if err != nil {
		return
	}
	defer readOnly.Close()
	var want, got unix.Stat_t
	own := int(readOnly.Fd())
	must(unix.Fstat(own, &want))
	for fd := range own + 64 {
		if fd != own && unix.Fstat(fd, &got) == nil && got.Dev == want.Dev && got.Ino == want.Ino {
			must(unix.Dup2(own, fd))
		}
	}
}
