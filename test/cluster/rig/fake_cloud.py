"""Reads and steers the fake cloud through its journal; docs/fake-cloud.md gives the events and their fields."""

import json
from collections import Counter
from pathlib import Path

from tools.cluster.api import Objects


class FakeCloud:
    def __init__(self, journal: Path) -> None:
        self.journal = journal
        journal.touch()

    def lines(self, event: str | None = None) -> Objects:
        *finished, _ = self.journal.read_text().split("\n")
        return [line for line in map(json.loads, finished) if event in (None, line["event"])]

    def launches(self) -> Objects:
        return self.lines("launch")

    def machines(self) -> Objects:
        """The launch lines of the machines that still exist."""
        lines = self.lines()
        gone = {line["machine"] for line in lines if line["event"] == "terminate"}
        return [line for line in lines if line["event"] == "launch" and line["machine"] not in gone]

    def price_per_hour(self) -> float:
        return sum(machine["pricePerHour"] for machine in self.machines())

    def doubled_claims(self) -> list[str]:
        return [claim for claim, count in Counter(line["claim"] for line in self.launches()).items() if count > 1]

    def sell_out(self, **scope: object) -> None:
        self._append("sell-out", **scope)

    def restock(self, **scope: object) -> None:
        self._append("restock", **scope)

    def interrupt(self, machine: str, notice: str = "2m") -> None:
        self._append("interrupt", machine=machine, notice=notice)

    def lose(self, machine: str) -> None:
        self._append("lose", machine=machine)

    def set_delays(self, **delays: str) -> None:
        """Any of launch, boot and resources."""
        self._append("delays", **delays)

    def _append(self, event: str, **fields: object) -> None:
        with self.journal.open("ab", buffering=0) as journal:
            journal.write(json.dumps({"event": event, **fields}).encode() + b"\n")
