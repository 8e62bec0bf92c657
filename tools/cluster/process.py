"""Child processes that log to a file and never outlive this one."""

import random
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

PATIENCE_SECONDS = 180


def free_ports(count: int) -> list[int]:
    """Below the kernel's ephemeral range, so that no client takes the port of a server while it restarts."""
    ports: list[int] = []
    for port in random.SystemRandom().sample(range(20_000, 32_000), 1000):
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        ports.append(port)
        if len(ports) == count:
            return ports
    raise RuntimeError("found no free ports on 127.0.0.1")


class Process:
    """Start it from the main thread: the kernel kills the child when the thread that started it ends."""

    def __init__(self, command: Sequence[str | Path], log: Path, environment: Mapping[str, str] | None = None) -> None:
        self.log = log
        with log.open("ab") as output:
            self._child = subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", "--", *command],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=environment,
                start_new_session=True,  # so that Ctrl-C reaches only the parent, which stops its children in order
            )

    @property
    def pid(self) -> int:
        return self._child.pid

    @property
    def exit_code(self) -> int | None:
        return self._child.poll()

    def output(self) -> str:
        return self.log.read_text(errors="replace")

    def tail(self, lines: int = 30) -> str:
        return "\n".join([f"--- the end of {self.log}", *self.output().splitlines()[-lines:]])

    def check_running(self) -> None:
        if self.exit_code is not None:
            raise RuntimeError(f"{self.log.stem} ended with code {self.exit_code}\n{self.tail()}")

    def wait_for(self, ready: Callable[[], object], pause: float = 0.1) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not ready():
            self.check_running()
            if time.monotonic() > deadline:
                raise TimeoutError(f"{self.log.stem} was not ready after {PATIENCE_SECONDS} s\n{self.tail()}")
            time.sleep(pause)

    def send_signal(self, number: signal.Signals) -> None:
        self._child.send_signal(number)

    def wait(self, seconds: float = PATIENCE_SECONDS) -> int:
        """Returns the exit code. A child that takes longer than `seconds` to end is killed."""
        try:
            return self._child.wait(seconds)
        except subprocess.TimeoutExpired:
            self._child.kill()
            return self._child.wait()

    def stop(self, seconds: float = 60) -> int:
        self._child.terminate()
        return self.wait(seconds)

    def kill(self) -> None:
        self._child.kill()
        self._child.wait()
