//go:build unix

package wire

import (
	"os/exec"
	"syscall"
)

// detach leaves cmd no terminal to prompt on, and makes its children end with it.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// Git removes its lock files on this signal; WaitDelay deals with whatever ignores it.
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
}
