#!/usr/bin/env bash
# Writes stowagepb from the .proto files. Run it after changing one.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"

tools=$(mktemp -d)
trap 'rm -rf "$tools"' EXIT
go build -o "$tools" google.golang.org/protobuf/cmd/protoc-gen-go

options=(--go_out=. --go_opt=module=stowage.dev/stowage)
schemas=()
for path in ../../core/proto/stowage/v1/*.proto; do
  schemas+=("${path#../../core/proto/}")
  options+=("--go_opt=M${schemas[-1]}=stowage.dev/stowage/stowagepb")
done
PATH=$tools:$PATH protoc -I ../../core/proto "${options[@]}" "${schemas[@]}"
