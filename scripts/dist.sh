#!/usr/bin/env bash
# Writes dist/: an archive for each OS/ARCH, a Debian package for each Linux one, and checksums.
set -euo pipefail
cd "$(dirname "$0")/.."
umask 022

die() { echo "dist: $*" >&2 && exit 1; }

[ $# -ge 2 ] || die 'usage: scripts/dist.sh VERSION OS/ARCH...'
version=$1
shift
[[ $version =~ ^[0-9A-Za-z][0-9A-Za-z.+~-]*$ ]] || die "'$version' cannot be part of a file name; set VERSION to one such as 1.2.3"
for platform; do
	[[ $platform =~ ^(linux|darwin)/(amd64|arm64)$ ]] || die "'$platform' is not linux or darwin on amd64 or arm64; set PLATFORMS to some such as linux/amd64"
	[[ $platform == darwin/* ]] || command -v dpkg-deb >/dev/null || die 'the Debian package needs dpkg-deb; install dpkg'
done
tar=$(command -v gtar || command -v tar)
[[ $("$tar" --version) == *GNU* ]] || die 'the archives need GNU tar; install it as tar or gtar'

# One commit gives the same bytes, whenever it is built.
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}
export SOURCE_DATE_EPOCH CGO_ENABLED=0 LC_ALL=C
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/dist"

build() { go build -trimpath -ldflags "-s -w -X main.release=$version" -o "$1" ./cmd/wikisync; }

GOOS='' GOARCH='' build "$work/native"
packaging/completions.sh "$work/native" "$work/share"

for platform; do
	os=${platform%/*} arch=${platform#*/}
	name=wikisync_${version}_${os}_$arch
	tree=$work/$name
	mkdir -p "$tree"
	GOOS=$os GOARCH=$arch build "$tree/wikisync"
	GOOS=$os GOARCH=$arch packaging/notices.sh >"$tree/THIRD_PARTY_LICENSES"
	cp -R LICENSE README*.md docs "$work/share" "$tree"
	if [ "$os" = linux ]; then
		cp packaging/wikisync.service packaging/config.toml "$tree"
	fi
	chmod -R u=rwX,go=rX "$tree"
	(cd "$tree" && "$tar" --sort=name --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" -cf - -- *) |
		gzip -n >"$work/dist/$name.tar.gz"
	if [ "$os" = linux ]; then
		packaging/debian/build.sh "$tree" "$(packaging/debian/version.sh "$version")" "$arch" "$work/dist"
	fi
done

(cd "$work/dist" && if command -v sha256sum >/dev/null; then sha256sum wikisync_*; else shasum -a 256 wikisync_*; fi) >"$work/checksums.txt"
# What an earlier build left would have no checksum.
mkdir -p dist
rm -f dist/wikisync_*
mv "$work"/dist/* "$work/checksums.txt" dist
ls -1 dist/*
