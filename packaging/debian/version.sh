#!/usr/bin/env bash
# Turns what git describe says into a version that dpkg accepts, and orders as history does.
set -euo pipefail
version=${1#v}

if [[ $version =~ ^[0-9]+\.[0-9] ]]; then
	# 1.2.0-rc1 comes before 1.2.0, and 1.2.0-3-gabcdef0 after it.
	sed -E 's/-([0-9]+)-(g[0-9a-f]+)/+\1.\2/; s/-dirty$/+dirty/; s/-/~/; s/-/./g' <<<"$version"
else
	# With no tag there is only a hash, which has no order.
	echo "0.0.0+git${SOURCE_DATE_EPOCH:-0}.${1//-/.}"
fi
