"""What ./dev cluster does around either kind of cluster."""

import fcntl
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from tools.cluster.api import ApiError
from tools.cluster.control_plane import MissingProgram

ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def until_interrupted(folder: Path, run: Callable[[], None]) -> None:
    """Empties `folder`, unless another cluster is using it, and turns failures into messages."""
    for ending in ENDINGS:
        signal.signal(ending, signal.default_int_handler)
    folder.parent.mkdir(exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            sys.exit(f"A cluster is already running in {folder}.")
        shutil.rmtree(folder, ignore_errors=True)
        try:
            run()
        except KeyboardInterrupt:
            print("Stopped.")
        except (ApiError, MissingProgram, RuntimeError, TimeoutError, subprocess.CalledProcessError) as error:
            sys.exit(str(error))
