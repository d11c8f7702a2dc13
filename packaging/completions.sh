#!/bin/sh
# Writes the program's shell completions where each shell looks under a share folder.
set -eu
program=$1 share=$2

write() {
	mkdir -p "$share/$(dirname "$2")"
	"$program" completion "$1" >"$share/$2"
}
write bash bash-completion/completions/wikisync
write zsh zsh/site-functions/_wikisync
write fish fish/vendor_completions.d/wikisync.fish
