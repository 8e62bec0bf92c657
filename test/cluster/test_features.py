"""What Karpenter's users ask for, end to end."""

from collections import Counter

from rig.builders import (
    CAPACITY_TYPE,
    INSTANCE_TYPE,
    REGION,
    ZONE,
    deployment,
    manifest,
    pod,
    pool,
    requirement,
    template,
)
from rig.cluster import name_of

GPU = "nvidia.com/gpu"
ON_DEMAND = requirement(CAPACITY_TYPE, "on-demand")
NEVER = {"consolidateAfter": "Never"}


def test_gpus_are_found_in_a_second_region(cluster):
    cluster.cloud.sell_out(region="us-east-1", instanceType=["g5.xlarge", "g5.2xlarge"])
    types = requirement(INSTANCE_TYPE, "g5.xlarge", "g5.2xlarge", "m6i.large")
    regions = requirement(REGION, "us-east-1", "us-west-2")
    cluster.api.apply(
        pool(requirements=[ON_DEMAND, types, regions], disruption=NEVER),
        deployment("model", 3, cpu="3", limits={GPU: "1"}),
        deployment("web", 1, cpu="1500m"),
    )
    cluster.start_controller(region="us-east-1")
    cluster.wait_until_running(4)
    assert cluster.domains(REGION, "model") == {"us-west-2": 3}
    assert cluster.domains(REGION, "web") == {"us-east-1": 1}
    assert len(cluster.cloud.launches()) == 4


def test_a_mixed_group_shares_a_zone(cluster):
    # The head alone would fit in any zone, and the first try for the workers may well fail.
    cluster.cloud.sell_out(instanceType="g5.xlarge", zone=["us-east-1a", "us-east-1b"])
    group = {
        "labels": {"stowage.dev/group": "training"},
        "annotations": {"stowage.dev/group-topology": ZONE, "stowage.dev/group-size": "4"},
    }
    zones = requirement(ZONE, "us-east-1a", "us-east-1b", "us-east-1c")
    cluster.api.apply(
        pool(requirements=[ON_DEMAND, zones, requirement(INSTANCE_TYPE, "g5.xlarge", "m6i.2xlarge")]),
        deployment("head", 1, cpu="7", **group),
        deployment("worker", 3, cpu="3", limits={GPU: "1"}, **group),
    )
    cluster.start_controller()
    cluster.wait_until_running(4)
    assert cluster.domains(ZONE) == {"us-east-1c": 4}
    cluster.wait_until("only the group's four machines are left", lambda: len(cluster.cloud.machines()) == 4)


def test_a_queued_job_is_bought_for_once_all_its_pods_exist(cluster):
    # Kubernetes leaves a Job with `managedBy` alone, so the test decides when each pod appears.
    spec = {"parallelism": 2, "managedBy": "example.com/test", "template": template("train", restartPolicy="Never")}
    job = manifest("batch/v1", "Job", "train", spec=spec)
    job["metadata"]["labels"] = {"kueue.x-k8s.io/queue-name": "gpus"}
    uid = cluster.api.create(job)["metadata"]["uid"]
    first, second = pod("train-0"), pod("train-1")
    for each in (first, second):
        each["metadata"]["ownerReferences"] = [{"apiVersion": "batch/v1", "kind": "Job", "name": "train", "uid": uid}]
    cluster.api.apply(pool(), first)
    cluster.start_controller()
    cluster.wait_until("the first pod is refused", lambda: cluster.events("Unschedulable"))
    assert not cluster.cloud.launches()
    cluster.api.apply(second)
    cluster.wait_until_running(2)


def test_spot_nodes_stay_spread_after_consolidation(cluster):
    zones = ["us-east-1a", "us-east-1b", "us-east-1c"]
    requirements = [
        requirement(CAPACITY_TYPE, "spot"),
        requirement(ZONE, *zones),
        requirement("karpenter.k8s.aws/instance-cpu", "8"),
    ]
    spreads = [{"topologyKey": ZONE, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}]
    disruption = {"budgets": [{"nodes": "100%"}]}
    cluster.api.apply(
        pool(requirements=requirements, topologySpreadConstraints=spreads, disruption=disruption),
        deployment("api", 27, cpu="2500m"),
    )
    cluster.start_controller()

    def machines_by_zone():
        return Counter(machine["zone"] for machine in cluster.cloud.machines() if machine["capacityType"] == "spot")

    cluster.wait_until_running(27)
    assert machines_by_zone() == dict.fromkeys(zones, 3)
    cluster.scale("api", 9)
    cluster.wait_until("three machines are left", lambda: len(cluster.cloud.machines()) == 3)
    cluster.wait_until_running(9)
    assert machines_by_zone() == dict.fromkeys(zones, 1)


def test_a_late_custom_resource_is_waited_for(cluster):
    fuse = "smarter-devices/fuse"
    cluster.cloud.set_delays(resources="Never")
    cluster.api.apply(
        pool(resources=[{"name": fuse, "quantity": 4}]), deployment("notebook", 8, limits={fuse: "1"}, cpu="100m")
    )
    cluster.start_controller()
    cluster.wait_until("the nodes register", lambda: len(cluster.nodes()) == 2)
    assert all(fuse not in node["status"]["allocatable"] for node in cluster.nodes())
    cluster.check_stays(
        "the pods wait, and nothing more is bought",
        lambda: len(cluster.pending_pods()) == 8 and len(cluster.cloud.launches()) == 2,
        seconds=4,
    )
    cluster.cloud.set_delays(resources="0s")
    cluster.wait_until_running(8)
    assert len(cluster.cloud.launches()) == 2


def test_hugepages_cause_no_runaway_launches(cluster):
    cluster.api.apply(
        pool(resources=[{"name": "hugepages-1Gi", "fromRequests": True}]),
        deployment("router", 3, limits={"hugepages-1Gi": "2Gi"}),
        deployment("unserved", 1, limits={"hugepages-2Mi": "64Mi"}),
    )
    cluster.start_controller()
    cluster.wait_until_running(3, "router")
    launches = cluster.cloud.launches()
    assert sum(int(node["status"]["allocatable"]["hugepages-1Gi"].removesuffix("Gi")) for node in cluster.nodes()) == 6

    refusal = cluster.wait_until("the other pod is refused", lambda: cluster.events("Unschedulable"))[0]
    assert refusal["involvedObject"]["name"] == name_of(cluster.pods("unserved")[0])
    assert "hugepages-2Mi" in refusal["message"]
    cluster.check_stays("nothing more is bought", lambda: cluster.cloud.launches() == launches, seconds=4)
