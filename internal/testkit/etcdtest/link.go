//go:build unix

package etcdtest

import (
	"net"
	"strings"
	"sync"

	"github.com/wikisync/wikisync/internal/testkit"
)

// Link is one client's way to every member, which a test can cut.
type Link struct {
	URLs []string

	mu      sync.Mutex
	changed *sync.Cond
	silent  bool
	refuses bool
	open    map[net.Conn]bool
}

// Link opens a proxy for each member.
func (c *Cluster) Link() *Link {
	l := &Link{open: map[net.Conn]bool{}}
	l.changed = sync.NewCond(&l.mu)
	for _, m := range c.Members {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		testkit.Must(c.t, err)
		scheme, target, _ := strings.Cut(m.URL, "://")
		l.URLs = append(l.URLs, scheme+"://"+listener.Addr().String())
		c.t.Cleanup(func() { _ = listener.Close(); l.Refuse() })
		go l.serve(listener, target)
	}
	return l
}

func (l *Link) serve(listener net.Listener, target string) {
	for {
		near, err := listener.Accept()
		if err != nil {
			return
		}
		far, err := net.Dial("tcp", target)
		if err != nil {
			_ = near.Close()
			continue
		}
		l.mu.Lock()
		if l.open[near] = true; l.refuses {
			_ = near.Close()
		}
		l.mu.Unlock()
		go l.carry(near, far)
		go l.carry(far, near)
	}
}

func (l *Link) carry(from, to net.Conn) {
	for buffer := make([]byte, 16<<10); ; {
		n, err := from.Read(buffer)
		l.mu.Lock()
		for l.silent {
			l.changed.Wait()
		}
		if err != nil {
			delete(l.open, from)
		}
		l.mu.Unlock()
		if _, _ = to.Write(buffer[:n]); err != nil {
			_ = to.Close()
			return
		}
	}
}

func (l *Link) set(silent, refuses bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.silent, l.refuses = silent, refuses
	l.changed.Broadcast()
	for conn := range l.open {
		if refuses {
			_ = conn.Close()
		}
	}
}

// Silence holds back all that is sent. It arrives, late, at Mend.
func (l *Link) Silence() { l.set(true, false) }

// Refuse closes every connection until Mend.
func (l *Link) Refuse() { l.set(false, true) }

// Mend undoes Silence and Refuse.
func (l *Link) Mend() { l.set(false, false) }
