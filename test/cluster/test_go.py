"""The Go example, built outside the checkout against the installed library, and linked statically."""

import os
import shutil
import subprocess

import pytest
import urllib3
from conftest import SKIPPED
from rig.builders import INSTANCE_TYPE, ZONE, deployment, pool, replicas_may_share_a_node
from rig.kubelets import every, renew_leases, run_pods

from tools.cluster.control_plane import ROOT
from tools.cluster.process import Process, free_ports


@pytest.fixture(scope="session")
def root(tmp_path_factory, pytestconfig):
    """A folder with the program in it, which has passed the conformance suite. Ask for it before `cluster`."""
    installed = pytestconfig.getoption("--stowage").resolve().parents[1] / "test/c/prefix"
    libraries = list(installed.glob("**/libstowage_c.a"))
    if not libraries or not shutil.which("go"):
        pytest.exit("Skipped: this needs Go, and the C library that the test c_install installs.", SKIPPED)
    folder = tmp_path_factory.mktemp("root")
    subprocess.run(["test/c/go.sh", libraries[0].parent, "autoscaler", folder / "k3s"], cwd=ROOT, check=True)
    return folder


def start_in(root, log, *arguments):
    """With no other file in sight, unless this user may not change the root."""
    enter = ["unshare", f"--root={root}", *(["--map-root-user"] if os.geteuid() else [])]
    if subprocess.run([*enter, "/k3s", "-h"], capture_output=True).returncode != 0:
        assert os.geteuid() != 0, "the program does not run alone"
        enter = ["env", f"--chdir={root}"]
    return Process([*enter, "./k3s", *arguments], log, {"PATH": os.environ["PATH"], "GORACE": "halt_on_error=1"})


def test_it_scales_a_deployment_up_and_down(root, cluster):
    shutil.copy(cluster.plane.stowage_kubeconfig, root / "kubeconfig")
    shutil.copy(cluster.plane.admin_kubeconfig, root / "agent")
    taint = {"key": "dedicated", "value": "web", "effect": "NoSchedule"}
    cluster.api.apply(
        replicas_may_share_a_node(),
        pool(
            labels={"team": "red"},
            node={"taints": [taint]},
            disruption={"consolidateAfter": "0s", "budgets": [{"nodes": "100%"}]},
        ),
        deployment("web", 6, cpu="3", tolerations=[taint], nodeSelector={"team": "red", ZONE: "rack-1"}),
        deployment("stranger", 1),
    )
    cluster.wait_until("the pods exist", lambda: len(cluster.pending_pods()) == 7)
    address = f"127.0.0.1:{free_ports(1)[0]}"
    flags = ["-kubeconfig=kubeconfig", "-agent-kubeconfig=agent", f"-listen={address}"]
    autoscaler = start_in(root, cluster.folder / "k3s.log", *flags)

    def play_kubelets():
        renew_leases(cluster.api)
        run_pods(cluster.api)

    def instance_types():
        autoscaler.check_running()
        return sorted(node["metadata"]["labels"][INSTANCE_TYPE] for node in cluster.nodes())

    try:
        with every(0.5, play_kubelets):
            cluster.wait_until("the cheapest servers join", lambda: instance_types() == ["large", "small"])
            cluster.wait_until_running(6, "web")
            assert all(taint in node["spec"]["taints"] for node in cluster.nodes())
            assert "nodeName" not in cluster.pods("stranger")[0]["spec"]
            assert urllib3.request("GET", f"http://{address}/readyz").status == 200
            assert b"\nstowage_leader 1\n" in urllib3.request("GET", f"http://{address}/metrics").data

            cluster.scale("web", 0)
            cluster.wait_until("no node or claim is left", lambda: not instance_types() and not cluster.claims())
        assert (root / "rack/home.json").read_text() == "[]"
    finally:
        exit_code = autoscaler.stop()
        print(autoscaler.tail(60))
    assert exit_code == 0
    lease = cluster.api.get("leases", "stowage", "kube-system")
    assert lease and not lease["spec"].get("holderIdentity"), "the lease was not handed back"
