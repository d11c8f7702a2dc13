//go:build !unix

package notify

func ownerOnly() (restore func()) { return func() {} }

func isDead(dialErr error) bool { return dialErr != nil }
