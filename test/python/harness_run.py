"""Runs the harness guide's program. As a script it does so on the public trace, and exits with 77 without ../shared."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from samples import ROOT
from stowage import traces

PROGRAM = ROOT / "examples/python/harness.py"


def run_harness(trace: Path, folder: Path) -> dict[str, float]:
    """Each policy's cost. None may have an action refused, or leave pods waiting much longer than a boot."""
    plot = folder / "cost.png"
    out = subprocess.run([sys.executable, PROGRAM, trace, plot], stdout=subprocess.PIPE, text=True, check=True).stdout
    print(out)
    assert plot.read_bytes().startswith(b"\x89PNG")
    rows = re.findall(r" *(.+) <Simulation: \$([\d,.]+), .* pending ([\d.]+)% .*, 0 actions refused>", out)
    assert [name for name, _, _ in rows] == ["mine", "best fit", "Stowage"]
    assert all(float(pending) < 2 for _, _, pending in rows)
    return {name: float(cost.replace(",", "")) for name, cost, _ in rows}


def main() -> int:
    folder = ROOT.parent / "shared/data/traces"
    if not folder.is_dir():
        print(f"Skipped: there is no {folder}.")
        return 77
    assert len(traces.read_dlrm(folder / "disaggregated_DLRM_trace.csv")) == 23_856
    assert len(traces.read_tianchi(folder / "tianchi_apps.csv")) == 68_224
    with tempfile.TemporaryDirectory() as scratch:
        costs = run_harness(folder / "openb_pod_list_default.csv", Path(scratch))
    assert costs["Stowage"] == min(costs.values())
    return 0


if __name__ == "__main__":
    sys.exit(main())
