// Package livegit tests against a real Gitea and OpenSSH, which it starts on
// loopback. Its tests have the build tag live: run them with make live-git.
package livegit
