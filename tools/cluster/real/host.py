"""The cloud of the provider `local`: an HTTP server that makes and ends machines. providers/local is its client."""

import json
import platform
import re
import threading
from datetime import UTC, datetime
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Self

from tools.cluster.api import Object
from tools.cluster.real.machine import DISK_MEBIBYTES, Machine, Size
from tools.cluster.real.sandbox import GATEWAY

# Sizes are what the kubelets report, and prices are made up. All machines share the computer's real cores and memory.
TYPES = {"small": (Size(2, 4096), 0.05), "medium": (Size(4, 8192), 0.09), "large": (Size(8, 16384), 0.17)}
ZONES = ["local-a", "local-b"]
MOST_MACHINES = 20
ROUTE = re.compile(r"/clusters/(?P<cluster>[^/]+)/machines(?:/(?P<id>\w+))?")

Reply = tuple[HTTPStatus, object]


def _catalog() -> Object:
    types = [
        {
            "name": name,
            "pricePerHour": price,
            "capacity": {"cpu": size.cpus, "memory": f"{size.mebibytes}Mi", "ephemeral-storage": f"{DISK_MEBIBYTES}Mi"},
        }
        for name, (size, price) in TYPES.items()
    ]
    return {"arch": "arm64" if platform.machine() == "aarch64" else "amd64", "zones": ZONES, "types": types}


class Host:
    """Serves for the length of a `with` block. Each machine gets the image archives that `images` holds at its boot."""

    def __init__(self, folder: Path, images: Path) -> None:
        self.machines: dict[str, Machine] = {}  # by id, while they run
        self._records: dict[str, Object] = {}
        self._folder = folder
        self._images = images
        self._launches = 0
        host = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self) -> None:
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status, reply = host._answer(self.command, self.path, body)
                self.send_response(status)
                self.end_headers()
                self.wfile.write(json.dumps(reply).encode())

            do_GET = do_PUT = do_DELETE = answer

            def log_message(self, format: str, *args: object) -> None:
                pass

        # One thread, which lasts as long as the machines that it starts must.
        self._server = HTTPServer((GATEWAY, 0), Handler)
        self._server.socket.listen(128)
        self._thread = threading.Thread(target=self._server.serve_forever)
        self.url = f"http://{GATEWAY}:{self._server.server_port}"

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()
        for machine in self.machines.values():
            machine.destroy()

    def names(self, cluster: str) -> set[str]:
        return {record["name"] for record in list(self._records.values()) if record["cluster"] == cluster}

    def _answer(self, method: str, path: str, body: bytes) -> Reply:
        if path == "/catalog":
            return HTTPStatus.OK, _catalog()
        route = ROUTE.fullmatch(path)
        if not route:
            return HTTPStatus.BAD_REQUEST, "no such path"
        own = {key: record for key, record in self._records.items() if record["cluster"] == route["cluster"]}
        if not route["id"]:
            return HTTPStatus.OK, {"machines": list(own.values())}
        if method == "PUT" and route["id"] not in self._records:
            return self._launch(route["cluster"], route["id"], json.loads(body))
        if route["id"] not in own:
            return HTTPStatus.NOT_FOUND, "no such machine"
        if method == "DELETE":
            self.machines.pop(route["id"]).destroy()
            del self._records[route["id"]]
        return HTTPStatus.OK, own[route["id"]]

    def _launch(self, cluster: str, key: str, order: Object) -> Reply:
        if len(self.machines) >= MOST_MACHINES:
            return HTTPStatus.CONFLICT, f"this computer runs at most {MOST_MACHINES} machines"
        if order["type"] not in TYPES or not re.fullmatch(r"[a-z0-9][a-z0-9.-]{0,62}", order["name"]):
            return HTTPStatus.BAD_REQUEST, "no such type, or the name is no host name"
        self._launches += 1
        number = min(set(range(2, 255)) - {machine.number for machine in self.machines.values()})
        folder = self._folder / f"{self._launches}-{order['name']}"
        size, _ = TYPES[order["type"]]
        self.machines[key] = Machine(folder, order["name"], number, size, order.pop("bootData"), self._images)
        self._records[key] = order | {"id": key, "cluster": cluster, "launched": datetime.now(UTC).isoformat()}
        return HTTPStatus.OK, self._records[key]
