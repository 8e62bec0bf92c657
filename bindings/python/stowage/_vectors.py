"""Reads the arrays of `pack`: lists, or anything with a `tolist`, as NumPy, pandas and PyTorch have."""

import math
import sys
from array import array
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from itertools import chain
from typing import Any

from stowage import _native
from stowage._arguments import amount
from stowage.errors import InputError, bad_argument

Numbers = float | Iterable[float] | Iterable[Iterable[float]]

# By a type's name: the default tolerance, and below what its whole numbers are surely not rounded fractions.
_DOUBLE = (1e-9, 2.0**50)
_COARSER = {"bfloat16": (2e-2, 2.0**5), "float16": (2e-3, 2.0**8), "float32": (1e-6, 2.0**21)}


@dataclass
class _Array:
    values: "array[float]"
    rank: int
    width: int  # of a row; 1 below rank 2
    precision: tuple[float, float]

    def is_whole(self) -> bool:
        finite = [value for value in self.values if value != math.inf] if math.inf in self.values else self.values
        return all(map(float.is_integer, finite)) and max(finite, default=0) < self.precision[1]


def _is_list(value: Any) -> bool:
    is_sequence = isinstance(value, Iterable) and not isinstance(value, (str, bytes, Mapping, Set))
    return is_sequence and getattr(value, "ndim", 1) > 0


def _listed(value: Any, types: set[Any]) -> Any:
    """Plain lists and numbers in place of an array, whose type is added to `types`."""
    if type(value) in (list, tuple):
        return value
    if hasattr(value, "to_numpy"):
        if getattr(value, "ndim", 1) == 2:
            types.update(value.dtypes)
        value = value.to_numpy()
    if hasattr(value, "tolist"):
        types.add("float32" if getattr(value, "typecode", "") == "f" else getattr(value, "dtype", None))
        return value.tolist()
    return list(value) if _is_list(value) else value


def _fault(name: str, flat: Iterable[Any], rank: int, width: int, may_be_infinite: bool) -> InputError | None:
    for at, value in enumerate(flat):
        try:
            number = array("d", [value])[0]
        except (TypeError, OverflowError):
            number = math.nan
        if not number >= 0 or (number == math.inf and not may_be_infinite):
            field = name + ("", f"[{at}]", f"[{at // width}][{at % width}]")[rank]
            wanted = "a number" if may_be_infinite else "a finite number"
            return bad_argument(field, f"expected {wanted} that is not negative, found {value!r:.60}")
    return None


def _read(name: str, given: Any, may_be_infinite: bool = False) -> _Array:
    types: set[Any] = set()
    flat = _listed(given, types)
    rank, width = 1, 1
    if not isinstance(flat, list | tuple):
        flat, rank = [flat], 0
    elif flat and _is_list(flat[0]):
        rows = flat if set(map(type, flat)) <= {list, tuple} else [_listed(row, types) for row in flat]
        rank, width = 2, len(rows[0])
        if width == 0:
            raise bad_argument(f"{name}[0]", "expected at least one dimension")
        for at, row in enumerate(rows):
            if type(row) not in (list, tuple) or len(row) != width:
                raise bad_argument(f"{name}[{at}]", f"expected {width} numbers, as {name}[0] has, found {row!r:.60}")
        flat = list(chain.from_iterable(rows))
    try:
        values = array("d", flat)
    except (TypeError, OverflowError):
        values = array("d", [math.nan])
    # One quick look passes nearly all input. A NaN makes the sum one.
    if not (sum(values) < math.inf and min(values, default=0) >= 0):
        if fault := _fault(name, flat, rank, width, may_be_infinite):
            raise fault
    names = " ".join(map(str, types.union(map(type, flat)))).lower()
    return _Array(values, rank, width, next((each for key, each in _COARSER.items() if key in names), _DOUBLE))


@dataclass
class Vectors:
    """Rows of `dimensions` numbers in flat arrays. `limits` are the capacities with the tolerance."""

    dimensions: int
    sizes: "array[float]"
    capacities: "array[float]"
    limits: "array[float]"
    prices: "array[float]"
    tolerance: float

    @property
    def items(self) -> int:
        return len(self.sizes) // self.dimensions

    def row(self, values: "array[float]", index: int) -> "array[float]":
        return values[index * self.dimensions : (index + 1) * self.dimensions]


def read_vectors(sizes: Numbers, capacity: Numbers, prices: Numbers | None, tolerance: float | None) -> Vectors:
    items = _read("sizes", sizes)
    bins = _read("capacity", capacity, may_be_infinite=True)
    costs = None if prices is None else _read("prices", prices)
    if items.rank == 0:
        raise bad_argument("sizes", "expected a number or a row of them for each item, found one number")
    if not bins.values:
        raise bad_argument("capacity", "expected at least one type of bin")
    if costs is not None and costs.rank == 2:
        raise bad_argument("prices", "expected one number for each type of bin, found rows")

    dimensions, capacities = items.width, bins.values
    if not items.values:  # they have no shape, so any that suits the rest will do
        dimensions = bins.width if bins.rank == 2 or (costs and len(costs.values) > 1) else len(capacities)
    elif bins.rank == 0:
        capacities = capacities * dimensions
    elif (width := len(capacities) if bins.rank == 1 and items.rank == 2 else bins.width) != dimensions:
        raise bad_argument("capacity", f"a bin has {width} dimensions, and an item has {dimensions}")
    types = len(capacities) // dimensions
    if costs is not None and len(costs.values) != types:
        raise bad_argument("prices", f"expected one for each of {types} types of bin, found {len(costs.values)}")
    if len(items.values) > _native.most_items * dimensions:
        raise bad_argument("sizes", f"expected at most {_native.most_items} items")

    if tolerance is None:
        tolerance = 0.0 if items.is_whole() and bins.is_whole() else max(items.precision[0], bins.precision[0])
    factor = 1 + amount("tolerance", tolerance, 1)
    limits = array("d", [each if each == math.inf else min(each * factor, sys.float_info.max) for each in capacities])
    each_price = array("d", [1.0]) * types if costs is None else costs.values
    return Vectors(dimensions, items.values, capacities, limits, each_price, float(tolerance))


def total(values: Iterable[float]) -> float:
    try:
        return math.fsum(values)
    except OverflowError:
        return math.inf
