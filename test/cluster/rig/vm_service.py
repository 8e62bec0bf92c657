"""A stand-in for the service of examples/autoscaler. It reads each machine's boot data as kubeadm would."""

import json
import shlex
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

from rig import kubelets
from rig.builders import node
from tools.cluster.api import Api, Object

TYPES = {
    "small": {"cores": 4, "gibibytes": 16, "pricePerHour": 0.1},
    "large": {"cores": 16, "gibibytes": 64, "pricePerHour": 0.35},
}


def join_configuration(machine: Object) -> Object:
    return json.loads(next(word for word in shlex.split(machine["userData"]) if "JoinConfiguration" in word))


def node_of(machine: Object) -> Object:
    registration = join_configuration(machine)["nodeRegistration"]
    flags = {each["name"]: each["value"] for each in registration["kubeletExtraArgs"]}
    labels = {"kubernetes.io/arch": "amd64", "kubernetes.io/os": "linux"}
    labels |= dict(label.split("=") for label in flags["node-labels"].split(","))
    size = TYPES[machine["type"]]
    room = {"cpu": f"{size['cores'] * 1000 - 100}m", "memory": f"{size['gibibytes'] * 1024 - 612}Mi"}
    return node(registration["name"], room, labels, providerID=flags["provider-id"], taints=registration["taints"])


class VmService:
    def __init__(self) -> None:
        self.url = ""
        self.machines: dict[tuple[str, str], Object] = {}  # by cluster and key
        self.sold_out: set[str] = set()
        self._booted: set[str] = set()

    def play_kubelets(self, api: Api) -> None:
        for machine in list(self.machines.values()):
            if machine["key"] not in self._booted:
                self._booted.add(machine["key"])
                api.create(node_of(machine))
        kubelets.renew_leases(api)
        kubelets.run_pods(api)

    def answer(self, method: str, target: str, body: bytes) -> tuple[HTTPStatus, object]:
        url = urlsplit(target)
        if url.path == "/types":
            return HTTPStatus.OK, [{"name": name, **size} for name, size in TYPES.items()]
        cluster = url.path.split("/")[2]
        if not url.query:
            return HTTPStatus.OK, [machine for (owner, _), machine in self.machines.items() if owner == cluster]
        key = parse_qs(url.query, keep_blank_values=True)["key"][0]
        if method == "PUT" and (cluster, key) not in self.machines:
            order = json.loads(body)
            if order["type"] in self.sold_out:
                return HTTPStatus.CONFLICT, "sold out"
            self.machines[cluster, key] = order | {"key": key, "created": int(time.time())}
        machine = (self.machines.pop if method == "DELETE" else self.machines.get)((cluster, key), None)
        return (HTTPStatus.OK, machine) if machine else (HTTPStatus.GONE, "no such machine")


@contextmanager
def vm_service() -> Iterator[VmService]:
    service = VmService()

    class Handler(BaseHTTPRequestHandler):
        def answer(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, reply = service.answer(self.command, self.path, body)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        do_GET = do_PUT = do_DELETE = answer

        def log_message(self, format: str, *args: object) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket.listen(128)
        service.url = f"http://127.0.0.1:{server.server_port}"
        thread = threading.Thread(target=server.serve_forever)
        thread.start()
        try:
            yield service
        finally:
            server.shutdown()
            thread.join()
