#!/bin/sh
# run.sh STOWAGE [UNITTEST ARGUMENT]... opens the program's reports in Chromium, from the root of the source tree.
PATH=$PWD/build/venv/bin:$PATH
python=${STOWAGE_PYTHON:-python3}
if ! command -v chromium >/dev/null || ! "$python" -c 'import playwright' 2>/dev/null; then
  echo "Skipped: this needs chromium on PATH, and test/report/requirements.txt installed."
  exit 77
fi
export STOWAGE="$1"
shift
exec "$python" -B test/report/test_page.py "$@"
