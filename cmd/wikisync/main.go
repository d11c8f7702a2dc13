// Command wikisync keeps folders of Markdown knowledge in two-way sync with Git and Feishu Drive.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/wikisync/wikisync/internal/heap"
)

func main() {
	heap.Pace()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal kills at once, which is safe too.
	context.AfterFunc(ctx, stop)
	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	os.Exit(a.run(ctx, os.Args[1:]))
}
