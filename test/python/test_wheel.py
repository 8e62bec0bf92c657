"""Wraps the module that the build made in a wheel, and uses that as a stranger would."""

import re
import subprocess
import sys
import venv
from pathlib import Path

from samples import ROOT, SHOP
from stowage import _native

# What every manylinux system has.
SYSTEM = re.compile(r"(ld-linux.*|linux-vdso|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|z))\.so.*")
PROGRAM = """
import sys, stowage
plan = stowage.plan(sys.argv[1], effort="fast")
print(plan.price_per_hour > 0, "<!doctype html>" in plan.to_html(), stowage.pack([1 / 3] * 30, 1).bins)
"""


def run(*command: object, **options: object) -> str:
    return subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, text=True, check=True, **options).stdout  # type: ignore[call-overload]


def test_the_wheel_stands_alone(tmp_path: Path) -> None:
    builder = ROOT / "bindings/python/build_wheel.py"
    wheel = Path(run(sys.executable, builder, "--module", _native.__file__, "--output", tmp_path).strip())
    assert wheel.name.startswith(f"stowage-{_native.version}-") and "manylinux" in wheel.name

    venv.create(tmp_path / "venv")
    python = tmp_path / "venv/bin/python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-index", wheel, env={})
    assert run(python, "-c", PROGRAM, SHOP, env={}, cwd=tmp_path).split() == ["True", "True", "10"]

    (site,) = tmp_path.glob("venv/lib/*/site-packages")
    assert (site / "stowage/py.typed").exists() and (site / "stowage/_native.pyi").exists()
    (module,) = site.glob("stowage/_native.*.so")
    outside = [Path(line.split()[0]).name for line in run("ldd", module).splitlines() if str(site) not in line]
    assert [name for name in outside if not SYSTEM.fullmatch(name)] == []
    assert run("nm", "--dynamic", "--defined-only", "--just-symbols", module).split() == ["PyInit__native"]

    (licences,) = site.glob("stowage-*.dist-info/licenses")
    assert "Apache License" in (licences / "LICENSE").read_text()
    notices = {each.name for each in (licences / "bundled").iterdir()}
    assert {"libyaml-0-2", "pybind11-dev", "Apache-2.0", "README"} <= notices
    assert any(site.glob("stowage.libs/libClp*")) == ("coinor-libclp1" in notices)
