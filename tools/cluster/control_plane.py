"""etcd, kube-apiserver, kube-controller-manager and kube-scheduler, with the defaults of a real cluster."""

import base64
import json
import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import yaml

from tools.cluster.api import Api, Object, Objects, read_manifests
from tools.cluster.certificates import Certificates
from tools.cluster.process import Process, free_ports

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler")
REQUESTS_PER_SECOND = 2000


class MissingProgram(Exception):
    pass


def find_program(name: str) -> str:
    found = shutil.which(name, path=os.pathsep.join([str(ROOT / "build/kubernetes/bin"), *os.get_exec_path()]))
    if not found:
        raise MissingProgram(f"{name} is neither in build/kubernetes/bin nor on PATH; see docs/guides/local-cluster.md")
    return found


def _flags(**values: object) -> list[str]:
    return [f"--{name.replace('_', '-')}={value}" for name, value in values.items()]


def _encoded(path: Path) -> str:
    return base64.b64encode(path.read_bytes()).decode()


class ControlPlane:
    """Runs for the length of a `with` block, with its state and logs in `folder`, which must be empty."""

    def __init__(
        self, folder: Path, address: str = "127.0.0.1", port: int | None = None, feature_gates: Sequence[str] = ()
    ) -> None:
        self._programs = {name: find_program(name) for name in PROGRAMS}
        self._processes: dict[str, Process] = {}
        self._more_flags: dict[str, dict[str, object]] = {}  # by program
        self._gate_flags = [f"--feature-gates={gate}=true" for gate in feature_gates]
        self._etcd_port, self._peer_port, spare_port = free_ports(3)
        self._address, self._port = address, port or spare_port
        self.folder = folder.resolve()
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._keys = Certificates(self.folder / "keys", address)
        self.server = f"https://{address}:{self._port}"
        self.api = Api(self.server, self._keys.authority.certificate, self._keys.admin)
        self.admin_kubeconfig = self._write_kubeconfig(
            "admin",
            {
                "client-certificate-data": _encoded(self._keys.admin.certificate),
                "client-key-data": _encoded(self._keys.admin.key),
            },
        )
        self.stowage_kubeconfig = self.folder / "stowage.kubeconfig"  # written by install_stowage
        self.audit_log = self.folder / "audit.jsonl"  # the requests of the controller's service account

    def __enter__(self) -> Self:
        try:
            self._start_etcd()
            self.start_api_server()
            self._processes["kube-scheduler"] = self.start_scheduler("default-scheduler")
            self._start_controller_manager()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for process in reversed(self._processes.values()):
            process.kill()
        shutil.rmtree(self.folder / "etcd", ignore_errors=True)

    def check_running(self) -> None:
        for process in self._processes.values():
            process.check_running()

    def install_stowage(self) -> None:
        """Applies the shipped CRDs, policy and RBAC, and writes a kubeconfig that has only the controller's rights."""
        definitions = read_manifests(ROOT / "deploy/crds.yaml")
        self.api.apply(definitions, *(read_manifests(ROOT / "deploy" / name) for name in ("policy.yaml", "rbac.yaml")))
        plurals = [definition["spec"]["names"]["plural"] for definition in definitions]
        self._processes["kube-apiserver"].wait_for(lambda: all(map(self.api.serves, plurals)))
        account = "/api/v1/namespaces/kube-system/serviceaccounts/stowage"
        granted = self.api.request("POST", f"{account}/token", {"spec": {"expirationSeconds": 365 * 24 * 3600}})
        self._write_kubeconfig("stowage", {"token": granted["status"]["token"]})

    def start_api_server(self) -> None:
        if "kube-apiserver" in self._processes:
            return
        rules = [{"level": "Metadata", "users": ["system:serviceaccount:kube-system:stowage"]}]
        policy = {"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"], "rules": rules}
        self._start(
            "kube-apiserver",
            etcd_servers=f"http://127.0.0.1:{self._etcd_port}",
            bind_address=self._address,
            secure_port=self._port,
            advertise_address=self._address,
            endpoint_reconciler_type="none",  # a Service's endpoint may not be a loopback address
            service_cluster_ip_range="10.96.0.0/24",
            tls_cert_file=self._keys.server.certificate,
            tls_private_key_file=self._keys.server.key,
            client_ca_file=self._keys.authority.certificate,
            authorization_mode="RBAC",
            service_account_issuer=self.server,
            service_account_key_file=self._keys.server.certificate,
            service_account_signing_key_file=self._keys.server.key,
            audit_policy_file=self._write("audit-policy.yaml", policy),
            audit_log_path=self.audit_log,
            audit_log_maxsize=0,
            # With DRADeviceTaints, the scheduler waits for a list of DeviceTaintRules.
            **({"runtime_config": "resource.k8s.io/v1alpha3=true"} if self._gate_flags else {}),
        ).wait_for(lambda: self.api.answers("/readyz"))

    def kill_api_server(self) -> None:
        self._processes.pop("kube-apiserver").kill()

    def restart_api_server(self) -> None:
        self.kill_api_server()
        self.start_api_server()

    def start_scheduler(self, name: str, extenders: Objects | None = None) -> Process:
        """A kube-scheduler for the pods whose schedulerName is `name`. The caller stops it."""
        configuration = {
            "apiVersion": "kubescheduler.config.k8s.io/v1",
            "kind": "KubeSchedulerConfiguration",
            "leaderElection": {"leaderElect": False},
            "clientConnection": {
                "kubeconfig": str(self.admin_kubeconfig),
                "qps": REQUESTS_PER_SECOND,
                "burst": REQUESTS_PER_SECOND,
            },
            "profiles": [{"schedulerName": name}],
            "extenders": extenders or [],
        }
        flags = _flags(config=self._write(f"{name}.yaml", configuration), secure_port=0)
        return Process([self._programs["kube-scheduler"], *flags, *self._gate_flags], self.folder / f"{name}.log")

    def audited_requests(self, offset: int = 0) -> Objects:
        """The controller's requests, as audit events, from this byte of `audit_log` on."""
        with self.audit_log.open() as log:
            log.seek(offset)
            return [json.loads(line) for line in log if line.endswith("\n")]

    def _start_etcd(self) -> None:
        clients, peers = f"http://127.0.0.1:{self._etcd_port}", f"http://127.0.0.1:{self._peer_port}"
        self._start(
            "etcd",
            data_dir=self.folder / "etcd",
            unsafe_no_fsync="true",
            listen_client_urls=clients,
            advertise_client_urls=clients,
            listen_peer_urls=peers,
            initial_advertise_peer_urls=peers,
            initial_cluster=f"default={peers}",
        )

    def _start_controller_manager(self) -> None:
        self._start(
            "kube-controller-manager",
            kubeconfig=self.admin_kubeconfig,
            secure_port=0,
            leader_elect="false",
            root_ca_file=self._keys.authority.certificate,
            kube_api_qps=REQUESTS_PER_SECOND,
            kube_api_burst=REQUESTS_PER_SECOND,
            flex_volume_plugin_dir=self.folder / "volume-plugins",  # by default it makes a folder in /usr
        ).wait_for(lambda: self.api.get("serviceaccounts", "default"))

    def _start(self, program: str, **flags: object) -> Process:
        flags |= self._more_flags.get(program, {})
        gates = [] if program == "etcd" else self._gate_flags
        process = Process([self._programs[program], *_flags(**flags), *gates], self.folder / f"{program}.log")
        self._processes[program] = process
        return process

    def _write(self, name: str, document: Object) -> Path:
        path = self.folder / name
        path.touch(mode=0o600)
        path.write_text(yaml.safe_dump(document))
        return path

    def _write_kubeconfig(self, user: str, credentials: Object) -> Path:
        cluster = {"server": self.server, "certificate-authority-data": _encoded(self._keys.authority.certificate)}
        kubeconfig = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "local",
            "contexts": [{"name": "local", "context": {"cluster": "local", "user": user}}],
            "clusters": [{"name": "local", "cluster": cluster}],
            "users": [{"name": user, "user": credentials}],
        }
        return self._write(f"{user}.kubeconfig", kubeconfig)
