"""examples/autoscaler, built outside the tree against the installed package."""

import shutil
import subprocess
from pathlib import Path

import pytest
from rig.builders import INSTANCE_TYPE, ZONE, deployment, pool
from rig.cluster import Cluster
from rig.controller import bare_environment
from rig.kubelets import every
from rig.vm_service import join_configuration, vm_service

from tools.cluster.api import read_manifests
from tools.cluster.control_plane import ROOT

EXAMPLE = ROOT / "examples/autoscaler"


@pytest.fixture(scope="module")
def programs(tmp_path_factory: pytest.TempPathFactory, pytestconfig: pytest.Config) -> Path:
    build = pytestconfig.getoption("--stowage").resolve().parents[1]
    folder = tmp_path_factory.mktemp("outside")
    subprocess.run(["cmake", "--install", build, "--prefix", folder / "prefix"], check=True)
    shutil.copytree(folder / "prefix/share/stowage/examples/autoscaler", folder / "source")
    configure = ["cmake", "-G", "Ninja", "-S", "source", "-B", "build", f"-DCMAKE_PREFIX_PATH={folder}/prefix"]
    subprocess.run(configure, cwd=folder, check=True)
    subprocess.run(["cmake", "--build", "build", "--parallel", "1"], cwd=folder, check=True)
    return folder / "build"


def test_it_is_short() -> None:
    assert sum(len(file.read_text().splitlines()) for file in EXAMPLE.iterdir()) < 300


def test_its_provider_conforms(programs: Path, tmp_path: Path) -> None:
    with vm_service() as service:
        subprocess.run([programs / "conformance", service.url], env=bare_environment(tmp_path), check=True)
        assert not service.machines


def test_it_has_the_flags_and_exit_codes_of_run(programs: Path, tmp_path: Path) -> None:
    def run(*arguments: str) -> subprocess.CompletedProcess[str]:
        command: list[str | Path] = [programs / "autoscaler", *arguments]
        return subprocess.run(command, env=bare_environment(tmp_path), capture_output=True, text=True)

    assert "--consolidation-interval" in run("--help").stdout
    refused = run("--lease", "no-namespace")
    assert refused.returncode == 2 and "`autoscaler --help`" in refused.stderr
    lost = run("--log-format", "json", "--kubeconfig", str(tmp_path / "missing"))
    assert lost.returncode == 2 and '"level":"error"' in lost.stderr


def test_it_scales_a_deployment_up_and_down(cluster: Cluster, programs: Path) -> None:
    cluster.api.apply(read_manifests(ROOT / "deploy/optional/tokens.yaml"))
    with vm_service() as service, every(0.3, lambda: service.play_kubelets(cluster.api)):
        settings = {
            "VM_SERVICE_URL": service.url,
            "CLUSTER_NAME": "shop",
            "JOIN_SERVER": "https://127.0.0.1:6443",
            "JOIN_CA_CERT_HASH": "sha256:" + "0" * 64,
        }
        service.sold_out.add("large")
        controller = cluster.start_program([programs / "autoscaler"], settings, payback_horizon=0)
        cluster.api.apply(pool(), deployment("web", 12, cpu="1", nodeSelector={ZONE: "rack-1"}))
        cluster.wait_until_running(12)
        assert set(cluster.domains(INSTANCE_TYPE)) == {"small"}
        tokens = {
            join_configuration(each)["discovery"]["bootstrapToken"]["token"] for each in service.machines.values()
        }
        assert len(tokens) == len(service.machines) == 4
        assert all(cluster.api.get("secrets", f"bootstrap-token-{token[:6]}", "kube-system") for token in tokens)
        assert controller.is_ready() and controller.metrics()["stowage_leader"] == 1

        cluster.scale("web", 0)
        cluster.wait_until("all is given back", lambda: not (service.machines or cluster.nodes() or cluster.claims()))
