"""Decides which cloud machines a Kubernetes cluster should buy, and packs vectors into bins.

    plan = stowage.plan("deploy/", catalog="aws")
    print(plan.price_per_hour)

Solves release the GIL, and Ctrl-C stops them.
"""

from stowage import _native, baselines, traces
from stowage._arguments import Effort, Progress
from stowage._inputs import InputOptions, Policy, Source
from stowage.catalog import Catalog, Offering
from stowage.errors import InputError, StowageError, StowageWarning
from stowage.packing import Packing, pack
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
from stowage.scoring import NodeType, PackingScore, Score, score
from stowage.simulation import simulate
from stowage.simulation_results import NodeRecord, PodRecord, RefusedAction, Sample, Simulation
from stowage.simulation_view import (
    Action,
    Launch,
    NodeView,
    OfferingView,
    Place,
    PodView,
    Remove,
    SimulationPolicy,
    View,
)
from stowage.traces import Trace, TracePod

__version__ = _native.version

__all__ = [
    "Action",
    "Catalog",
    "Consolidation",
    "Effort",
    "ExistingNode",
    "Fallback",
    "InputError",
    "InputOptions",
    "KeptNode",
    "Launch",
    "NodeRecord",
    "NodeType",
    "NodeView",
    "Offering",
    "OfferingView",
    "Packing",
    "PackingScore",
    "Place",
    "Plan",
    "PlannedNode",
    "PodRecord",
    "PodView",
    "Policy",
    "PolicyCost",
    "Progress",
    "Refusal",
    "RefusedAction",
    "Removal",
    "Remove",
    "Sample",
    "Score",
    "Simulation",
    "SimulationPolicy",
    "Source",
    "Step",
    "StowageError",
    "StowageWarning",
    "Trace",
    "TracePod",
    "Verdict",
    "View",
    "Violation",
    "Wave",
    "baselines",
    "consolidate",
    "pack",
    "plan",
    "score",
    "simulate",
    "traces",
    "verify",
]
