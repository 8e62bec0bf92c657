"""Checks of the arguments that the functions share. Each raises InputError, with the argument as its `field`."""

import math
import numbers
import operator
import os
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, TypedDict

from stowage import _native
from stowage.errors import bad_argument

Effort = Literal["fast", "balanced", "thorough"]
Path = str | os.PathLike[str]
EPOCH = datetime.fromtimestamp(0, UTC)


@dataclass(frozen=True)
class Progress:
    """The best so far, once a stage of a solve has ended."""

    stage: str
    price_per_hour: float
    pods_left_out: int


class SolveOptions(TypedDict, total=False):
    """The keywords of `solve_options`."""

    effort: Effort
    seed: int
    threads: int
    time_limit: float | timedelta | None


def one_of(field: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise bad_argument(field, f"expected one of {', '.join(choices)}, found {value!r}")
    return value


def integer(field: str, value: Any, least: int, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not least <= int(value) <= most:
        raise bad_argument(field, f"expected a whole number from {least} to {most}, found {value!r}")
    return operator.index(value)


def amount(field: str, value: Any, most: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not 0 <= float(value) <= most:
        wanted = "that is not negative" if most == math.inf else f"from 0 to {most:g}"
        raise bad_argument(field, f"expected a number {wanted}, found {value!r}")
    return float(value)


def text(field: str, value: object) -> str:
    if not isinstance(value, str) or not value.isprintable():
        raise bad_argument(field, f"expected printable text, found {value!r}")
    return value


def path_bytes(field: str, path: Path) -> bytes:
    encoded = os.fsencode(path)
    if not encoded or b"\0" in encoded:
        raise bad_argument(field, f"{path!r} is no path")
    return encoded


def micros(field: str, time: datetime | str) -> int:
    """Since the epoch. A time without a zone is refused, as it would differ from host to host."""
    try:
        parsed = datetime.fromisoformat(time) if isinstance(time, str) else time
        return (parsed - EPOCH) // timedelta(microseconds=1)
    except (TypeError, ValueError):
        raise bad_argument(
            field, f"expected a time with a zone, such as 2030-01-02T03:04:05Z, found {time!r}"
        ) from None


def solve_options(
    on_progress: Callable[[Progress], object] | None = None,
    /,
    *,
    effort: Effort = "balanced",
    seed: int = 0,
    threads: int = 0,
    time_limit: float | timedelta | None = None,
) -> _native.SolveOptions:
    if isinstance(time_limit, timedelta):
        time_limit = time_limit.total_seconds()
    efforts = _native.Effort.__members__
    return _native.SolveOptions(
        efforts[one_of("effort", effort, efforts)],
        integer("seed", seed, 0, 2**63 - 1),
        integer("threads", threads, 0, 1024),
        None if time_limit is None else amount("time_limit", time_limit),
        None if on_progress is None else lambda *fields: on_progress(Progress(*fields)),
    )
