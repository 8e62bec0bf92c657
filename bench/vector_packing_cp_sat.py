"""Sets `stowage.pack` beside OR-Tools' CP-SAT on .vbp files, at equal time, and prints a Markdown table.

Stowage does the work of its effort, and CP-SAT then gets as many seconds as that took, on the same cores. The time to
build its model, and to find the packing that it starts from, is not counted.
"""

import argparse
import math
import random
import statistics
import time
from dataclasses import astuple, dataclass
from pathlib import Path

import stowage
from ortools.sat.python import cp_model

Vector = list[int]


@dataclass(frozen=True)
class Outcome:
    bins: int
    bound: int
    seconds: float


def read_instance(path: Path) -> tuple[list[Vector], Vector]:
    """The items and the bin. bench/vector_packing.cc describes the file."""
    dimensions, *numbers = map(int, path.read_text().split())
    capacity, lines, rest = numbers[:dimensions], numbers[dimensions], numbers[dimensions + 1 :]
    rows = [rest[at : at + dimensions + 1] for at in range(0, len(rest), dimensions + 1)]
    if len(rows) != lines or len(rest) != lines * (dimensions + 1):
        raise ValueError(f"{path}: expected {lines} lines of {dimensions + 1} numbers")
    return [row[:-1] for row in rows for _ in range(row[-1])], capacity


def first_fit(sizes: list[Vector], capacity: Vector) -> list[int]:
    rooms: list[Vector] = []
    assignment = []
    for size in sizes:
        fitting = (b for b, room in enumerate(rooms) if all(s <= r for s, r in zip(size, room, strict=True)))
        chosen = next(fitting, len(rooms))
        if chosen == len(rooms):
            rooms.append(capacity)
        rooms[chosen] = [r - s for s, r in zip(size, rooms[chosen], strict=True)]
        assignment.append(chosen)
    return assignment


def count_bins(sizes: list[Vector], capacity: Vector, assignment: list[int]) -> int:
    judged = stowage.score(sizes, assignment, capacity=capacity, effort="fast")
    if not judged:
        raise ValueError(judged.violations[0].message)
    return judged.bins


def run_stowage(sizes: list[Vector], capacity: Vector, effort: stowage.Effort) -> Outcome:
    start = time.perf_counter()
    packing = stowage.pack(sizes, capacity, effort=effort)
    seconds = time.perf_counter() - start
    return Outcome(count_bins(sizes, capacity, packing.assignment), round(packing.lower_bound), seconds)


def run_cp_sat(items: list[Vector], capacity: Vector, seconds: float, workers: int) -> Outcome:
    """The assignment model, with what an expert would add.

    First-fit decreasing gives it a complete hint and the most bins. Against symmetry, the bins are used in order, and
    item i may only be in the first i + 1. The items' volume gives the fewest bins.
    """
    sizes = sorted(items, key=lambda size: -sum(s / c for s, c in zip(size, capacity, strict=True)))
    hint = first_fit(sizes, capacity)
    most = max(hint) + 1
    fewest = max(-(-sum(size[d] for size in sizes) // room) for d, room in enumerate(capacity))

    model = cp_model.CpModel()
    used = [model.new_bool_var("") for _ in range(most)]
    put = [[model.new_bool_var("") for _ in range(min(i + 1, most))] for i in range(len(sizes))]
    for choices, hinted in zip(put, hint, strict=True):
        model.add_exactly_one(choices)
        for b, choice in enumerate(choices):
            model.add_hint(choice, b == hinted)
    for b in range(most):
        model.add_hint(used[b], True)
        column = [choices[b] for choices in put[b:]]
        for d, room in enumerate(capacity):
            model.add(cp_model.LinearExpr.weighted_sum(column, [size[d] for size in sizes[b:]]) <= room * used[b])
        if b < fewest:
            model.add(used[b] == 1)
        elif b > 0:
            model.add_implication(used[b], used[b - 1])
    model.minimize(sum(used))

    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds = seconds
    solver.parameters.num_workers = workers
    # Presolve and symmetry detection alone would take all of a few seconds.
    solver.parameters.cp_model_presolve = seconds > 10
    solver.parameters.symmetry_level = 2 if seconds > 10 else 0
    if solver.solve(model) not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return Outcome(count_bins(sizes, capacity, hint), fewest, solver.wall_time)
    found = [next(b for b, choice in enumerate(choices) if solver.boolean_value(choice)) for choices in put]
    bound = max(fewest, math.ceil(solver.best_objective_bound - 1e-6))
    return Outcome(count_bins(sizes, capacity, found), bound, solver.wall_time)


def overhead() -> float:
    """The median seconds that a call on 100 items of three dimensions takes beyond its solve."""
    generator = random.Random(1)
    sizes = [[generator.uniform(0.05, 0.5) for _ in range(3)] for _ in range(100)]
    extra = []
    for _ in range(200):
        start = time.perf_counter()
        packing = stowage.pack(sizes, [1, 1, 1], effort="fast")
        extra.append(time.perf_counter() - start - packing.solve_seconds)
    return statistics.median(extra)


def print_row(name: str, *outcomes: Outcome) -> None:
    cells = (f"{each.bins:,} | {each.bound:,} | {each.seconds:.2f}" for each in outcomes)
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE.vbp")
    parser.add_argument("--effort", choices=["fast", "balanced", "thorough"], default="thorough")
    parser.add_argument("--workers", type=int, default=8, help="CP-SAT's; 8 has its whole portfolio (default: 8)")
    parser.add_argument("--at-least", type=float, default=0, metavar="SECONDS", help="give CP-SAT this long or more")
    arguments = parser.parse_args()

    print("| Instance | Stowage: bins | Bound | Seconds | CP-SAT: bins | Bound | Seconds |\n|---" + "|--:" * 6 + "|")
    ours, theirs = [], []
    for path in arguments.files:
        sizes, capacity = read_instance(path)
        ours.append(run_stowage(sizes, capacity, arguments.effort))
        theirs.append(run_cp_sat(sizes, capacity, max(ours[-1].seconds, arguments.at_least), arguments.workers))
        print_row(f"`{path.stem}`", ours[-1], theirs[-1])
    print_row("Total", *(Outcome(*map(sum, zip(*map(astuple, side), strict=True))) for side in (ours, theirs)))
    print(f"\nA call on 100 items takes {overhead() * 1000:.2f} ms beyond its solve.")


if __name__ == "__main__":
    main()
