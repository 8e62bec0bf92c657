"""A machine's own control groups, so that its kubelet counts only its own memory and containers."""

import time
from pathlib import Path

MOUNT = Path("/sys/fs/cgroup")


def _parents() -> list[Path]:
    # Version 2 gives controllers only to the children of a group that holds no process, or of the root.
    if (MOUNT / "cgroup.controllers").exists():
        return [MOUNT]
    parents = []
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        parents.append(MOUNT / (controllers.removeprefix("name=") or "unified") / path.lstrip("/"))
    return [parent for parent in parents if parent.is_dir()]


def make(name: str) -> list[Path]:
    """One in each hierarchy."""
    groups = [parent / name for parent in _parents()]
    for group in groups:
        group.mkdir()
        for setting in ("cpuset.cpus", "cpuset.mems"):  # version 1 takes no process while these are empty
            if (group.parent / setting).exists():
                (group / setting).write_text((group.parent / setting).read_text())
    return groups


def remove(groups: list[Path]) -> None:
    """Waits for their processes, which must have been killed."""
    deadline = time.monotonic() + 60
    for group in groups:
        for folder in sorted((each.parent for each in group.rglob("cgroup.procs")), reverse=True):
            while (folder / "cgroup.procs").read_text() and time.monotonic() < deadline:
                time.sleep(0.05)
            folder.rmdir()
