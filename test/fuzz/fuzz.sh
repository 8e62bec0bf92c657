#!/usr/bin/env bash
# Builds one fuzzer and runs it for ten minutes: test/fuzz/fuzz.sh TARGET [libFuzzer's flags]
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

target=${1:-}
if [[ ! -f test/fuzz/$target.cc || ! -d test/fuzz/seeds/$target ]]; then
  echo "Name a target: $(cd test/fuzz/seeds && echo *)" >&2
  exit 2
fi

cmake --preset sanitize -B build/fuzz --log-level WARNING -DSTOWAGE_FUZZ=ON -DCMAKE_BUILD_TYPE=Fuzz \
  -DCMAKE_CXX_FLAGS_FUZZ="-fsanitize=fuzzer-no-link -fsanitize-coverage-ignorelist=$PWD/test/fuzz/libfuzzer/unguided.txt" \
  >/dev/null
cmake --build build/fuzz --target "fuzz_$target"

# The words that the parsers look for are their own string literals.
case $target in
  aws | azure) parsers=("providers/$target"/*.cc) ;;
  catalog) parsers=(providers/catalog/{cells,parse,table}.cc) ;;
  config) parsers=(providers/{bootstrap,config,descriptor}/*.cc providers/*/descriptor/config.cc
    providers/aws/node_class.cc sim/scenario_file.cc kube/client/kubeconfig.cc kube/fake_cloud/events.cc) ;;
  manifests) parsers=(kube/{kinds,manifests}/*.cc providers/*/descriptor/{descriptor.h,node_class.cc}) ;;
  selectors) parsers=(core/devices/cel/{checker,functions}.cc test/fuzz/selectors.cc) ;;
  watch) parsers=(kube/client/{channel,list,survey,watch}.cc) ;;
  *) parsers=(core/proto/*_fields.h) ;;
esac
grep -ohE '"[A-Za-z][A-Za-z0-9_./:-]{1,60}"' "${parsers[@]}" | sort -u >"build/fuzz/$target.dict"

mkdir -p "build/fuzz/corpus/$target" build/fuzz/findings
seeds=("test/fuzz/seeds/$target")
[[ $target != manifests ]] || seeds+=(examples/manifests examples/consolidation)
# No target calls a cloud; this holds even if one comes to by mistake.
export AWS_EC2_METADATA_DISABLED=true
# By default the sanitizer holds on to so much freed memory that the processor's caches are of no use.
export ASAN_OPTIONS=${ASAN_OPTIONS:-quarantine_size_mb=8}
exec "build/fuzz/bin/fuzz_$target" -max_total_time=600 -max_len=8192 -timeout=60 -print_final_stats=1 \
  -dict="build/fuzz/$target.dict" -artifact_prefix="build/fuzz/findings/$target-" "${@:2}" \
  "build/fuzz/corpus/$target" "${seeds[@]}"
