#!/usr/bin/env python3
"""Measures `stowage plan` on generated fleets: under a time limit, and with independent pools together and alone.

    bench/fleets.py limit build/release/bin/stowage --make-fleet MAKER --catalog CATALOG teams:300 selectors:15000
    bench/fleets.py apart build/release/bin/stowage --make-fleet MAKER --catalog CATALOG teams:300

`MAKER SHAPE N` prints a Kubernetes List. For `apart`, each Deployment is named for its pool, as in `team1-app0`. Exits
with 1 if a figure misses its target.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

Object = dict[str, Any]

TIME_LIMIT = "1s"
MOST_SECONDS = 1.5
MOST_MEGABYTES = 500
MOST_EXCESS = 0.005


def plan(options: argparse.Namespace, manifests: Path, *flags: str) -> tuple[Object, dict[str, str]]:
    command = [options.stowage, "plan", "-f", manifests, "--catalog", options.catalog, "-o", "json", "--stats", *flags]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 3):
        sys.exit(done.stderr)
    return json.loads(done.stdout), dict(line.split(": ", 1) for line in done.stderr.splitlines() if ": " in line)


def within_limit(options: argparse.Namespace, manifests: Path) -> tuple[bool, str]:
    result, stats = plan(options, manifests, "--time-limit", TIME_LIMIT)
    command = [options.stowage, "verify", "-f", manifests, "--catalog", options.catalog, "--plan", "-"]
    valid = subprocess.run(command, input=json.dumps(result).encode(), capture_output=True, check=False).returncode == 0
    seconds, megabytes = float(stats["solve_seconds"]), int(stats["peak_memory_mib"]) * 2**20 / 1e6
    pods = int(stats["pending_pods"])
    figures = (
        f"{seconds:.2f} s, {megabytes:.0f} MB, {pods - len(result['unschedulable'])} of {pods} pods placed"
        f" for {result['pricePerHour']:.2f}, {'valid' if valid else 'INVALID'}"
    )
    return valid and seconds <= MOST_SECONDS and megabytes < MOST_MEGABYTES, figures


def as_cheap_together(options: argparse.Namespace, manifests: Path) -> tuple[bool, str]:
    by_pool = defaultdict(list)
    for item in json.loads(manifests.read_bytes())["items"]:
        by_pool[item["metadata"]["name"].split("-")[0]].append(item)
    together = plan(options, manifests, "--no-policy-costs")[0]["pricePerHour"]
    alone = 0
    for items in by_pool.values():
        manifests.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": items}), encoding="utf-8")
        alone += plan(options, manifests, "--no-policy-costs")[0]["pricePerHour"]
    excess = together / alone - 1
    return excess <= MOST_EXCESS, f"{together:.2f} together, {alone:.2f} as {len(by_pool)} alone, {excess:+.2%}"


def main() -> int:
    measures = {"limit": within_limit, "apart": as_cheap_together}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("stowage", help="the program")
    parser.add_argument("fleets", nargs="+", metavar="SHAPE:N")
    parser.add_argument("--make-fleet", required=True, metavar="MAKER")
    parser.add_argument("--catalog", required=True)
    options = parser.parse_intermixed_args()
    all_hold = True
    for fleet in options.fleets:
        with tempfile.TemporaryDirectory() as folder:
            manifests = Path(folder) / "fleet.json"
            manifests.write_bytes(subprocess.check_output([options.make_fleet, *fleet.split(":")]))
            holds, figures = measures[options.measure](options, manifests)
        print(f"{fleet:24}{figures}{'' if holds else '  MISSED'}", flush=True)
        all_hold &= holds
    return 0 if all_hold else 1


if __name__ == "__main__":
    sys.exit(main())
