"""Decides which cloud machines a Kubernetes cluster should buy, and packs vectors into bins.

    plan = stowage.plan("deploy/", catalog="aws")
    print(plan.price_per_hour)

Solves release the GIL, and Ctrl-C stops them.
"""

from stowage import _native
from stowage._arguments import Effort, Progress
from stowage._inputs import InputOptions, Policy, Source
from stowage.catalog import Catalog, Offering
from stowage.errors import InputError, StowageError, StowageWarning
from stowage.planning import consolidate, plan, verify
from stowage.results import (
    Consolidation,
    ExistingNode,
    Fallback,
    KeptNode,
    Plan,
    PlannedNode,
    PolicyCost,
    Refusal,
    Removal,
    Step,
    Verdict,
    Violation,
    Wave,
)

__version__ = _native.version

__all__ = [
    "Catalog",
    "Consolidation",
    "Effort",
    "ExistingNode",
    "Fallback",
    "InputError",
    "InputOptions",
    "KeptNode",
    "Offering",
    "Plan",
    "PlannedNode",
    "Policy",
    "PolicyCost",
    "Progress",
    "Refusal",
    "Removal",
    "Source",
    "Step",
    "StowageError",
    "StowageWarning",
    "Verdict",
    "Violation",
    "Wave",
    "consolidate",
    "plan",
    "verify",
]
