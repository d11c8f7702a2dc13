#!/bin/sh
# Lints and type-checks the status page's scripts, but for those that begin with @ts-nocheck.
set -eu
cd "$(dirname "$0")/../.."
grep -L '^// @ts-nocheck' internal/app/daemon/statuspage/assets/*.js |
	xargs scripts/jscheck/node_modules/.bin/biome lint --error-on-warnings --config-path=scripts/jscheck
scripts/jscheck/node_modules/.bin/tsc -p scripts/jscheck/tsconfig.page.json
