#!/usr/bin/env bash
# Packs a program, the libraries that it loads and the system's trusted certificates as an OCI archive. It needs umoci,
# and neither root nor a daemon.
#   tools/image.sh PROGRAM NAME:TAG ARCHIVE [DEFAULT ARGUMENT]...
set -euo pipefail
(($# >= 3)) || { echo "usage: $0 PROGRAM NAME:TAG ARCHIVE [DEFAULT ARGUMENT]..." >&2 && exit 2; }
program=$1 name=$2 archive=$3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/root image=$work/layout:$name
entry=/usr/bin/$(basename "$program")
umask 022

install -D --strip "$program" "$root$entry"
# ldd fails on a static program.
mapfile -t files < <(ldd "$program" 2>/dev/null | grep -o '/[^ ]*')
files+=(/etc/ssl/certs/ca-certificates.crt)
for file in "${files[@]}"; do install -D "$file" "$root$file"; done
install -d -m 1777 "$root/tmp"
echo 'nonroot:x:65532:65532::/tmp:' >"$root/etc/passwd"
echo 'hosts: files dns' >"$root/etc/nsswitch.conf"

# Scanners read which packages these files are from, and their licences ask that the notices go with them.
if command -v dpkg-query >/dev/null; then
  install -D -m 644 /etc/os-release "$root/etc/os-release"
  install -d "$root/var/lib/dpkg/status.d"
  for package in $({ dpkg-query -S "${files[@]}" "${files[@]/#//usr}" 2>/dev/null || true; } | grep -o '^[^ :]*:' | sort -u); do
    package=${package%:}
    dpkg-query -s "$package" >"$root/var/lib/dpkg/status.d/$package"
    notice=/usr/share/doc/$package/copyright
    [[ ! -f $notice ]] || install -D -m 644 "$notice" "$root$notice"
  done
fi

umoci init --layout "$work/layout"
umoci new --image "$image"
umoci insert --rootless --image "$image" "$root" /
arguments=("${@:4}")
umoci config --image "$image" --config.user 65532:65532 --config.env PATH=/usr/bin \
  --config.entrypoint "$entry" "${arguments[@]/#/--config.cmd=}"
umoci gc --layout "$work/layout"
mkdir -p "$(dirname "$archive")"
tar --create --file "$archive" --owner 0 --group 0 --directory "$work/layout" oci-layout index.json blobs
