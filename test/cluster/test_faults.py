"""One fault stays one fault, and the pause stops all but the cloud."""

from contextlib import contextmanager

from rig.builders import CAPACITY_TYPE, daemon_set, deployment, manifest, pool, requirement
from rig.cluster import condition, name_of

from tools.cluster.api import read_manifests
from tools.cluster.control_plane import ROOT

PAUSED = "stowage_disruption_paused"


def test_a_faulty_claim_daemon_set_and_schedule_stop_nothing_else(cluster):
    cluster.api.apply(pool(), deployment("web", 1, host_port=80))
    controller = cluster.start_controller()
    cluster.wait_until_running(1)
    (name,) = map(name_of, cluster.claims())
    cluster.api.patch("nodeclaims", name, {"spec": {"requests": {"cpu": "much"}}})
    group = {"labels": {"stowage.dev/group": "g"}, "annotations": {"stowage.dev/group-size": "many"}}
    slip = {"budgets": [{"nodes": "0", "schedule": "61 * * * *", "duration": "1h"}]}
    cluster.api.apply(
        daemon_set("odd", nodeSelector={"runs": "nowhere"}, **group),
        pool("nightly", node={"taints": [{"key": "night", "effect": "NoSchedule"}]}, disruption=slip),
    )
    cluster.wait_until("both are told of", lambda: cluster.told("Unreadable").keys() == {name, "odd"})
    cluster.wait_until_metrics({'stowage_unreadable_objects{kind="NodeClaim"}': 1})

    cluster.scale("web", 2)
    cluster.wait_until_running(2)
    cluster.scale("web", 0)
    cluster.wait_until("the other node goes", lambda: len(cluster.nodes()) == 1)
    cluster.check_undisturbed()
    assert [machine["claim"] for machine in cluster.cloud.machines()] == [name]
    assert "is not a cron schedule" in controller.output()


@contextmanager
def forbidden_watches(cluster):
    """The controller may watch neither Karpenter's kinds nor disruption budgets."""
    groups = ("karpenter.k8s.aws", "karpenter.sh", "policy")
    (role,) = (
        each
        for each in read_manifests(ROOT / "deploy/rbac.yaml")
        if each.get("rules") and name_of(each) == "stowage-watch"
    )
    cluster.api.apply(role | {"rules": [rule for rule in role["rules"] if rule["apiGroups"][0] not in groups]})
    budgets = {"verb": "list", "group": "policy", "resource": "poddisruptionbudgets"}
    asked = {"user": "system:serviceaccount:kube-system:stowage", "resourceAttributes": budgets}
    reviews = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
    try:
        cluster.wait_until(
            "the role holds", lambda: not cluster.api.request("POST", reviews, {"spec": asked})["status"]["allowed"]
        )
        yield
    finally:
        cluster.api.apply(role)


def test_failing_watches_close_only_what_depends_on_them(cluster):
    reference = {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "main"}
    cluster.api.apply(pool(), pool("classy", node={"nodeClassRef": reference}), deployment("web", 1))
    with forbidden_watches(cluster):
        cluster.start_controller()
        cluster.wait_until_running(1)
        cluster.wait_until(
            "the pool says why",
            lambda: "ec2nodeclasses" in condition(cluster.api.get("nodepools", "classy"), "Ready").get("message", ""),
        )
        cluster.wait_until_metrics(
            {'stowage_watch_failing{api="policy/v1",resource="poddisruptionbudgets"}': 1, PAUSED: 1}
        )
        cluster.scale("web", 0)
        cluster.wait_until_running(0)
        cluster.check_undisturbed()
        assert cluster.cloud.machines()
    cluster.wait_until("the empty node goes", lambda: not cluster.cloud.machines())


def test_the_pause_stops_all_but_purchases_and_interruptions(cluster):
    def settings(paused):
        return manifest("stowage.dev/v1", "Settings", "default", spec={"pauseDisruption": paused})

    spot = pool(requirements=[requirement(CAPACITY_TYPE, "spot")])
    cluster.api.apply(settings(True), spot, deployment("web", 2, host_port=80))
    cluster.start_controller()
    cluster.wait_until_running(2)
    cluster.wait_until_metrics({PAUSED: 1})
    cluster.scale("web", 0)
    cluster.wait_until_running(0)
    kept, interrupted = map(name_of, cluster.nodes())
    cluster.cloud.interrupt(interrupted, notice="1h")
    cluster.wait_until("the interrupted node goes", lambda: not cluster.api.get("nodes", interrupted))
    cluster.check_undisturbed()
    assert [machine["claim"] for machine in cluster.cloud.machines()] == [kept]
    cluster.api.apply(settings(False))
    cluster.wait_until("the empty node goes", lambda: not cluster.cloud.machines())


def test_a_clock_that_steps_back_freezes_nothing(cluster, tmp_path, pytestconfig):
    library = pytestconfig.getoption("--stowage").resolve().with_name("stepped_clock.so")
    assert library.exists(), "build the target stepped_clock"
    cluster.api.apply(pool(), deployment("web", 1, host_port=80))
    controller = cluster.start_controller({"LD_PRELOAD": str(library), "STEPPED_CLOCK": str(tmp_path / "stepped")})
    cluster.wait_until_running(1)
    cluster.wait_until_open(1)
    (tmp_path / "stepped").touch()
    # Abseil reads the system's clock afresh only every two seconds.
    cluster.check_undisturbed()
    cluster.scale("web", 2)
    cluster.wait_until_running(2)
    cluster.wait_until("the pool shows both", lambda: cluster.api.get("nodepools", "default")["status"]["nodes"] == 2)
    launched = [line[:19] for line in controller.output().splitlines() if " Launched: " in line]
    assert launched[1] < launched[0], "the clock did step"
    assert controller.get("/healthz")[0] == 200
