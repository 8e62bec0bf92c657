"""The GIL and Ctrl-C. A timeout here only ends a test that has failed."""

import itertools
import random
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pytest
import stowage
from samples import deployment
from stowage import _native

WEB = deployment("web", 30)


@pytest.fixture
def interrupted() -> Iterator[threading.Event]:
    """Set once Ctrl-C's handler has run."""
    event = threading.Event()

    def handle(*arguments: Any) -> None:
        event.set()
        raise KeyboardInterrupt

    before = signal.signal(signal.SIGINT, handle)
    yield event
    signal.signal(signal.SIGINT, before)


@pytest.fixture
def no_forced_switches() -> Iterator[None]:
    """Another thread then runs only where this one gives up the GIL."""
    before = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    yield
    sys.setswitchinterval(before)


@pytest.mark.usefixtures("no_forced_switches")
def test_ctrl_c_stops_a_solve(catalog: Path, interrupted: threading.Event) -> None:
    whole: list[stowage.Progress] = []
    stowage.plan(WEB, catalog=catalog, on_progress=whole.append)
    assert len(whole) > 1
    stages = []

    def press(progress: stowage.Progress) -> None:
        stages.append(progress.stage)
        signal.raise_signal(signal.SIGINT)
        stages.append("handled" if interrupted.wait(60) else "not handled during the solve")

    with pytest.raises(KeyboardInterrupt):
        stowage.plan(WEB, catalog=catalog, on_progress=press)
    assert stages == [whole[0].stage, "handled"]
    assert stowage.plan(WEB, catalog=catalog).status != "STOPPED"


@pytest.mark.usefixtures("no_forced_switches", "interrupted")
@pytest.mark.parametrize("items", [1000, 3000])
def test_another_thread_runs_during_a_pack_and_can_stop_it(items: int, monkeypatch: pytest.MonkeyPatch) -> None:
    generator = random.Random(1)
    sizes = [[generator.randint(100, 400) for _ in range(5)] for _ in range(items)]
    begun = threading.Event()
    native: Callable[..., Any] = _native.pack
    returned: list[Any] = []

    def announce(*arguments: Any) -> None:
        begun.set()
        # No bytecode runs between the return and the append, so only the call itself can have raised.
        returned.extend(itertools.starmap(native, [arguments]))

    def press() -> None:
        begun.wait()
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(_native, "pack", announce)
    presser = threading.Thread(target=press)
    presser.start()
    with pytest.raises(KeyboardInterrupt):
        stowage.pack(sizes, 1000, effort="thorough")
    presser.join()
    assert not returned


def test_solves_overlap_on_threads(catalog: Path) -> None:
    shared = stowage.Catalog(catalog)
    both_under_way = threading.Barrier(2, timeout=60)

    def solve(_: int) -> stowage.Plan:
        return stowage.plan(WEB, catalog=shared, on_progress=lambda _: both_under_way.wait())

    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(solve, range(2))) == [stowage.plan(WEB, catalog=shared)] * 2


def test_what_a_callback_raises_ends_the_solve(catalog: Path) -> None:
    with pytest.raises(ZeroDivisionError):
        stowage.plan(WEB, catalog=catalog, on_progress=lambda _: 1 / 0)
