"""`simulate`, which replays a trace or a scenario under Stowage's provisioner or a policy of your own."""

import os
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from stowage import _native
from stowage._arguments import Effort, Path, one_of
from stowage._inputs import Policy, Source, named_text, read_problem, to_json, warn
from stowage.catalog import CatalogSource
from stowage.errors import bad_argument
from stowage.simulation_results import NodeRecord, PodRecord, RefusedAction, Sample, Simulation
from stowage.simulation_view import SimulationPolicy, decider
from stowage.traces import Trace, TracePod

_Arrival = tuple[str, str, int, int | None]
# More than there can be nodes, so that a spread over hosts is a cap on each.
_NEVER_ENOUGH_DOMAINS = 1_000_000


def _deployment(name: str, pod: TracePod) -> dict[str, Any]:
    labels = {"app": pod.app or name}
    requests = {resource: f"{amount:.3f}" for resource, amount in pod.requests.items()}
    spec: dict[str, Any] = {
        "containers": [{"name": "main", "resources": {"requests": requests}}],
        # As Kubernetes' ExtendedResourceToleration has it.
        "tolerations": [{"key": each, "operator": "Exists"} for each in requests if "/" in each],
    }
    if pod.max_per_node is not None:
        spec["topologySpreadConstraints"] = [
            {
                "topologyKey": "kubernetes.io/hostname",
                "maxSkew": pod.max_per_node,
                "minDomains": _NEVER_ENOUGH_DOMAINS,
                "whenUnsatisfiable": "DoNotSchedule",
                "labelSelector": {"matchLabels": labels},
            }
        ]
    template = {"metadata": {"labels": labels}, "spec": spec}
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name},
        "spec": {"replicas": 1, "selector": {"matchLabels": labels}, "template": template},
    }


def _workloads(trace: Trace) -> tuple[list[dict[str, Any]], list[_Arrival]]:
    """A workload for each shape of pod, which the library empties, and the pods' arrivals in them."""
    names: dict[object, str] = {}
    objects, arrivals = [], []
    for pod in trace:
        shape = (pod.app, pod.max_per_node, frozenset(pod.requests.items()))
        if shape not in names:
            names[shape] = f"shape{len(names)}"
            objects.append(_deployment(names[shape], pod))
        departure = None if pod.departure is None else round(pod.departure * 1000)
        arrivals.append((f"default/{names[shape]}", pod.name, round(pod.arrival * 1000), departure))
    return objects, arrivals


def _scenario_text(scenario: Mapping[str, Any] | Path | None) -> tuple[bytes, bytes]:
    """Its name for messages, and its JSON or YAML."""
    if isinstance(scenario, Mapping):
        return b"scenario", to_json("scenario", scenario)
    if not isinstance(scenario, str | os.PathLike):
        raise bad_argument(
            "scenario", f"manifests need one, as a dict or a path, such as {{'duration': '6h'}}, not {scenario!r}"
        )
    return named_text("scenario", scenario)


def simulate(
    trace: Trace | Sequence[TracePod] | Source,
    policy: SimulationPolicy | Policy | None = None,
    *,
    scenario: Mapping[str, Any] | Path | None = None,
    cluster: Source = (),
    catalog: CatalogSource = None,
    region: str | None = None,
    now: datetime | str | None = None,
    effort: Effort = "fast",
) -> Simulation:
    """Runs a cluster in virtual time, from no nodes. Every action is verified, and one that breaks a rule is refused.

    Args:
        trace: A Trace, or a list of TracePod. Or manifests as `plan` takes them, with a `scenario`.
        policy: A function that takes a View, and yields or returns Launch, Place and Remove actions. It is called when
            pods, nodes or offerings have changed, and at least every `consolidationInterval`. What it raises comes out
            of this call. Without one, or with "resilient" or "cheapest", Stowage's provisioner runs.
        scenario: A scenario file, or its content as a dict. With a trace it must be a dict, and by default has the
            trace's duration and `steering: exact`, so that pods run just where the policy places them.
        cluster: Further manifests, such as a trace's NodePools and DaemonSets.
        catalog, region, now: As for `plan`.
        effort: Of each of Stowage's solves.

    Raises:
        InputError: With the file, object and field at fault.
    """
    if isinstance(trace, Sequence) and not isinstance(trace, str) and any(isinstance(each, TracePod) for each in trace):
        trace = Trace(trace)  # type: ignore[arg-type]
    objects: Any = trace
    arrivals: list[_Arrival] = []
    if isinstance(trace, Trace):
        if not isinstance(scenario, Mapping | None):
            raise bad_argument("scenario", "with a trace it must be a dict, which yaml.safe_load makes of a file")
        scenario = {"duration": f"{trace.duration:.3f}s", "steering": "exact", **(scenario or {})}
        objects, arrivals = _workloads(trace)
    own: Any = "resilient" if policy is None or callable(policy) else policy
    name, text = _scenario_text(scenario)
    efforts = _native.Effort.__members__
    samples, pods, nodes, refused, waits, warnings = _native.simulate(
        read_problem([cluster, objects] if cluster else objects, catalog=catalog, policy=own, region=region, now=now),
        name,
        text,
        arrivals,
        efforts[one_of("effort", effort, efforts)],
        decider(policy) if callable(policy) else None,
    )
    warn(warnings)
    return Simulation(
        [Sample(*row) for row in samples],
        [PodRecord(*row) for row in pods],
        [NodeRecord(*row) for row in nodes],
        [RefusedAction(*row) for row in refused],
        *waits,
    )
