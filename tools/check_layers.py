#!/usr/bin/env python3
"""Checks that each part of the tree includes only the parts below it. docs/architecture.md has the picture."""

import graphlib
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PUBLIC = "include/stowage"

SOLVER = [f"core/solver/{part}" for part in ("compile", "rules", "state", "lp", "bound", "search", "finish")]
SUPPORT = [f"support/{part}" for part in ("cache", "document", "http", "process")]
CLOUDS = sorted(each.parents[1].name for each in ROOT.glob("providers/*/descriptor/descriptor.h"))
CLOUD_SUPPORT = [
    "core/problem/kubelet.h",
    "core/problem/offering_id.h",
    "providers/bootstrap",
    "providers/common",
    "providers/descriptor",
    *SUPPORT,
]
DESCRIPTORS = ["providers/built_in", "providers/descriptor"]
JUDGES = ["core/problem", "core/devices/lowered.h", "core/outcome"]

# For each part, the others whose private headers it may include. A file belongs to the longest name that holds it.
# A header is named by itself where it needs no library, and its folder's library is not linked.
MAY_INCLUDE: dict[str, list[str]] = {
    PUBLIC: [],
    "support/text": [],
    "support/parallel": [],
    "support/cache": [],
    "support/process": [],
    "support/document": [],
    "support/http": [],
    "core/problem": [],
    "core/devices/cel": [],
    "core/devices": ["core/devices/cel", "core/problem"],
    "core/solver/compile": ["core/problem"],
    "core/solver/rules": ["core/problem/id.h", "core/problem/load_share.h", "core/solver/compile"],
    "core/solver/state": ["core/problem/id.h", "core/problem/stopper.h", "core/solver/compile", "core/solver/rules"],
    "core/solver/lp": [],
    "core/solver/bound": ["core/problem/id.h", "core/solver/compile", "core/solver/lp", "core/solver/state"],
    "core/solver/search": ["core/problem", *[f"core/solver/{part}" for part in ("bound", "compile", "rules", "state")]],
    "core/solver/finish": ["core/problem", "core/solver/bound", "core/solver/search", "core/solver/state"],
    "core/solver": ["core/problem", *SOLVER],
    # These judge a plan, so they see nothing of the solver that made it.
    "core/outcome": ["core/problem"],
    "core/verify": JUDGES,
    "core/explain/refusals": JUDGES,
    "core/explain/account": [*JUDGES, "core/explain/refusals", "core/verify"],
    "core/components": ["core/problem", "core/outcome/pod_spread.h", "core/solver"],
    "core": [*JUDGES, "core/components", "core/explain/refusals", "core/verify", "core/solver"],
    "core/consolidate": [*JUDGES, "core/explain/refusals", "core/solve_part.h", "core/solver/lp", "core/verify"],
    "core/what_if": [*JUDGES, "core/explain/refusals"],
    "core/provision": [
        *["core/consolidate/protected_nodes.h", "core/devices/lowered.h"],
        *["core/problem", "core/proto/problem_fields.h"],
    ],
    "core/provision/driver": [],
    "core/proto": [],
    "providers/common": ["core/problem/kubelet.h", "core/problem/offering_id.h", "support/document", "support/http"],
    "providers/bootstrap": ["core/problem/label_syntax.h", "providers/common", "support/document", "support/http"],
    "providers/descriptor": ["providers/common", "support/document"],
    **{f"providers/{cloud}": CLOUD_SUPPORT for cloud in CLOUDS},
    "providers/built_in": [f"providers/{cloud}/descriptor/descriptor.h" for cloud in CLOUDS],
    "providers/catalog": ["core/problem/offering_id.h", *DESCRIPTORS],
    "providers/local": CLOUD_SUPPORT,
    "providers/config": ["core/problem", "providers/common", "providers/local", "support/document", *DESCRIPTORS],
    "providers/conformance": ["core/problem/launch_labels.h"],
    "providers/fake": ["core/problem"],
    "providers/multi": ["core/problem/node_classes.h", "providers/common", "support/cache"],
    "kube/kinds": ["core/problem/node_marks.h", "providers/built_in"],
    "kube/manifests": [
        "core/problem/closed_pool.h",
        "core/problem/default_pool.h",
        "core/problem/placeholders.h",
        "kube/kinds",
        "providers/common",
        "support/document",
        *DESCRIPTORS,
    ],
    "kube/client": ["kube/kinds", *SUPPORT],
    "kube/controller": [
        "core/problem",
        "core/verify/bindings.h",
        "kube/client",
        "kube/kinds",
        "kube/manifests/conventions.h",
        "providers/multi/for_pools.h",
        "providers/common",
        *DESCRIPTORS,
        *SUPPORT,
    ],
    "kube/fake_cloud": ["core/problem", "kube/client", "kube/kinds", "providers/common", "providers/fake", *SUPPORT],
    "sim": [*JUDGES, "core/consolidate/eligibility.h", "core/verify", "providers/common/scope.h", "support/document"],
    "bindings": ["core/problem/validate.h", "core/proto"],
    "bindings/c": [
        *["core/proto", "sim/troubles.h"],
        *["kube/controller", "providers/config", "support/http"],
    ],
    "cli/base": ["kube/client"],
    "cli/controller": ["cli/base", "kube/client", "kube/controller"],
    "cli": [
        *["cli/base", "cli/controller", "providers/multi/for_pools.h"],
        *[*JUDGES, "core/proto", "core/verify", "core/explain/account", "providers/config", "support/document"],
        *["kube/client", "kube/controller", "kube/fake_cloud", "kube/kinds", "providers/built_in"],
        "kube/manifests/folder.h",
        *["core/provision/digest.h", "providers/bootstrap", "providers/common/minting.h", "support/http"],
    ],
    "bindings/python": [*JUDGES, "cli", "kube/kinds", "providers/built_in", "sim"],
    "examples": [],
    "test/compat/cpp": [],
}
# Any part that is no public header, example or user's program may include these too.
FOR_ALL = ["support/text", "support/parallel"]
OUTSIDERS = [PUBLIC, "examples", "test/compat/cpp"]

# Tests and benchmarks may include anything.
FREE = ("bench/", "test/")

# A part may include a public header only if its own layer, or a lower one, implements it. The rest are the core's.
LAYERS = {"include": 0, "support": 0, "core": 0, "providers": 1, "kube": 2, "sim": 2}
TOP_LAYER = 3
IMPLEMENTED_IN = {
    **{f"{name}_provider.h": "providers" for name in [*CLOUDS, "catalog", "fake", "multi"]},
    **dict.fromkeys(["boot_data.h", "bootstrap_options.h", "conformance.h"], "providers"),
    "controller.h": "kube",
    "manifests.h": "kube",
    "simulator.h": "sim",
    "c.h": "bindings",
}

INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)')
OWN_FOLDERS = {part.split("/")[0] for part in [*MAY_INCLUDE, *FREE]}


def part_of(path: str) -> str | None:
    return max((part for part in MAY_INCLUDE if path.startswith(part + "/")), key=len, default=None)


def layer_of(path: str) -> int:
    return LAYERS.get(path.split("/")[0], TOP_LAYER)


def fault_of(part: str, header: str, quoted: bool) -> str | None:
    """Why `part` may not include `header`, if it may not."""
    if ".." in header.split("/"):
        return "name it from the root of the tree"
    if header.startswith("stowage/"):
        home = IMPLEMENTED_IN.get(header.removeprefix("stowage/"), "core")
        return f"{home} lies above {part}" if part != PUBLIC and layer_of(home) > layer_of(part) else None
    if header.split("/")[0] not in OWN_FOLDERS:
        standard = not quoted and "/" not in header and "." not in header
        allowed = standard or header.startswith(("absl/status/", "absl/time/"))
        return (
            "public headers use only the standard library, Status and Time" if part == PUBLIC and not allowed else None
        )
    other = part_of(header)
    usable = [part, *MAY_INCLUDE[part], *([] if part in OUTSIDERS else FOR_ALL)]
    return None if other in usable or header in usable else f"{part} may not use {other or header}"


def faults_in(sources: Mapping[str, Iterable[str]]) -> Iterator[str]:
    for path, lines in sources.items():
        part = part_of(path)
        if part is None and path.startswith(FREE):
            continue
        if part is None or (part == "core" and path.count("/") > 1):
            yield f"{path}: tools/check_layers.py does not know its folder"
            continue
        for number, line in enumerate(lines, 1):
            found = INCLUDE.match(line)
            if found and (fault := fault_of(part, found[2], quoted=found[1] == '"')):
                yield f"{path}:{number}: {found[2]}: {fault}"


def main() -> int:
    uses = {
        part: [part_of(each) if each.endswith(".h") else each for each in used] for part, used in MAY_INCLUDE.items()
    }
    graphlib.TopologicalSorter(uses).prepare()  # raises if the table itself has a cycle
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "*.h", "*.c", "*.cc"]
    paths = subprocess.check_output(listing, cwd=ROOT, text=True).split("\0")
    sources = {path: (ROOT / path).read_text("utf-8").splitlines() for path in paths if (ROOT / path).is_file()}
    faults = list(faults_in(sources))
    print("\n".join(faults) or f"The includes of {len(sources)} files point one way.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
