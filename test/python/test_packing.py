import itertools
import math
import random
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy
import pandas
import pytest
import stowage
from samples import ROOT, program


def checked(sizes: Any, capacity: Any, prices: Any = None, **options: Any) -> stowage.Packing:
    """Packs, and checks all that a Packing promises but its bound."""
    packing = stowage.pack(sizes, capacity, prices, **options)
    rows = numpy.asarray(sizes, float).reshape(len(sizes), -1)
    types = numpy.asarray(capacity, float)
    types = types.reshape(-1, rows.shape[1]) if types.ndim else numpy.full((1, rows.shape[1]), types)
    assert len(packing.assignment) == len(rows)
    assert set(packing.assignment) == set(range(packing.bins)) and len(packing.bin_types) == packing.bins
    for items, kind in zip(packing.contents, packing.bin_types, strict=True):
        for column, room in zip(rows[items].T, types[kind], strict=True):
            assert math.fsum(column) <= room * (1 + packing.tolerance)
    assert packing.price == math.fsum(1 if prices is None else prices[kind] for kind in packing.bin_types)
    assert packing.lower_bound <= packing.price
    assert (packing.status == "OPTIMAL") == (packing.lower_bound == packing.price)
    return packing


@pytest.mark.parametrize("scale", [1, 3, 1e-300, 1e-9, 7e12, 1e300])
@pytest.mark.parametrize("parts", [3, 7, 10])
def test_equal_parts_fill_their_bins_at_any_scale(scale: float, parts: int) -> None:
    packing = checked([scale / parts] * 10 * parts, scale)
    assert (packing.bins, packing.lower_bound, packing.status) == (10, 10, "OPTIMAL")


@pytest.mark.parametrize(
    "sizes",
    [
        numpy.full(30, 1 / 3, numpy.float32),
        numpy.full((100, 2), 0.1, numpy.float32),
        numpy.full(100, 0.1, numpy.float16),
        numpy.full((4, 100), 0.1).T[:, ::2],
        list(numpy.full(100, 0.1, numpy.float32)),
        list(numpy.full((100, 2), 0.1, numpy.float32)),
        pandas.DataFrame({"cpu": numpy.full(100, 0.1, numpy.float32), "memory": 0.1}),
        pandas.Series([0.1] * 100),
        [Fraction(1, 3)] * 30,
    ],
)
def test_arrays_of_every_kind(sizes: Any) -> None:
    assert checked(sizes, 1).bins == 10


def test_dimensions_scale_apart() -> None:
    assert checked([[1e-12 / 3, 1e15 / 3, 0]] * 30, [1e-12, 1e15, 0]).bins == 10
    assert checked([[0.5, 1e9]] * 6, [1, math.inf]).bins == 3


def test_what_is_too_large_by_little_does_not_fit() -> None:
    assert checked([0.5 + 1e-8] * 4, 1).lower_bound == 4
    assert checked([0.5 + 1e-8] * 4, 1, tolerance=1e-6).bins == 2
    whole = checked([5 * 10**10 + 1, 5 * 10**10], 10**11)
    assert (whole.bins, whole.lower_bound, whole.tolerance) == (2, 2, 0)


def test_no_bin_is_overfull_where_rounding_hides_it() -> None:
    assert checked([2**48 + 1, 2**48], 2**49).bins == 2
    assert checked([1] + [1e-13] * 50_000, 1, effort="fast").bins == 2
    assert checked([[1e-20, 1]] * 4 + [[1, 0]], [[1e-20, 4], [1, 0]]).bins == 5


def test_types_and_prices() -> None:
    packing = checked([[1, 1]] * 10, [[2, 2], [8, 8]], [0.1, 0.3])
    assert (sorted(packing.bin_types), packing.price, packing.status) == ([0, 1], 0.4, "OPTIMAL")
    assert packing.to_frame().groupby("bin_type").size().tolist() == [2, 8]
    for scale in (1e-200, 1 / 3, 1e200):
        assert sorted(checked([1] * 10, [2, 8], [scale, 3 * scale]).bin_types) == [0, 1]
    assert checked([1] * 8, [2, 8]).bin_types == [1]
    assert checked([1] * 8, [2, 8], [1e-30, 1e30]).bin_types == [0] * 4


def test_free_bins_are_packed_as_tightly() -> None:
    generator = random.Random(1)
    sizes = [[generator.randint(10, 60), generator.randint(10, 60)] for _ in range(40)]
    paid = checked(sizes, [100, 100])
    free = checked(sizes, [100, 100], [0])
    assert (free.bins, free.price, free.lower_bound) == (paid.bins, 0, 0)
    assert checked(sizes, [[100, 100], [500, 500]], [0, 1]).bin_types == [0] * paid.bins


def partitions(items: list[int]) -> Iterator[list[list[int]]]:
    if not items:
        yield []
        return
    for rest in partitions(items[1:]):
        yield [[items[0]], *rest]
        for at in range(len(rest)):
            yield [*rest[:at], [items[0], *rest[at]], *rest[at + 1 :]]


@pytest.mark.parametrize("seed", range(25))
def test_the_bound_holds_against_every_packing_in_exact_fractions(seed: int) -> None:
    generator = random.Random(seed)
    unit = Fraction(10) ** generator.randint(-12, 12) / generator.choice([3, 7, 10])
    sizes = [[generator.randint(0, 4) * unit for _ in range(2)] for _ in range(6)]
    types = [[generator.randint(4, 9) * unit for _ in range(2)] for _ in range(3)]
    prices = [generator.uniform(0.5, 2) * 10 ** (seed - 12) for _ in types]

    def price_of(items: list[int]) -> float:
        load = [sum(sizes[item][d] for item in items) for d in range(2)]
        fitting = (p for p, room in zip(prices, types, strict=True) if load[0] <= room[0] and load[1] <= room[1])
        return min(fitting, default=math.inf)

    best = min(math.fsum(map(price_of, bins)) for bins in partitions(list(range(6))))
    packing = checked(sizes, types, prices)
    assert best * (1 - 1e-6) <= packing.lower_bound <= best <= packing.price <= best * (1 + 1e-6)


def test_whole_numbers_pack_as_in_the_cpp_benchmark(tmp_path: Path) -> None:
    generator = random.Random(3)
    lines = [f"{generator.randint(20, 45)} {generator.randint(1, 60)} {generator.randint(1, 3)}" for _ in range(60)]
    (tmp_path / "mixed.vbp").write_text("\n".join(["2", "100 100", "60", *lines]))
    for path in [tmp_path / "mixed.vbp", *ROOT.parent.glob("shared/data/vector-packing/*.vbp")]:
        dimensions, *numbers = map(int, path.read_text().split())
        rows = numpy.reshape(numbers[dimensions + 1 :], (-1, dimensions + 1))
        packing = checked(rows[:, :-1].repeat(rows[:, -1], axis=0), numbers[:dimensions], effort="fast")
        _, bins, bound, _ = program("fast", path, name="vector_packing").splitlines()[-1].split()
        assert packing.bins <= int(bins) and packing.lower_bound >= float(bound), path


def test_every_item_has_a_bin_however_short_the_time() -> None:
    generator = random.Random(2)
    packing = checked([[generator.random(), generator.random()] for _ in range(2000)], 1, time_limit=0)
    assert packing.status == "STOPPED" and packing.bins < 1500


def test_nothing_and_zeros() -> None:
    for sizes, capacity in itertools.product([[], numpy.zeros((0, 2))], [1, [1, 2], [[1, 2], [3, 4]]]):
        packing = stowage.pack(sizes, capacity)
        assert (packing.assignment, packing.bins, packing.lower_bound) == ([], 0, 0)
    assert checked([0] * 500, 0).bins == 1


@pytest.mark.parametrize(
    ("arguments", "field", "words"),
    [
        (([1, 5], 4), "sizes[1]", "no bin holds an item of size 5"),
        (([[2, 2]], [[1, 3], [3, 1]]), "sizes[0]", "no bin holds"),
        (([[1, 1], [1, math.nan]], 4), "sizes[1][1]", "found nan"),
        (([1, -1], 4), "sizes[1]", "not negative"),
        (([math.inf], math.inf), "sizes[0]", "finite"),
        (([1, "2"], 4), "sizes[1]", "found '2'"),
        (([1, None], 4), "sizes[1]", "found None"),
        (([10**400], 4), "sizes[0]", "finite"),
        (([[1, 1], [1]], 4), "sizes[1]", "expected 2 numbers"),
        (([[1, 1], 1], 4), "sizes[1]", "expected 2 numbers"),
        (([1, [1, 1]], 4), "sizes[1]", "found [1, 1]"),
        ((numpy.ones((2, 2, 2)), 4), "sizes[0][0]", "found [1.0, 1.0]"),
        (([[], []], 4), "sizes[0]", "at least one dimension"),
        ((3, 4), "sizes", "for each item"),
        (({1: 2}, 4), "sizes", "found {1: 2}"),
        (([[1, 1]], [4, 4, 4]), "capacity", "3 dimensions"),
        (([1], [[4, 4]]), "capacity", "2 dimensions"),
        (([1], []), "capacity", "at least one"),
        (([1], math.nan), "capacity", "found nan"),
        (([1], [4, 8], [1]), "prices", "each of 2 types"),
        (([1], [4, 8], [1, -1]), "prices[1]", "not negative"),
    ],
)
def test_bad_input_is_named(arguments: tuple[Any, ...], field: str, words: str) -> None:
    with pytest.raises(stowage.InputError) as caught:
        stowage.pack(*arguments)
    assert caught.value.field == field and words in str(caught.value)
