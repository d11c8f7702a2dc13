#!/usr/bin/env bash
# Makes a Debian package from the files of a Linux archive.
set -euo pipefail
tree=$1 version=$2 arch=$3 out=$4
here=$(cd "$(dirname "$0")" && pwd)
maintainer=${MAINTAINER:-'wikisync maintainers <maintainers@wikisync.example>'}
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
cd "$root"

doc=usr/share/doc/wikisync
mkdir -p DEBIAN etc/wikisync usr/bin lib/systemd/system usr/share/lintian/overrides "$doc"
cp "$tree/wikisync" usr/bin
cp "$tree/config.toml" etc/wikisync
cp "$tree/wikisync.service" lib/systemd/system
cp -R "$tree"/share/* usr/share
mv usr/share/zsh/site-functions usr/share/zsh/vendor-completions
cp -R "$tree"/README*.md "$tree/docs" "$tree/THIRD_PARTY_LICENSES" "$here/copyright" "$doc"
cp "$here/lintian-overrides" usr/share/lintian/overrides/wikisync
date=$(date -uRd "@$SOURCE_DATE_EPOCH" 2>/dev/null || date -uRr "$SOURCE_DATE_EPOCH")
printf 'wikisync (%s) unstable; urgency=medium\n\n  * See the Git history.\n\n -- %s  %s\n' "$version" "$maintainer" "$date" |
	gzip -9n >"$doc/changelog.gz"

cp "$here"/{postinst,prerm,postrm} DEBIAN
echo /etc/wikisync/config.toml >DEBIAN/conffiles
cat >DEBIAN/control <<EOF
Package: wikisync
Version: $version
Architecture: $arch
Maintainer: $maintainer
Installed-Size: $(find . -type f -exec cat {} + | wc -c | awk '{print int($1 / 1024) + 1}')
Depends: adduser
Recommends: ca-certificates, openssh-client
Suggests: git
Section: net
Priority: optional
Description: two-way sync of Markdown wikis with Git and Feishu
 wikisync keeps folders of Markdown in sync with a Git branch, a Feishu Drive
 folder or a Feishu Wiki. It merges edits, never force-pushes, and deletes only
 through a reviewed plan. This package has the program and a systemd service.
EOF
find lib usr -type f | sort | xargs md5sum >DEBIAN/md5sums
chmod -R u=rwX,go=rX .
dpkg-deb --root-owner-group -Zxz -z2 --build . "$out/wikisync_${version}_$arch.deb" >/dev/null
