#!/bin/sh
# Runs every fuzz target for the time given; go test takes only one at a time.
set -eu
git grep -o '^func Fuzz[A-Za-z]*' -- '*_test.go' | while IFS=: read -r file func; do
	go test "./$(dirname "$file")" -run '^$' -fuzz "^${func#func }\$" -fuzztime "$1"
done
