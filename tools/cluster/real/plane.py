"""A control plane that `kubeadm join` can join."""

import hashlib
import subprocess
from pathlib import Path

import yaml

from tools.cluster.control_plane import ControlPlane, find_program
from tools.cluster.real.sandbox import API_ADDRESS


class KubeadmPlane(ControlPlane):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder, API_ADDRESS, 443)
        keys = self._keys
        self._more_flags = {
            "kube-apiserver": {
                "authorization_mode": "Node,RBAC",
                "enable_admission_plugins": "NodeRestriction",
                "enable_bootstrap_token_auth": "true",
                "kubelet_client_certificate": keys.admin.certificate,
                "kubelet_client_key": keys.admin.key,
                "kubelet_preferred_address_types": "InternalIP",
            },
            "kube-controller-manager": {
                "controllers": "*,bootstrapsigner,tokencleaner",
                "cluster_signing_cert_file": keys.authority.certificate,
                "cluster_signing_key_file": keys.authority.key,
            },
        }

    def authority_hash(self) -> str:
        command: list[str | Path] = ["openssl", "pkey", "-pubout", "-outform", "DER", "-in", self._keys.authority.key]
        return "sha256:" + hashlib.sha256(subprocess.check_output(command)).hexdigest()

    def admit_machines(self, token: str) -> None:
        """Has kubeadm store what a join reads, and a first token, which lasts ten minutes."""
        version = self.api.request("GET", "/version")["gitVersion"]
        kubeadm = {"apiVersion": "kubeadm.k8s.io/v1beta4"}
        documents = [
            kubeadm
            | {
                "kind": "InitConfiguration",
                "localAPIEndpoint": {"advertiseAddress": API_ADDRESS, "bindPort": 443},
                "bootstrapTokens": [{"token": token, "ttl": "10m"}],
            },
            kubeadm | {"kind": "ClusterConfiguration", "kubernetesVersion": version},
            {
                "apiVersion": "kubelet.config.k8s.io/v1beta1",
                "kind": "KubeletConfiguration",
                "cgroupDriver": "cgroupfs",
                # It would give its pods' group the cores that it is shown, which the computer may not have.
                "cgroupsPerQOS": False,
                "enforceNodeAllocatable": ["none"],
                "failSwapOn": False,
                "makeIPTablesUtilChains": False,
                "oomScoreAdj": 0,
                "resolvConf": "/etc/resolv.conf",
            },
        ]
        configuration = self.folder / "kubeadm.yaml"
        configuration.write_text(yaml.safe_dump_all(documents))
        for phase in (["upload-config", "all"], ["bootstrap-token"]):
            command: list[str | Path] = [find_program("kubeadm"), "init", "phase", *phase, "--config", configuration]
            result = subprocess.run([*command, "--kubeconfig", self.admin_kubeconfig], capture_output=True, text=True)
            if result.returncode != 0:
                raise RuntimeError(f"kubeadm init phase {phase[0]} failed: {result.stderr}")
