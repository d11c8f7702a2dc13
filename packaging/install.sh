#!/bin/sh
# Installs a built program under a prefix, with its shell completions.
set -eu
program=$1 prefix=$2
# Make hands over PREFIX=~/.local with the tilde unexpanded.
case $prefix in \~ | \~/*) prefix=$HOME${prefix#?} ;; esac

umask 022
mkdir -p "$prefix/bin"
install -m 755 "$program" "$prefix/bin/wikisync"
"$(dirname "$0")/completions.sh" "$program" "$prefix/share"
echo "Installed $prefix/bin/wikisync"
