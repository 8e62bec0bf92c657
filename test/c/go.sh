#!/usr/bin/env bash
# go.sh LIBDIR CHECK [ARGUMENT] tries the Go module on the installed C library. Run it from the root of the tree.
set -euo pipefail
export PKG_CONFIG_PATH=$1/pkgconfig LD_LIBRARY_PATH=$1${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fail() { echo "$*" >&2 && exit 1; }

command -v go >/dev/null || { echo "Skipped: this needs Go on PATH." && exit 77; }
cd bindings/go

# Most of the time goes on compiling Go's own library and k8s.io/api. So every check has the same flags, and nothing is
# optimised. Go's cache does not notice a change in what pkg-config says, so a harmless flag carries a sum of that.
header=$(pkg-config --variable=includedir stowage-c)/stowage/c.h
sum=$(pkg-config --cflags --libs --static stowage-c | cat - "$header" | cksum | cut -d ' ' -f 1)
plain='-N -l -dwarf=false'
tags=netgo,osusergo
export CGO_ENABLED=1 CC=cc GOTOOLCHAIN=local GOGC=400
export GOFLAGS="-race -buildvcs=false -tags=$tags -ldflags=-w '-gcflags=all=$plain'"
GOFLAGS+=" '-gcflags=stowage.dev/stowage/internal/abi=$plain -D=$sum'"

check_go_test() {
  go vet ./...
  go test -count=1 -vet=off "$@"
}

check_go_examples() {
  go build -o "$work" ./examples/harness
  "$work/harness" -catalog ../../examples/manifests/catalog -baseline large -pods 100 -seeds 1 | tee "$work/results"
  awk -F , '$2 == "FIRST_FIT" {first = $5} $2 == "BALANCED" {ours = $5; left = $4}
    END {exit !(ours > 0 && ours < first && left == 0)}' "$work/results" || fail "First fit was not beaten."
}

check_compat_go() {
  local program
  for program in ../../test/compat/go/*.go; do
    go build -o "$work/compat" "$program"
    "$work/compat"
  done
}

# For test/cluster/test_go.py: tests the k3s example as a module of its own, and links it statically into the file $1.
check_autoscaler() {
  local module=$PWD
  (($(cat examples/k3s/* | wc -l) < 300)) || fail "The example has grown too long."
  cp examples/k3s/* go.mod go.sum "$work"
  cd "$work"
  go mod edit -module example.com/autoscaler -require stowage.dev/stowage@v0.0.0 -replace "stowage.dev/stowage=$module"
  go test -count=1 -vet=off -tags "$tags,stowage_static"
  go build -tags "$tags,stowage_static" -o "$1"
  readelf --program-headers "$1" >headers
  if grep -E 'INTERP|DYNAMIC' headers; then fail "The program is not static."; fi
}

"check_$2" "${@:3}"
