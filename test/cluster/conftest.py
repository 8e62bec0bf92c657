"""The fixtures. Most tests need only `cluster`:

def test_pods_get_nodes(cluster):
    cluster.start_controller(steering="bind")
    cluster.api.apply(pool(), deployment("web", 10, cpu="1"))
    cluster.wait_until_running(10)
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import pytest
from rig.cluster import Cluster

from tools.cluster.control_plane import ROOT, ControlPlane, MissingProgram

SKIPPED = 77  # as CMakeLists.txt tells ctest
SEEDS = range(16)  # unless --seeds is given, or the test's file has SEEDS of its own

PlaneStarter = Callable[[Sequence[str]], AbstractContextManager[ControlPlane]]


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--stowage", type=Path, default=ROOT / "build/quick/bin/stowage", help="the program to test")
    parser.addoption("--seeds", metavar="FIRST:END", help="which random problems to try")


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "seed" in metafunc.fixturenames:
        given = metafunc.config.getoption("--seeds")
        seeds = range(*map(int, given.split(":"))) if given else getattr(metafunc.module, "SEEDS", SEEDS)
        metafunc.parametrize("seed", seeds)


@pytest.fixture(scope="session")
def start_plane(tmp_path_factory: pytest.TempPathFactory) -> PlaneStarter:
    """For a file that needs feature gates, and so a `plane` of its own."""

    @contextmanager
    def start(feature_gates: Sequence[str]) -> Iterator[ControlPlane]:
        try:
            control_plane = ControlPlane(tmp_path_factory.mktemp("plane"), feature_gates=feature_gates)
        except MissingProgram as error:
            pytest.exit(f"Skipped: {error}", SKIPPED)
        with control_plane:
            control_plane.install_stowage()
            yield control_plane

    return start


@pytest.fixture(scope="session")
def plane(start_plane: PlaneStarter) -> Iterator[ControlPlane]:
    with start_plane(()) as control_plane:
        yield control_plane


@pytest.fixture
def cluster(plane: ControlPlane, tmp_path: Path, request: pytest.FixtureRequest) -> Iterator[Cluster]:
    """An empty cluster. The test fails if a controller crashes, stops badly or is forbidden anything."""
    cluster = Cluster(plane, request.config.getoption("--stowage").resolve(), tmp_path)
    cluster.empty()
    yield cluster
    cluster.finish()
