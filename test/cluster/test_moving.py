"""Coming from Karpenter with `stowage migrate`, and leaving with `stowage uninstall`."""

import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest
from rig.builders import POOL, deployment, manifest, node, pod, pool
from rig.cluster import is_closed, is_going, name_of
from rig.controller import bare_environment
from rig.kubelets import renew_leases

from tools.cluster.control_plane import ROOT, find_program

THEIR_POOLS = "/apis/karpenter.sh/v1/nodepools"
COST, OUR_COST = "controller.kubernetes.io/pod-deletion-cost", "stowage.dev/pod-deletion-cost"
BALANCERS = "node.kubernetes.io/exclude-from-external-load-balancers"
CORDONED = "stowage.dev/cordoned"
FINALIZER = "stowage.dev/termination"


@pytest.fixture
def run(cluster, pytestconfig):
    """Runs a command as the cluster's administrator."""

    def run_command(*words, exit_code=0, kubeconfig=cluster.plane.admin_kubeconfig):
        renew_leases(cluster.api)  # the fake kubelets stop with the controller
        command = [pytestconfig.getoption("--stowage").resolve(), *words, "--kubeconfig", kubeconfig]
        result = subprocess.run(command, capture_output=True, text=True, env=bare_environment(cluster.folder))
        assert result.returncode == exit_code, result.stderr
        return result

    return run_command


@pytest.fixture
def karpenter_kind(cluster):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": "karpenter.sh",
        "scope": "Cluster",
        "names": {"kind": "NodePool", "plural": "nodepools"},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
    }
    cluster.api.apply(
        manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", "nodepools.karpenter.sh", spec=spec)
    )
    cluster.wait_until("Karpenter's kind is served", lambda: cluster.api.answers(THEIR_POOLS))
    yield
    cluster.api.delete("customresourcedefinitions", "nodepools.karpenter.sh")
    cluster.wait_until("Karpenter's kind is gone", lambda: not cluster.api.answers(THEIR_POOLS))


def test_the_printed_steps_move_a_pod_over_and_restore_the_old_pool(cluster, run, karpenter_kind):
    old = pool("old", limits={"cpu": "64"}, disruption={"budgets": [{"nodes": "20%"}]})
    cluster.api.request("POST", THEIR_POOLS, old | {"apiVersion": "karpenter.sh/v1"})
    cluster.api.create(node("theirs", {"cpu": "4", "memory": "8Gi"}, {POOL: "old"}))
    cluster.api.apply(deployment("web", 1, terminationGracePeriodSeconds=0))
    cluster.api.apply(pod("controller", labels={"app.kubernetes.io/name": "stowage"}, nodeName="theirs"))
    cluster.wait_until("the pod is bound", lambda: any(each["spec"].get("nodeName") for each in cluster.pods("web")))
    kubeconfig = cluster.folder / "Jo's $HOME config"
    kubeconfig.symlink_to(cluster.plane.admin_kubeconfig)

    result = run("migrate", kubeconfig=kubeconfig)
    assert "Stowage's pod default/controller runs on theirs" in result.stderr
    assert "Stowage would have nowhere to run" in result.stderr
    assert not cluster.api.list("nodepools")
    cluster.api.delete("pods", "controller", at_once=True)
    twins = cluster.folder / "twins.yaml"
    twins.write_text(result.stdout)

    def commands(text):
        lines = [line[1:].strip() for line in text.splitlines() if line.startswith("#      ")]
        return [line.replace(" FILE", f" {shlex.quote(str(twins))}").replace(" NODE", " theirs") for line in lines]

    def shell(*lines):
        path = os.pathsep.join([str(Path(find_program("kubectl")).parent), os.defpath])
        environment = bare_environment(cluster.folder) | {"PATH": path}
        return subprocess.run(["sh", "-c", " && ".join(lines)], env=environment).returncode

    over, back = map(commands, result.stdout.split("TO GO BACK"))
    *steps, deletion = over
    assert shell(deletion) != 0, "the old pool still has a node"
    cluster.start_controller()
    assert shell(*(each + " --timeout=180s" if " wait " in each else each for each in steps)) == 0
    (moved,) = cluster.wait_until_running(1, "web")
    assert cluster.api.get("nodes", moved["spec"]["nodeName"])["metadata"]["labels"][POOL] == "old-stowage"

    assert shell(*back[:4]) == 0
    assert cluster.api.request("GET", f"{THEIR_POOLS}/old")["spec"] == old["spec"]
    assert cluster.api.get("nodepools", "old-stowage")["spec"]["limits"] == {"cpu": "0"}
    assert all(map(is_closed, cluster.nodes()))
    assert shell(deletion) == 0
    assert not cluster.api.answers(f"{THEIR_POOLS}/old")


def marks_of(item):
    """Without the taint that Kubernetes itself gives a cordoned node."""
    taints = [each["key"] for each in item["spec"].get("taints", []) if each["key"].startswith("stowage.dev/")]
    keys = {*item["metadata"]["labels"], *item["metadata"].get("annotations", {})}
    cordon = ["cordon"] if item["spec"].get("unschedulable") else []
    return {*taints, *cordon, *item["metadata"].get("finalizers", []), *(keys & {BALANCERS, CORDONED, COST, OUR_COST})}


def test_uninstalling_ends_no_machine_and_nor_does_the_next_controller(cluster, run):
    api = cluster.api
    api.apply(pool(disruption={"consolidateAfter": "Never"}), deployment("web", 3, host_port=80))
    controller = cluster.start_controller(lease_duration="8s", log_format="json")
    pods = cluster.wait_until_running(3)
    draining, users, deleted = (each["spec"]["nodeName"] for each in pods)
    assert "scale deployment stowage --replicas=0" in run("uninstall", "--yes", exit_code=1).stderr
    cluster.cloud.set_delays(boot="1h")
    api.apply(pod("waiting", host_port=80))
    cluster.wait_until("a machine boots", lambda: sum("providerID" in c["status"] for c in cluster.claims()) == 4)
    controller.kill()  # so that the Lease still names it
    assert "info" in {json.loads(line)["level"] for line in controller.output().splitlines()}
    api.delete("pods", "waiting", at_once=True)

    def mark(name, balancers, annotations, taint):
        spec = {"unschedulable": True, "taints": [{"key": taint, "effect": "NoSchedule"}]}
        api.patch(
            "nodes", name, {"metadata": {"labels": {BALANCERS: balancers}, "annotations": annotations}, "spec": spec}
        )

    mark(draining, "stowage", {CORDONED: "true"}, "stowage.dev/draining")
    mark(users, "mine", {}, "stowage.dev/steering")
    api.patch("pods", name_of(pods[0]), {"metadata": {"annotations": {COST: "-5", OUR_COST: "-5"}}})
    api.patch("pods", name_of(pods[1]), {"metadata": {"annotations": {COST: "7", OUR_COST: "-5"}}})
    api.delete("nodeclaims", draining)
    api.delete("nodes", deleted)
    api.patch("nodeclaims", users, {"metadata": {"finalizers": [FINALIZER, "example.com/backup"]}})

    def state():
        return {name_of(each): marks_of(each) for each in cluster.nodes() + cluster.pods()}, cluster.claims()

    before, machines = state(), cluster.cloud.machines()
    preview = run("uninstall", exit_code=2)
    assert "add --yes" in preview.stderr
    for machine in machines:
        (row,) = (line for line in preview.stdout.splitlines() if line.startswith(machine["machine"] + " "))
        assert f"${machine['pricePerHour']:.4f}" in row
        assert ("has no node" in row) == (machine["claim"] not in (draining, users))
    refusal = run("uninstall", "--yes", exit_code=1).stderr
    assert f"the node {deleted} has been deleted" in refusal
    assert "has the finalizer example.com/backup" in refusal
    assert state() == before
    api.patch("nodeclaims", users, {"metadata": {"finalizers": [FINALIZER]}})
    template = api.get("nodeclaims", users)
    cluster.kubectl("cordon", deleted)
    api.delete("pods", name_of(pods[2]), at_once=True)
    kept = {each["metadata"]["uid"] for each in pods[:2]}

    # The controller's account may do all of it, but not once it has lost the right to patch pods.
    role = api.get("clusterroles", "stowage-act")
    rules = [rule for rule in role["rules"] if not ("pods" in rule["resources"] and "patch" in rule["verbs"])]
    attributes = {"verb": "patch", "resource": "pods"}
    review = {"spec": {"user": "system:serviceaccount:kube-system:stowage", "resourceAttributes": attributes}}

    def grant(granted, allowed):
        api.patch("clusterroles", "stowage-act", {"rules": granted})
        path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
        cluster.wait_until("RBAC follows", lambda: api.request("POST", path, review)["status"]["allowed"] == allowed)

    try:
        grant(rules, False)
        failed = run("uninstall", "--yes", exit_code=1, kubeconfig=cluster.plane.stowage_kubeconfig)
    finally:
        grant(role["rules"], True)
    assert "run this again" in failed.stderr
    assert len(cluster.claims()) == 4

    providers = cluster.folder / "providers.yaml"
    providers.write_text(json.dumps({"providers": [{"catalog": str(ROOT / "test/cli/data/catalog")}]}))
    done = run("uninstall", "--yes", "--config", providers)
    assert all(machine["machine"] in done.stdout for machine in machines)
    assert "kept for launches is deleted" in done.stdout
    assert not cluster.claims()
    assert {name_of(each): marks_of(each) for each in cluster.nodes()} == {
        draining: set(),
        users: {"cordon", BALANCERS},
    }
    assert [marks_of(api.get("pods", name_of(each))) for each in pods[:2]] == [set(), {COST}]
    assert kept <= cluster.pod_uids()
    assert cluster.cloud.machines() == machines

    # A machine that has been told to end takes no pods again.
    api.create(node("ending", {"cpu": "1"}))
    mark("ending", "stowage", {CORDONED: "true"}, "stowage.dev/draining")
    status = {"phase": "Terminating", "nodeName": "ending"}
    api.create(manifest("stowage.dev/v1", "NodeClaim", "ending", spec=template["spec"], status=status))
    assert "was ending" in run("uninstall", "--yes").stdout
    assert marks_of(api.get("nodes", "ending")) == {"cordon"}
    api.delete("nodes", "ending")

    definitions = [name for name in map(name_of, api.list("customresourcedefinitions")) if name.endswith("stowage.dev")]
    cluster.kubectl("delete", "customresourcedefinitions", *definitions)
    assert "To release: 0 nodes" in run("uninstall", "--yes").stdout
    cluster.plane.install_stowage()
    cluster.wait_until("the kinds are back", lambda: api.answers("/apis/stowage.dev/v1/nodeclaims"))

    # The user ends the machines that have no node. The others are idle and have lost their pool, yet they stay.
    for machine in machines:
        if machine["claim"] not in (draining, users):
            cluster.cloud.lose(machine["machine"])
    cluster.cloud.backdate("2020-01-01T00:00:00Z")
    api.delete("deployments", "web")
    cluster.start_controller()
    cluster.wait_until("the nodes are adopted", lambda: set(map(name_of, cluster.claims())) == {draining, users})
    cluster.wait_until("the pods are gone", lambda: not cluster.pods())
    cluster.check_undisturbed()
    assert {each["status"]["phase"] for each in cluster.claims()} == {"Ready"}
    assert not any(map(is_going, cluster.nodes()))

    cluster.kubectl(*shlex.split(next(line for line in done.stdout.splitlines() if "kubectl annotate" in line))[1:])
    cluster.wait_until("they are the controller's to end again", lambda: len(cluster.nodes()) < 2)
