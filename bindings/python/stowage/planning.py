"""`plan`, `consolidate` and `verify`, which give the answers of the commands of those names."""

import os
from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any, Unpack

from stowage import _native
from stowage._arguments import Effort, Path, Progress, amount, integer, solve_options
from stowage._inputs import InputOptions, Source, named_text, read_problem, to_json, warn
from stowage.errors import bad_argument
from stowage.results import Consolidation, Plan, Verdict, Violation, plan_from

PlanSource = Plan | Mapping[str, Any] | Path


def plan(
    paths_or_objects: Source,
    *,
    effort: Effort = "balanced",
    seed: int = 0,
    threads: int = 0,
    time_limit: float | timedelta | None = None,
    on_progress: Callable[[Progress], object] | None = None,
    policy_costs: bool = True,
    **options: Unpack[InputOptions],
) -> Plan:
    """Chooses the nodes to launch, and a node for each pending pod. Pods that cannot be placed are no error.

    Args:
        paths_or_objects: A file, a folder, YAML text, a dict, an object of the Kubernetes client, or a list of them.
        effort: An amount of work, not of time. The same input, effort and seed give the same plan.
        threads: Changes the speed, never the plan. 0 is as many as help.
        time_limit: In seconds. Once it has passed, the best plan so far is returned, as "STOPPED".
        on_progress: Called after each stage, perhaps on another thread. What it raises ends the solve.
        policy_costs: False skips the solves that say what each rule of the policy costs.
        catalog: "aws" (the default), "azure", a folder, a list of those, or a Catalog.
        policy: "resilient" (the default) guards against brittle plans, and "cheapest" seeks price alone.
        region: The home region. By default the first node's, else the catalog's.
        now: The time for schedules and nodes' ages, with its zone.
        ignore_preferences, priority_cutoff, impaired_zones: As the flags of those names.

    Raises:
        InputError: With the file, object and field at fault.
    """
    solving = solve_options(on_progress, effort=effort, seed=seed, threads=threads, time_limit=time_limit)
    return plan_from(Plan, _native.plan(read_problem(paths_or_objects, **options), solving, bool(policy_costs)))


def consolidate(
    paths_or_objects: Source,
    *,
    effort: Effort = "balanced",
    seed: int = 0,
    threads: int = 0,
    time_limit: float | timedelta | None = None,
    on_progress: Callable[[Progress], object] | None = None,
    ignore_budgets: bool = False,
    eviction_charge: float | None = None,
    min_saving_percent: int | None = None,
    **options: Unpack[InputOptions],
) -> Consolidation:
    """Chooses the nodes to give back or replace, and says why the others stay. `now` is the present by default.

    Args:
        ignore_budgets: Lifts the pools' disruption budgets, to see all that could be saved.
        eviction_charge: What each eviction must save, in dollars an hour.
        min_saving_percent: And what share of the drained nodes' price.

    The other arguments are those of `plan`.
    """
    solving = solve_options(on_progress, effort=effort, seed=seed, threads=threads, time_limit=time_limit)
    charge = None if eviction_charge is None else amount("eviction_charge", eviction_charge, 1e9)
    percent = None if min_saving_percent is None else integer("min_saving_percent", min_saving_percent, 0, 100)
    problem = read_problem(paths_or_objects, datetime.now(UTC), **options)
    warn(problem.warnings_of_missing_kinds())
    return plan_from(Consolidation, _native.consolidate(problem, solving, bool(ignore_budgets), charge, percent))


def plan_text(plan: PlanSource) -> tuple[bytes, bytes]:
    """Its name for messages, and its JSON or YAML."""
    if isinstance(plan, Plan | Mapping):
        return b"plan", to_json("plan", plan)
    if not isinstance(plan, str | os.PathLike):
        raise bad_argument("plan", f"expected a Plan, a dict or a path, found a {type(plan).__name__}")
    return named_text("plan", plan)


def verify(paths_or_objects: Source, plan: PlanSource, **options: Unpack[InputOptions]) -> Verdict:
    """Checks a plan, from any tool, against every rule. An invalid plan is no error.

    `plan` is a Plan, a dict in the form of `-o json`, or a file of that. The other arguments are those of `plan`.
    """
    name, text = plan_text(plan)
    result = _native.verify(read_problem(paths_or_objects, **options), name, text)
    verdict = Verdict([Violation(*each) for each in result.violations()], result.price_per_hour())
    verdict._attach(result)
    return verdict
