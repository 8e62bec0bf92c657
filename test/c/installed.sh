#!/usr/bin/env bash
# installed.sh LIBDIR CHECK tries the installed C library as a C program would. Run it from the root of the tree.
set -euo pipefail
libdir=$1
export PKG_CONFIG_PATH=$libdir/pkgconfig LD_LIBRARY_PATH=$libdir${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
header=$(pkg-config --variable=includedir stowage-c)/stowage/c.h
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fail() { echo "$*" >&2 && exit 1; }

check_c_exports() {
  local declared name
  declared=$(grep -v '^ *\(/\?\*\|typedef\)' "$header" | grep -o '\bstowage_[a-z_]*(' | tr -d '(' | sort)
  diff <(echo "$declared") <(nm --dynamic --defined-only "$libdir/libstowage_c.so" | awk '{print $3}' | sort)
  for name in $declared; do
    grep -qw "$name" test/compat/c/*.c test/c/*.c || fail "No program in test/compat/c or test/c calls $name."
  done
  readelf --dynamic "$libdir/libstowage_c.so" >"$work/dynamic"
  grep -q 'soname: \[libstowage_c.so.1\]' "$work/dynamic" || fail "The soname has changed."
  if grep -E 'NEEDED.*(curl|ssl|pugixml)' "$work/dynamic"; then fail "The library needs more than it should."; fi
}

check_c_link() {
  cc -std=c99 -pedantic -Wall -Wextra -Werror -fsyntax-only -x c "$header"
  local shared static
  read -ra shared <<<"$(pkg-config --cflags --libs stowage-c)"
  read -ra static <<<"$(pkg-config --cflags --libs --static stowage-c)"
  local program
  for program in test/compat/c/release_0_1.c test/c/autoscaler.c; do
    cc "$program" "${shared[@]}" -pthread -o "$work/shared"
    cc "$program" -static "${static[@]}" -o "$work/static"
    "$work/shared"
    "$work/static"
  done
}

"check_$2"
