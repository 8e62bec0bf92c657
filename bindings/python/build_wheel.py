#!/usr/bin/env python3
"""Builds a wheel that needs no library beyond manylinux's, and holds the licences of all that it bundles.

Run it on Debian, with a Python that has the packages of test/python/requirements.txt.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
# One of each library whose headers are compiled into the module.
HEADERS = ["absl/base/config.h", "boost/version.hpp", "fmt/format.h", "pybind11/pybind11.h", "utf8/checked.h"]
COMMON_LICENCES = Path("/usr/share/common-licenses")


def run(*command: object) -> str:
    # auditwheel looks for patchelf on PATH.
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(list(map(str, command)), env=environment, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{done.stdout}\nThis failed: {' '.join(map(str, command))}")
    return done.stdout


def tool(*arguments: object) -> str:
    return run(sys.executable, "-m", *arguments)


def only(folder: Path, pattern: str) -> Path:
    (found,) = folder.glob(pattern)
    return found


def build(module: Path | None, folder: Path) -> Path:
    if module:
        settings = ["cmake.source-dir=prebuilt", f"cmake.define.MODULE={module.resolve()}"]
    else:
        settings = ["search.site-packages=false"]  # so that pybind11 is the one whose licence is bundled
    settings = [f"--config-settings={each}" for each in settings]
    tool("pip", "wheel", "--no-deps", "--no-index", "--no-build-isolation", "--wheel-dir", folder, *settings, HERE)
    return only(folder, "*.whl")


def packages_of(patterns: list[str]) -> list[str]:
    """The Debian packages that have such files. It fails if a file is in none, as its licence is then unknown."""
    return sorted({line.split(":")[0] for line in run("dpkg-query", "--search", *patterns).splitlines()})


def add_licences(tree: Path) -> None:
    folder = only(tree, "*.dist-info") / "licenses"
    (folder / "bundled").mkdir(parents=True)
    shutil.copy(HERE.parents[1] / "LICENSE", folder)
    lines = [
        "This wheel holds code of these Debian packages, whose licences lie beside this file. The shared libraries in",
        "stowage.libs differ from Debian's only in their names and search paths. The source of each package is at the",
        "address given.\n",
    ]
    # auditwheel has put a hash in each name: libz-1a2b3c4d.so.1.2.13.
    libraries = [re.sub(r"-[0-9a-f]{8}(?=\.so)", "", each.name) for each in tree.glob("stowage.libs/*")]
    for package in packages_of([*(f"/usr/include*/{each}" for each in HEADERS), *(f"*/{each}" for each in libraries)]):
        notice = Path("/usr/share/doc", package, "copyright").read_text("utf-8")
        (folder / "bundled" / package).write_text(notice, "utf-8")
        # A notice refers to the well-known licences, and does not repeat them.
        for name in re.findall(rf"{COMMON_LICENCES}/([\w.-]*\w)", notice):
            shutil.copy(COMMON_LICENCES / name, folder / "bundled")
        source = run("dpkg-query", "--show", "--showformat=${source:Package}/${source:Version}\n", package).split()[0]
        lines.append(f"{package:<24}https://snapshot.debian.org/package/{source}/")
    (folder / "bundled/README").write_text("\n".join(lines) + "\n", "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--module", type=Path, help="take this _native.*.so from a build, and compile nothing")
    parser.add_argument("--output", type=Path, default=Path("dist"), help="the folder for the wheel (default: dist)")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        plain = build(arguments.module, scratch / "plain")
        tool("auditwheel", "repair", "--zip-compression-level=0", "--wheel-dir", scratch / "repaired", plain)
        repaired = only(scratch, "repaired/*.whl")
        tool("wheel", "unpack", "--dest", scratch / "tree", repaired)
        add_licences(only(scratch, "tree/*"))
        arguments.output.mkdir(parents=True, exist_ok=True)
        tool("wheel", "pack", "--dest-dir", arguments.output, only(scratch, "tree/*"))
    print(arguments.output / repaired.name)


if __name__ == "__main__":
    main()
