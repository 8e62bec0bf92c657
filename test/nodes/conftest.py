from collections.abc import Iterator
from pathlib import Path

import pytest
from nodes_rig import Nodes

from tools.cluster.control_plane import ROOT
from tools.cluster.real.cluster import real_cluster


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--stowage", type=Path, default=ROOT / "build/release/bin/stowage", help="the program to test")


@pytest.fixture(scope="session")
def cluster(tmp_path_factory: pytest.TempPathFactory, pytestconfig: pytest.Config) -> Iterator[Nodes]:
    """The chart is installed, and there is no pool."""
    folder = tmp_path_factory.mktemp("nodes")
    stowage = pytestconfig.getoption("--stowage").resolve()
    with real_cluster(folder, stowage, folder / "images") as real:
        real.install(["--consolidation-interval=2s", "--payback-horizon=0"])
        yield Nodes(real, stowage, folder)
