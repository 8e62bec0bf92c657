#!/bin/sh
# run-tool.sh TOOL ARGUMENT... runs ../shared/tools/TOOL, from the root of the source tree.
tool=../shared/tools/$1
shift
if [ ! -f "$tool" ]; then
  echo "Skipped: there is no $tool."
  exit 77
fi
PATH=$PWD/build/venv/bin:$PATH exec "${STOWAGE_PYTHON:-python3}" "$tool" "$@"
