"""A thousand mixed pods, up and down. `pytest -s` prints the prices that docs/controller.md gives."""

import json
import random

import pytest
from rig.builders import (
    CAPACITY_TYPE,
    apart_from,
    daemon_set,
    deployment,
    disruption_budget,
    pool,
    requirement,
    spread,
)
from rig.cluster import is_ready

from tools.cluster.api import read_manifests
from tools.cluster.control_plane import ROOT

GUARDED, PINNED = "app-0", "pinned"


def mixed_deployments():
    """Twenty services of unlike sizes. Some spread across zones, and one keeps its replicas on separate hosts."""
    dice = random.Random(1)
    made = [deployment(PINNED, 2), deployment("apart", 8, cpu="1", memory="2Gi", affinity=apart_from("apart"))]
    for index in range(18):
        name = f"app-{index}"
        millis = dice.choice([100, 250, 500, 750, 1000, 2000])
        mebibytes = millis * dice.choice([1, 2, 4, 8])
        spreads = [spread(name)] if index % 6 == 5 else []
        made.append(deployment(name, 55, cpu=f"{millis}m", memory=f"{mebibytes}Mi", topologySpreadConstraints=spreads))
    return made


def general_pool(consolidate_after):
    requirements = [
        requirement(CAPACITY_TYPE, "on-demand"),
        requirement("kubernetes.io/arch", "amd64"),
        requirement("karpenter.k8s.aws/instance-category", "c", "m", "r"),
    ]
    disruption = {"consolidateAfter": consolidate_after, "budgets": [{"nodes": "50%"}]}
    return pool(requirements=requirements, disruption=disruption)


def planned_price(cluster, objects):
    path = cluster.folder / "objects.json"
    path.write_text(json.dumps(objects))
    return json.loads(cluster.stowage("plan", "-f", path, "-o", "json"))["pricePerHour"]


def scale_up(cluster, steering):
    """Returns the realised price as a multiple of the planned one."""
    deployments = mixed_deployments()
    setting = [general_pool("Never"), daemon_set("agent", cpu="100m", memory="128Mi")]
    planned = planned_price(cluster, setting + deployments)
    cluster.api.apply(setting, [each | {"spec": each["spec"] | {"replicas": 0}} for each in deployments])
    # One batch, as the plan is for all the pods at once.
    controller = cluster.start_controller(steering=steering, batch_idle="4s", batch_max="5m")
    cluster.wait_until("the controller leads", lambda: "stowage_pending_pods" in controller.get("/metrics")[1])
    cluster.api.apply(deployments)
    cluster.wait_until_running(1000, seconds=600)
    realised = sum(launch["pricePerHour"] for launch in cluster.cloud.launches())
    print(f"\n{steering}: planned ${planned:.4f}, realised ${realised:.4f} on {len(cluster.nodes())} nodes")
    return realised / planned


def test_pods_come_and_go_at_the_planned_price(cluster):
    assert scale_up(cluster, "nominate") <= 1.02
    assert len(cluster.pods("agent")) == len(cluster.nodes())

    cluster.api.apply(disruption_budget(GUARDED, maxUnavailable=2), disruption_budget(PINNED, maxUnavailable=0))
    smaller = mixed_deployments()
    for each in smaller[2:]:
        each["spec"]["replicas"] = 10
    cluster.api.apply(smaller)
    cluster.wait_until_running(190)
    pinned = {pod["metadata"]["uid"] for pod in cluster.pods(PINNED)}
    full_price = cluster.cloud.price_per_hour()
    cluster.api.apply(general_pool("0s"))

    def shrunk():
        assert sum(map(is_ready, cluster.pods(GUARDED))) >= 8
        return cluster.cloud.price_per_hour() < 0.5 * full_price

    cluster.wait_until("half the price is saved", shrunk, seconds=600)
    cluster.wait_until_running(190)
    assert {pod["metadata"]["uid"] for pod in cluster.pods(PINNED)} == pinned
    assert any(request["objectRef"].get("subresource") == "eviction" for request in cluster.requests())

    for each in smaller:
        cluster.scale(each["metadata"]["name"], 0)
    cluster.wait_until("all is gone", lambda: not (cluster.cloud.machines() or cluster.claims() or cluster.nodes()))
    assert not cluster.cloud.doubled_claims()


@pytest.fixture
def right_to_bind(cluster):
    objects = read_manifests(ROOT / "deploy/optional/bind.yaml")
    cluster.api.apply(objects)
    yield
    for each in objects:
        cluster.api.delete(each["kind"], each["metadata"]["name"])


def test_binding_gives_the_planned_price(cluster, right_to_bind):
    assert scale_up(cluster, "bind") <= 1.02
    bindings = [request for request in cluster.requests() if request["objectRef"].get("subresource") == "binding"]
    assert len(bindings) > 800


def test_pods_find_room_without_steering(cluster):
    scale_up(cluster, "none")
    assert not [
        request
        for request in cluster.requests()
        if request["objectRef"]["resource"] == "pods" and request["verb"] not in ("list", "watch")
    ]
