"""Reads and steers the fake cloud through its journal; docs/fake-cloud.md gives the events and their fields."""

import json
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

from tools.cluster.api import Object, Objects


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

    def boot(self, machine: str) -> None:
        """Whatever the delay."""
        self._append("boot", machine=machine, time=datetime.now(UTC).isoformat())

    def lose(self, machine: str) -> None:
        self._append("lose", machine=machine)

    def hide(self, machine: str) -> None:
        self._append("hide", machine=machine)

    def start_by_hand(self, name: str, like: Object) -> None:
        """A machine like the one of that launch line, with none of the labels and taints that a claim would give it."""
        ours = ("stowage.dev/claim", "karpenter.sh/nodepool")
        labels = {key: value for key, value in like["node"]["labels"].items() if key not in ours}
        node = like["node"] | {"labels": labels | {"kubernetes.io/hostname": name}, "taints": []}
        self._append(**like | {"machine": f"fake://{name}", "claim": name, "token": "", "node": node})

    def backdate(self, time: str) -> None:
        """Makes every machine this old. No controller may be running."""
        lines = [line | {"time": time} if line["event"] == "launch" else line for line in self.lines()]
        self.journal.write_text("".join(json.dumps(line) + "\n" for line in lines))

    def set_delays(self, **delays: str) -> None:
        """Any of launch, boot, resources and shutdown."""
        self._append("delays", **delays)

    def set_inspection(self, selections: Objects, findings: Objects) -> None:
        self._append("inspection", selections=selections, findings=findings)

    def _append(self, event: str, **fields: object) -> None:
        with self.journal.open("ab", buffering=0) as journal:
            journal.write(json.dumps({"event": event, **fields}).encode() + b"\n")
