"""Vector bin packing on arrays."""

from dataclasses import dataclass, field
from datetime import timedelta
from typing import TYPE_CHECKING

from stowage import _native
from stowage._arguments import Effort, solve_options
from stowage._display import frame
from stowage._vectors import Numbers, Vectors, read_vectors, total
from stowage.results import Status

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True)
class Packing:
    """A bin for every item.

    Attributes:
        assignment: The bin of each item, from 0 to `bins` - 1.
        bins: How many are used.
        bin_types: The type of each bin, as a row of `capacity`.
        price: Of all the bins. With no `prices`, it is their number.
        lower_bound: No packing within the tolerance has a lower price.
        status: "OPTIMAL" if the price is the bound, else "STOPPED" if time ran out, else "FEASIBLE".
        tolerance: No bin holds more than its capacity times 1 + this.
        solve_seconds: The time in the solver, without the checks and conversions around it.
    """

    assignment: list[int] = field(repr=False)
    bins: int
    bin_types: list[int] = field(repr=False)
    price: float
    lower_bound: float
    status: Status
    tolerance: float
    solve_seconds: float = field(repr=False, compare=False)

    @property
    def contents(self) -> list[list[int]]:
        """The items of each bin."""
        contents: list[list[int]] = [[] for _ in range(self.bins)]
        for item, number in enumerate(self.assignment):
            contents[number].append(item)
        return contents

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each item."""
        rows = ((item, number, self.bin_types[number]) for item, number in enumerate(self.assignment))
        return frame(("item", "bin", "bin_type"), rows)


def pack(
    sizes: Numbers,
    capacity: Numbers,
    prices: Numbers | None = None,
    *,
    tolerance: float | None = None,
    effort: Effort = "balanced",
    seed: int = 0,
    threads: int = 0,
    time_limit: float | timedelta | None = None,
) -> Packing:
    """Puts every item in a bin, at the lowest price that it can find. There are any number of bins of each type.

    Args:
        sizes: A row for each item, with a number for each dimension; or one number for each item.
        capacity: A bin, in the form of an item; or a list of those, one for each type. One number serves for every
            dimension, and infinity is no limit.
        prices: One for each type; 1 by default. At equal prices, fewer bins are better.
        tolerance: By what share of its capacity a bin may be overfull, so that ten items of 0.1 share one. By default
            0 if all the numbers are whole, else 1e-9, or more for coarser floats: 1e-6 for float32.
        time_limit: In seconds. Every item has a bin, however short it is.

    The other arguments are those of `plan`.

    Raises:
        InputError: For a number that is negative or NaN, rows of unlike lengths, or an item that no bin holds.
    """
    solving = solve_options(effort=effort, seed=seed, threads=threads, time_limit=time_limit)
    return pack_vectors(read_vectors(sizes, capacity, prices, tolerance), solving)


def pack_vectors(vectors: Vectors, solving: _native.SolveOptions) -> Packing:
    if not vectors.sizes:
        return Packing([], 0, [], 0.0, 0.0, "OPTIMAL", vectors.tolerance, 0.0)
    assignment, bin_types, bound, stopped, seconds = _native.pack(
        vectors.dimensions, vectors.sizes, vectors.limits, vectors.prices, solving
    )
    price = total(map(vectors.prices.__getitem__, bin_types))
    # The two are rounded apart, in their last bits.
    optimal = bound >= price * (1 - 1e-15)
    status: Status = "OPTIMAL" if optimal else "STOPPED" if stopped else "FEASIBLE"
    return Packing(
        assignment, len(bin_types), bin_types, price, price if optimal else bound, status, vectors.tolerance, seconds
    )
