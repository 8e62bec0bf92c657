#!/usr/bin/env bash
# What a release must pass beyond CI. Name steps to run only those; docs/install.md says what each needs.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
source=$PWD
preset=${STOWAGE_PRESET:-release}
kept=$source/build/check-release
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT

# Unoptimised batches are the quickest to compile.
configure() {
  cmake -G Ninja --log-level WARNING -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=24 \
    -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DSTOWAGE_WARNINGS_AS_ERRORS=ON "$@"
}

# consume NAME [CMAKE OPTION]... builds a program of another project's, which must solve its problem.
consume() {
  local folder=$outside/$1
  shift
  configure -S test/consumer/embedded -B "$folder" --no-warn-unused-cli "$@"
  cmake --build "$folder" --target rack
  "$folder/rack" | grep -F "3 servers at \$0.5 an hour"
}

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

pack() {
  cmake --preset "$preset" --log-level WARNING
  cmake --build --preset "$preset" --target stowage_installable
  rm -rf "build/$preset/packages"
  cpack --config "build/$preset/CPackConfig.cmake" -G "$1"
}

step_tarball() {
  pack TGZ
  tar -xf "build/$preset"/packages/*.tar.gz -C "$outside"
  local unpacked=("$outside"/stowage-*)
  (cd "${unpacked[0]}/share/stowage" && ../../bin/stowage plan -f examples/manifests/shop.yaml)
  consume from-tarball -DCMAKE_PREFIX_PATH="${unpacked[0]}"
}

step_deb() (
  if dpkg --status stowage &>/dev/null; then
    echo "A stowage package is installed already, and this step would remove it." >&2
    exit 1
  fi
  pack DEB
  local deb=("$source/build/$preset"/packages/*.deb)
  dpkg-deb --field "${deb[0]}" Depends Suggests
  trap 'as_root dpkg --purge stowage' EXIT
  as_root dpkg --install "${deb[0]}"
  consume from-deb
  cd "$outside"
  /usr/bin/stowage --version
  /usr/bin/stowage plan -f /usr/share/stowage/examples/manifests/shop.yaml
)

step_shells() {
  cmake --preset "$preset" --log-level WARNING
  cmake --build --preset "$preset" --target stowage
  python3 test/consumer/completion_test.py "build/$preset/bin/stowage" bash zsh fish
}

# This one takes the last commit, not the working tree.
step_fetch() {
  consume fetched -DGIT_URL="file://$source" -DGIT_TAG="$(git rev-parse HEAD)" \
    -DSTOWAGE_CORE_ONLY=ON -DSTOWAGE_WITH_CLP=OFF
}

step_subdirectory() { consume subdirectory -DFOLDER="$source"; }

step_current() {
  local prefix=${STOWAGE_CURRENT_PREFIX:-$kept/libraries}
  if [[ ! -d $prefix ]]; then
    micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
      libabseil libprotobuf fmt catch2 utfcpp tomlplusplus
  fi
  # Those libraries need the C++ runtime that came with them.
  local -x LDFLAGS="-L$prefix/lib -Wl,-rpath,$prefix/lib"
  configure -S . -B "$kept/current" -DCMAKE_PREFIX_PATH="$prefix"
  cmake --build "$kept/current" -- -k 0
  # What is left out is slow unoptimised, and tries nothing more of these libraries, or links statically,
  # which needs archives of Abseil and protobuf that conda-forge does not ship.
  STOWAGE_ONE_SEED_IN=32 ctest --test-dir "$kept/current" --output-on-failure --parallel 2 \
    --label-exclude 'shared|cluster|browser' --exclude-regex '^(c_link|go_static)$'
}

steps=("$@")
((${#steps[@]} > 0)) || steps=(tarball deb shells fetch subdirectory current)
for step in "${steps[@]}"; do
  declare -F "step_$step" >/dev/null || { echo "There is no step called $step." >&2 && exit 2; }
done
for step in "${steps[@]}"; do
  printf '\n==== %s\n' "$step"
  "step_$step"
done
echo "Passed: ${steps[*]}"
