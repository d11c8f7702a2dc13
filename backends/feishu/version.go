package feishu

import (
	"crypto/sha256"
	"fmt"
	"hash"
	"strconv"
	"strings"

	"github.com/wikisync/wikisync/backends/feishu/internal/feishuapi"
	"github.com/wikisync/wikisync/internal/base/digest"
	"github.com/wikisync/wikisync/internal/base/stream"
)

// revOf is the Rev of a file as listed: TOKEN@SECOND.
func revOf(token string, modified int64) string { return token + "@" + strconv.FormatInt(modified, 10) }

// outdatedRev is a Rev that no listing shows, for content that has been replaced.
func outdatedRev(token string) string { return revOf(token, 0) }

func parseRev(rev string) (token string, modified int64) {
	token, second, _ := strings.Cut(rev, "@")
	modified, _ = strconv.ParseInt(second, 10, 64)
	return token, modified
}

// version is a File.Version. Ledgers store it, so its two forms are fixed:
//
//	TOKEN:ID                   by Drive's own id, which uploads and histories give
//	TOKEN:SECOND:SIZE:SHA256   by content, since a download does not say its id
//
// The second names the first revision with that content, counting from the one
// that stood when SECOND ended. It is looked up only when it is needed.
type version struct {
	token string
	id    string

	from int64
	size int64
	hash digest.Hash
}

// measure is a stream.Sink that learns the size and hash of what passes through it.
type measure struct {
	to   stream.Sink // or nil
	size int64
	sum  hash.Hash
}

func newMeasure(to stream.Sink) *measure { return &measure{to: to, sum: sha256.New()} }

func (m *measure) Start() error {
	if *m = *newMeasure(m.to); m.to == nil {
		return nil
	}
	return m.to.Start()
}

func (m *measure) Write(p []byte) (int, error) {
	m.size += int64(len(p))
	if m.sum.Write(p); m.to == nil {
		return len(p), nil
	}
	return m.to.Write(p)
}

func (m *measure) hash() digest.Hash { return digest.Hash(m.sum.Sum(nil)) }

func (m *measure) version(token string, from int64) version {
	return version{token: token, from: from, size: m.size, hash: m.hash()}
}

// parseVersion returns the zero version for anything that is not one.
func parseVersion(text string) version {
	switch parts := strings.Split(text, ":"); len(parts) {
	case 2:
		return version{token: parts[0], id: parts[1]}
	case 4:
		v := version{token: parts[0]}
		if _, err := fmt.Sscan(parts[1]+" "+parts[2], &v.from, &v.size); err == nil && v.hash.UnmarshalText([]byte(parts[3])) == nil {
			return v
		}
	}
	return version{}
}

func (v version) String() string {
	if v.id != "" {
		return v.token + ":" + v.id
	}
	return fmt.Sprintf("%s:%d:%d:%s", v.token, v.from, v.size, v.hash)
}

// startsAt reports whether a history that goes back to r is long enough to hold v.
func (v version) startsAt(r feishuapi.Revision) bool {
	if v.id != "" {
		return r.IsContent() && r.ID() == v.id
	}
	return r.IsContent() && r.Second() <= v.from
}

// start returns the index of the last revision at which v starts, or -1.
func (v version) start(revisions []feishuapi.Revision) int {
	return feishuapi.LastIndex(revisions, v.startsAt)
}

// latest returns the index of the revision that holds the current bytes, or -1.
func latest(revisions []feishuapi.Revision) int {
	return feishuapi.LastIndex(revisions, feishuapi.Revision.IsContent)
}
