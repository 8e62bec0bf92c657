"""The fixtures. Most tests need only `cluster`:

def test_pods_get_nodes(cluster):
    cluster.start_controller(steering="bind")
    cluster.api.apply(pool(), deployment("web", 10, cpu="1"))
    cluster.wait_until_running(10)
"""

from collections.abc import Iterator
from pathlib import Path

import pytest
from rig.cluster import Cluster

from tools.cluster.control_plane import ROOT, ControlPlane, MissingProgram

SKIPPED = 77  # as CMakeLists.txt tells ctest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--stowage", type=Path, default=ROOT / "build/quick/bin/stowage", help="the program to test")
    parser.addoption("--seeds", default="0:16", metavar="FIRST:END", help="which random problems to try")


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "seed" in metafunc.fixturenames:
        metafunc.parametrize("seed", range(*map(int, metafunc.config.getoption("--seeds").split(":"))))


@pytest.fixture(scope="session")
def plane(tmp_path_factory: pytest.TempPathFactory) -> Iterator[ControlPlane]:
    try:
        control_plane = ControlPlane(tmp_path_factory.mktemp("plane"))
    except MissingProgram as error:
        pytest.exit(f"Skipped: {error}", SKIPPED)
    with control_plane:
        control_plane.install_stowage()
        yield control_plane


@pytest.fixture
def cluster(plane: ControlPlane, tmp_path: Path, request: pytest.FixtureRequest) -> Iterator[Cluster]:
    """An empty cluster. The test fails if a controller crashes, stops badly or is forbidden anything."""
    cluster = Cluster(plane, request.config.getoption("--stowage").resolve(), tmp_path)
    cluster.empty()
    yield cluster
    cluster.finish()
