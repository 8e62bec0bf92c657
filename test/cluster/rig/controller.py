"""One replica of `stowage run`, or of a program with its flags."""

import os
import signal
from collections.abc import Mapping, Sequence
from pathlib import Path

import urllib3

from tools.cluster.process import Process, free_ports


def command_line(flags: Mapping[str, object]) -> list[str]:
    """dry_run=True is --dry-run, a list repeats its flag, and None leaves it out."""
    words = []
    for name, value in flags.items():
        for each in value if isinstance(value, list) else [value]:
            if each is not None:
                words += ["--" + name.replace("_", "-"), *([] if each is True else [str(each)])]
    return words


def bare_environment(home: Path) -> dict[str, str]:
    """Nothing in it leads to the developer's clusters or clouds."""
    kept = {name: value for name, value in os.environ.items() if name == "PATH" or name.endswith("SAN_OPTIONS")}
    return kept | {"HOME": str(home), "AWS_EC2_METADATA_DISABLED": "true"}


class Controller(Process):
    """`stop`, `kill` and `wait` end it on purpose. Any other end fails the test."""

    def __init__(
        self, program: Sequence[str | Path], flags: Mapping[str, object], log: Path, environment: Mapping[str, str]
    ) -> None:
        self.address = f"127.0.0.1:{free_ports(1)[0]}"
        self.should_run = True
        super().__init__([*program, *command_line({"listen": self.address, **flags})], log, environment)

    def wait(self, seconds: float = 120) -> int:
        self.should_run = False
        return super().wait(seconds)

    def kill(self) -> None:
        self.should_run = False
        super().kill()

    def pause(self) -> None:
        self.send_signal(signal.SIGSTOP)

    def resume(self) -> None:
        self.send_signal(signal.SIGCONT)

    def get(self, path: str) -> tuple[int, str]:
        """The status and body of one of its pages. The status is 0 if it does not answer."""
        try:
            response = urllib3.request("GET", f"http://{self.address}{path}", retries=False, timeout=30)
        except urllib3.exceptions.HTTPError as error:
            return 0, str(error)
        return response.status, response.data.decode()

    def is_ready(self) -> bool:
        return self.get("/readyz")[0] == 200

    def metrics(self) -> dict[str, float]:
        """By name with its labels, as printed: 'stowage_nodes{pool="default"}'."""
        status, page = self.get("/metrics")
        assert status == 200, page
        samples = (line.rpartition(" ") for line in page.splitlines() if line and not line.startswith("#"))
        return {name: float(value) for name, _, value in samples}
