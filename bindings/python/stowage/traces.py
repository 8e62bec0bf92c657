"""Pods that come and go, and readers for Alibaba's public traces of them.

    trace = stowage.traces.read_openb("openb_pod_list_default.csv").window(120 * DAY, 121 * DAY)

Times are in seconds.
"""

import csv
import io
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from stowage import _native
from stowage._arguments import Path, amount, integer, path_bytes, text
from stowage._display import frame
from stowage.errors import InputError, bad_argument

if TYPE_CHECKING:
    import pandas

__all__ = ["DAY", "GPU", "HOUR", "Trace", "TracePod", "read_dlrm", "read_openb", "read_tianchi"]

HOUR = 3600
DAY = 24 * HOUR
GPU = "nvidia.com/gpu"
_LONGEST = 3650 * DAY
_MOST_PODS = 10_000_000


def _units(field: str, value: Any) -> float:
    if isinstance(value, str):
        try:
            value = _native.units(value)
        except InputError as error:
            raise bad_argument(field, str(error)) from None
    return amount(field, value, 9e15)


@dataclass(frozen=True)
class TracePod:
    """A pod, which leaves at `departure` whether it has run or not. With None it stays.

    `requests` are in cores, bytes and units, or are quantities such as "512Mi". With `max_per_node`, the pod goes only
    where it makes at most that many of its `app`.
    """

    name: str
    requests: Mapping[str, Any]
    arrival: float = 0
    departure: float | None = None
    app: str = ""
    max_per_node: int | None = None

    def __post_init__(self) -> None:
        if not text("name", self.name):
            raise bad_argument("name", "a pod must have one")
        try:
            self._check()
        except InputError as error:
            raise InputError(f"pod {self.name}: {error}", object=f"pod {self.name}", field=error.field) from None

    def _check(self) -> None:
        if not isinstance(self.requests, Mapping):
            raise bad_argument("requests", f"expected a dict such as {{'cpu': 2}}, found {self.requests!r}")
        units = {text("requests", name): _units(f"requests.{name}", each) for name, each in self.requests.items()}
        object.__setattr__(self, "requests", {name: each for name, each in units.items() if each > 0})
        object.__setattr__(self, "arrival", amount("arrival", self.arrival, _LONGEST))
        if self.departure is not None:
            object.__setattr__(self, "departure", amount("departure", self.departure, _LONGEST))
            if self.departure < self.arrival:
                raise bad_argument("departure", f"{self.departure:g} is before its arrival, {self.arrival:g}")
        text("app", self.app)
        if self.max_per_node is not None:
            integer("max_per_node", self.max_per_node, 1, _MOST_PODS)
            if not self.app:
                raise bad_argument("max_per_node", "it counts the pods of an app, so the pod needs one")


class Trace:
    """Pods, in order of arrival. Unless a `duration` is given, it ends an hour after the last has come or gone."""

    def __init__(self, pods: Iterable[TracePod], duration: float | None = None) -> None:
        named: dict[str, TracePod] = {}
        for index, pod in enumerate(pods):
            if not isinstance(pod, TracePod):
                raise bad_argument(f"pods[{index}]", f"expected a TracePod, found a {type(pod).__name__}")
            if pod.name in named:
                raise bad_argument(f"pods[{index}]", f"another pod is named {pod.name} too")
            named[pod.name] = pod
        self.pods = tuple(sorted(named.values(), key=lambda pod: pod.arrival))
        last = max((pod.departure or pod.arrival for pod in self.pods), default=0)
        self.duration = last + HOUR if duration is None else amount("duration", duration, _LONGEST)

    def window(self, start: float, end: float) -> "Trace":
        """The time from `start` to `end`, with the clock set back to 0. Pods that were there already arrive at 0."""
        if not amount("start", start) < amount("end", end):
            raise bad_argument("end", f"{end:g} is not after the start, {start:g}")

        def shifted(pod: TracePod) -> TracePod:
            departure = None if pod.departure is None else pod.departure - start
            return replace(pod, arrival=max(pod.arrival - start, 0), departure=departure)

        present = (pod for pod in self.pods if pod.arrival < end and (pod.departure is None or pod.departure > start))
        return Trace(map(shifted, present), end - start)

    def where(self, keep: Callable[[TracePod], object]) -> "Trace":
        return Trace(filter(keep, self.pods), self.duration)

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each pod, with a column for each resource."""
        columns = ["name", "app", "arrival", "departure", "max_per_node"]
        resources = sorted({name for pod in self.pods for name in pod.requests})
        rows = (
            [*(getattr(pod, each) for each in columns), *(pod.requests.get(each, 0.0) for each in resources)]
            for pod in self.pods
        )
        return frame([*columns, *resources], rows)

    def __iter__(self) -> Iterator[TracePod]:
        return iter(self.pods)

    def __len__(self) -> int:
        return len(self.pods)

    def __repr__(self) -> str:
        return f"<Trace: {len(self)} pods over {self.duration / HOUR:g} hours>"


@dataclass(frozen=True)
class _Row:
    file: str
    line: int
    columns: Mapping[str, int]
    cells: Sequence[str]

    def fault(self, column: str, complaint: str) -> InputError:
        message = f"{self.file}:{self.line}: column {self.columns[column] + 1}, {column}: {complaint}"
        return InputError(message, file=self.file, line=self.line, field=column)

    def cell(self, column: str) -> str:
        return self.cells[self.columns[column]].strip()

    def name(self, column: str) -> str:
        if not (name := self.cell(column)) or not name.isprintable():
            raise self.fault(column, f"expected a name, found {name[:40]!r}")
        return name

    def number(self, column: str, least: float = 0, most: float = 1e6) -> float:
        cell = self.cell(column)
        if (
            not re.fullmatch(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?", cell)
            or not least <= float(cell) <= most
        ):
            raise self.fault(column, f"expected a number from {least:.0f} to {most:.0f}, found {cell[:40]!r}")
        return float(cell)

    def count(self, column: str, least: int = 0) -> int:
        if not (number := self.number(column, least)).is_integer():
            raise self.fault(column, f"expected a whole number, found {number:g}")
        return int(number)

    def times(self, empty_is_start: bool = False) -> tuple[float, float | None]:
        comes = 0 if empty_is_start and not self.cell("creation_time") else self.number("creation_time", most=_LONGEST)
        goes = self.number("deletion_time", most=_LONGEST) if self.cell("deletion_time") else None
        if goes is not None and goes < comes:
            raise self.fault("deletion_time", f"{goes:.0f} is before the creation_time, {comes:.0f}")
        return comes, goes


def _text_of(path: Path) -> str:
    file = os.fspath(path)
    try:
        with open(path_bytes("path", path), "rb") as stream:
            return stream.read().decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"{file}: cannot read it: {error.strerror}", "NOT_FOUND", file=file) from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{file}:{line}: this is not UTF-8 text; unpack it, or save it so", file=file, line=line
        ) from None


def _rows(path: Path, key: str, *needed: str) -> Iterator[_Row]:
    """The rows below the headings, which must name `key` and `needed`. No two rows may have one `key`."""
    file = os.fspath(path)
    reader = csv.reader(io.StringIO(_text_of(path), newline=""), strict=True, skipinitialspace=True)

    def fault(complaint: str, column: str | None = None) -> InputError:
        line = max(reader.line_num, 1)
        return InputError(f"{file}:{line}: {complaint}", file=file, line=line, field=column)

    try:
        filled = (cells for cells in reader if any(cell.strip() for cell in cells))
        headings = [each.strip().lower() for each in next(filled, [])]
        for column in (key, *needed):
            if headings.count(column) != 1:
                found = ",".join(headings)[:60]
                raise fault(f"expected one column {column} among headings parted by commas, found {found!r}", column)
        columns = {heading: index for index, heading in enumerate(headings)}
        lines: dict[str, int] = {}
        for cells in filled:
            if len(cells) < len(headings) or any(cell.strip() for cell in cells[len(headings) :]):
                first_odd = min(len(cells), len(headings)) + 1
                raise fault(f"column {first_odd}: found {len(cells)} cells under {len(headings)} headings")
            row = _Row(file, reader.line_num, columns, cells)
            if row.name(key).lower() in ("total", "sum"):
                raise row.fault(key, "this row looks like a sum of the others; delete it")
            if (first := lines.setdefault(row.name(key), row.line)) != row.line:
                raise row.fault(key, f"line {first} has {row.name(key)[:40]!r} too")
            yield row
    except csv.Error as error:
        raise fault(str(error)) from None


def read_openb(path: Path) -> Trace:
    """Alibaba's 2023 GPU trace, openb_pod_list_default.csv. A pod that shares a GPU there takes a whole one here."""
    pods = []
    for row in _rows(path, "name", "cpu_milli", "memory_mib", "num_gpu", "creation_time", "deletion_time"):
        if "gpu_spec" in row.columns and row.cell("gpu_spec"):
            raise row.fault("gpu_spec", "a choice of Alibaba's GPU models is not supported; empty it to take any")
        cpu, memory = row.number("cpu_milli", most=1e9) / 1000, row.number("memory_mib", most=1e9) * 2**20
        comes, goes = row.times()
        if goes != comes:
            pods.append(
                TracePod(row.name("name"), {"cpu": cpu, "memory": memory, GPU: row.count("num_gpu")}, comes, goes)
            )
    return Trace(pods)


def read_dlrm(path: Path) -> Trace:
    """Alibaba's 2025 GPU trace, disaggregated_DLRM_trace.csv, with its caps per node but no disk or RDMA."""
    sizes = ("cpu_request", "memory_request", "gpu_request")
    pods = []
    for row in _rows(
        path, "instance_sn", "app_name", *sizes, "max_instance_per_node", "creation_time", "deletion_time"
    ):
        cpu, memory, gpus = row.number("cpu_request"), row.number("memory_request") * 2**30, row.count("gpu_request")
        if (cap := row.count("max_instance_per_node", least=-1)) == 0:
            raise row.fault("max_instance_per_node", "expected -1 for no cap, or at least 1, found 0")
        comes, goes = row.times(empty_is_start=True)
        if goes != comes:
            requests = {"cpu": cpu, "memory": memory, GPU: gpus}
            pods.append(
                TracePod(row.name("instance_sn"), requests, comes, goes, row.name("app_name"), cap if cap > 0 else None)
            )
    return Trace(pods)


def read_tianchi(path: Path) -> Trace:
    """Alibaba's Tianchi 2018 apps, tianchi_apps.csv. It has no times, so all its pods arrive at once and stay."""
    pods: list[TracePod] = []
    for row in _rows(path, "app_id", "replicas", "cpu_cores", "memory_gb"):
        app, replicas = f"app{row.name('app_id')}", row.count("replicas")
        if len(pods) + replicas > _MOST_PODS:
            raise row.fault("replicas", "these make over ten million pods")
        requests = {"cpu": row.number("cpu_cores"), "memory": row.number("memory_gb") * 2**30}
        pods += (TracePod(f"{app}-{index}", requests, app=app) for index in range(replicas))
    return Trace(pods)
