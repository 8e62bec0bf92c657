"""A thousand mixed pods, and what it costs to get them running."""

import json
import random
from collections.abc import Iterator
from contextlib import contextmanager

from rig.builders import CAPACITY_TYPE, apart_from, daemon_set, deployment, pool, requirement, spread
from rig.cluster import Cluster
from tools.cluster.api import Object, Objects, read_manifests
from tools.cluster.control_plane import ROOT

GUARDED, PINNED = "app-0", "pinned"


def mixed_deployments(spread_services: int) -> Objects:
    """Twenty services of unlike sizes. Some spread across zones, and one keeps its replicas on separate hosts."""
    dice = random.Random(1)
    made = [deployment(PINNED, 2), deployment("apart", 8, cpu="1", memory="2Gi", affinity=apart_from("apart"))]
    for index in range(18):
        name = f"app-{index}"
        millis = dice.choice([100, 250, 500, 750, 1000, 2000])
        mebibytes = millis * dice.choice([1, 2, 4, 8])
        spreads = [spread(name)] if index in (17, 11, 5)[:spread_services] else []
        made.append(deployment(name, 55, cpu=f"{millis}m", memory=f"{mebibytes}Mi", topologySpreadConstraints=spreads))
    return made


def general_pool(consolidate_after: str) -> Object:
    requirements = [
        requirement(CAPACITY_TYPE, "on-demand"),
        requirement("kubernetes.io/arch", "amd64"),
        requirement("karpenter.k8s.aws/instance-category", "c", "m", "r"),
    ]
    disruption = {"consolidateAfter": consolidate_after, "budgets": [{"nodes": "50%"}]}
    return pool(requirements=requirements, disruption=disruption)


def planned_price(cluster: Cluster, objects: Objects) -> float:
    path = cluster.folder / "objects.json"
    path.write_text(json.dumps(objects))
    return json.loads(cluster.stowage("plan", "-f", path, "-o", "json"))["pricePerHour"]


def scale_up(cluster: Cluster, steering: str, spread_services: int) -> float:
    """Returns the realised price as a multiple of the planned one."""
    deployments = mixed_deployments(spread_services)
    setting = [general_pool("Never"), daemon_set("agent", cpu="100m", memory="128Mi")]
    planned = planned_price(cluster, setting + deployments)
    cluster.api.apply(setting, [each | {"spec": each["spec"] | {"replicas": 0}} for each in deployments])
    # One batch, as the plan is for all the pods at once.
    controller = cluster.start_controller(steering=steering, batch_idle="4s", batch_max="5m")
    cluster.wait_until("the controller leads", lambda: "stowage_pending_pods" in controller.get("/metrics")[1])
    cluster.cloud.set_delays(boot="Never")
    cluster.api.apply(deployments)
    cluster.wait_until(
        "all is launched", lambda: {claim["status"]["phase"] for claim in cluster.claims()} == {"Booting"}
    )
    cluster.cloud.set_delays(boot="0s")
    cluster.wait_until_running(1000, seconds=600)
    realised = sum(launch["pricePerHour"] for launch in cluster.cloud.launches())
    print(f"\n{steering}, {spread_services} spread: planned ${planned:.4f}, realised {realised / planned - 1:+.2%}")
    return realised / planned


@contextmanager
def right_to_bind(cluster: Cluster) -> Iterator[None]:
    objects = read_manifests(ROOT / "deploy/optional/bind.yaml")
    cluster.api.apply(objects)
    try:
        yield
    finally:
        for each in objects:
            cluster.api.delete(each["kind"], each["metadata"]["name"])
