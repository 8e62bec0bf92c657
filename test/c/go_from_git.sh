#!/usr/bin/env bash
# go_from_git.sh [CMAKE_OPTION]... installs the Go module as docs/go.md says, from a git URL that leads to this checkout's
# last commit. It builds the C library anew, so it is a check for releases. Run it from the root of the tree.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

git init --quiet --bare --initial-branch=main "$work/stowage.git"
git push --quiet "$work/stowage.git" HEAD:refs/heads/main
export GOPRIVATE=git.example.test GOTOOLCHAIN=local GIT_CONFIG_COUNT=0
for scheme in https git+ssh ssh; do
  export "GIT_CONFIG_KEY_$GIT_CONFIG_COUNT=url.file://$work/.insteadOf"
  export "GIT_CONFIG_VALUE_$GIT_CONFIG_COUNT=$scheme://$GOPRIVATE/"
  GIT_CONFIG_COUNT=$((GIT_CONFIG_COUNT + 1))
done
cp -r bindings/go/examples/k3s "$work/app"
cd "$work/app"

go mod init example.com/app
go mod edit -replace stowage.dev/stowage=git.example.test/stowage.git/bindings/go@main
go get stowage.dev/stowage/...
exports=$(go run stowage.dev/stowage/cmd/install-c -prefix "$work/prefix" -- "$@")
eval "$exports"
# Go's cache would remember the last run's prefix, were the flag not new each time.
new_prefix=-gcflags=stowage.dev/stowage/internal/abi=-D=$work
go build "$new_prefix" -tags stowage_static,netgo,osusergo
go test "$new_prefix"
