"""A small Kubernetes API server that misbehaves on request; cluster.h is the other end.

The port that it announces speaks plain HTTP. Given a folder, it writes certificates there and also serves TLS.
"""

import json
import re
import select
import socket
import ssl
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote

sys.path.insert(0, str(Path(__file__).parents[1] / "providers"))
from loopback import announce

Json = dict[str, Any]

PAGE_SIZE = 2
ROUTE = re.compile(r"(/api/v1|/apis/[^/]+/[^/]+)(?:/namespaces/([^/]+))?/([^/]+)(?:/([^/]+))?")

changed = threading.Condition()  # guards the rest
objects: dict[str, dict[str, Json]] = {}  # by collection and key
events: list[tuple[str, Json]] = []  # entry n makes version n + 2
log: list[str] = []
faults: list[Json] = []
settings: Json = {"oldest": 0, "epoch": 0, "token": None, "groups": {}, "tls_port": 0, "connections": 0}


def version() -> int:
    return len(events) + 1


def failure(code: int, reason: str, cause: str = "") -> Json:
    return {
        "kind": "Status",
        "code": code,
        "reason": reason,
        "message": reason,
        "details": {"causes": [{"reason": cause}]},
    }


def record(collection: str, kind: str, item: Json) -> Json:
    item = {**item, "metadata": {**item.get("metadata", {}), "resourceVersion": str(version() + 1)}}
    events.append((collection, {"type": kind, "object": item}))
    changed.notify_all()
    return item


def write(method: str, collection: str, space: str | None, name: str | None, body: Json) -> tuple[int, Json]:
    held = objects.setdefault(collection, {})
    name = unquote(name) if name else body["metadata"]["name"]
    key = f"{space}/{name}"
    if method == "POST" and key in held:
        return 409, failure(409, "AlreadyExists")
    if method != "POST" and key not in held:
        return 404, failure(404, "NotFound")
    if method == "GET":
        return 200, held[key]
    if method == "DELETE":
        return 200, record(collection, "DELETED", held.pop(key))
    if method == "PUT" and body["metadata"]["resourceVersion"] != held[key]["metadata"]["resourceVersion"]:
        return 409, failure(409, "Conflict")
    if method == "PATCH":
        body = {**held[key], **body}
    if space:
        body["metadata"]["namespace"] = space
    held[key] = record(collection, "ADDED" if method == "POST" else "MODIFIED", body)
    return 200, held[key]


def page(collection: str, query: dict[str, str]) -> Json:
    items = [
        {name: value for name, value in item.items() if name not in ("kind", "apiVersion")}
        for _, item in sorted(objects.get(collection, {}).items())
    ]
    start = int(query.get("continue", "at+0").removeprefix("at+"))
    more = {"continue": f"at+{start + PAGE_SIZE}"} if start + PAGE_SIZE < len(items) else {}
    return {"items": items[start : start + PAGE_SIZE], "metadata": {"resourceVersion": str(version()), **more}}


def control(order: Json) -> str:
    """`faults` replaces the list of faults, `hang_up` ends all watches, and `compact` forgets the past."""
    faults[:] = order.pop("faults", faults)
    if order.pop("bookmark", False):
        record("*", "BOOKMARK", {})
    if order.pop("compact", False):
        settings["oldest"] = version()
    if order.pop("hang_up", False):
        settings["epoch"] += 1
        changed.notify_all()
    if pattern := order.pop("count", None):
        return str(sum(1 for line in log if re.search(pattern, line)))
    if name := order.pop("get", None):
        return str(settings[name])
    settings.update(order)
    return str(version())


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self) -> None:
        super().setup()
        self.counted = False

    def reply(self, code: int, body: Json | str, retry_after: int | None = None) -> None:
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response_only(code)
        self.send_header("Content-Length", str(len(data)))
        if retry_after is not None:
            self.send_header("Retry-After", str(retry_after))
        self.end_headers()
        self.wfile.write(data)

    def send_event(self, event: Json) -> None:
        line = json.dumps(event).encode() + b"\n"
        for part in (line[:20], line[20:]):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(part), part))

    def watch(self, collection: str, query: dict[str, str], silent: bool) -> None:
        self.send_response_only(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        if silent:
            threading.Event().wait()
        seen, epoch = int(query["resourceVersion"]), settings["epoch"]
        end = time.monotonic() + int(query["timeoutSeconds"])
        with changed:
            if seen < settings["oldest"]:
                self.send_event({"type": "ERROR", "object": failure(410, "Expired")})
                seen, end = version(), 0
            while True:
                for owner, event in events[seen - 1 :]:
                    if owner == collection or (owner == "*" and query.get("allowWatchBookmarks") == "true"):
                        self.send_event(event)
                seen = version()
                if epoch != settings["epoch"] or time.monotonic() >= end:
                    break
                changed.wait(end - time.monotonic())
        self.wfile.write(b"0\r\n\r\n")

    def take_fault(self) -> Json:
        """Logs the request, with who sent it, and finds the first fault whose `match` fits that line."""
        peer = self.connection.getpeercert() if isinstance(self.connection, ssl.SSLSocket) else None
        line = f"{self.command} {self.path} {self.headers.get('Authorization', '')} {'certified' if peer else ''}"
        log.append(line)
        settings["connections"] += not self.counted
        self.counted = True
        for fault in faults:
            if fault.get("times", 1) > 0 and re.search(fault["match"], line):
                fault["times"] = fault.get("times", 1) - 1
                return fault
        return {}

    def decide(self, path: str, query: dict[str, str], body: Json, fault: Json) -> tuple[int, Json]:
        if settings["token"] and self.headers.get("Authorization") != f"Bearer {settings['token']}":
            return 401, failure(401, f"Unauthorized: {self.headers.get('Authorization')}")
        if code := fault.get("code"):
            return code, failure(code, "Injected", fault.get("cause", ""))
        if "body" in fault:
            return 200, fault["body"]
        if self.command == "PATCH" and self.headers["Content-Type"] != "application/merge-patch+json":
            return 415, failure(415, "UnsupportedMediaType")
        if path == "/apis":
            groups = [{"name": each.split("/")[0], "versions": [{"groupVersion": each}]} for each in settings["groups"]]
            return 200, {"groups": groups}
        if (plurals := settings["groups"].get(path.removeprefix("/apis/"))) is not None:
            return 200, {"resources": [{"name": plural} for plural in plurals]}
        if not (route := ROUTE.fullmatch(path)):
            return 404, failure(404, "NotFound")
        root, space, plural, name = route.groups()
        if self.command == "GET" and not name:
            return 200, page(f"{root}/{plural}", query)
        return write(self.command, f"{root}/{plural}", space, name, body)

    def answer(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        path, _, rest = self.path.partition("?")
        query = dict(parse_qsl(rest))
        with changed:
            if path == "/control":
                return self.reply(200, control(body))
            fault = self.take_fault()
            code, reply = self.decide(path, query, body, fault)
        if fault.get("drop"):
            self.close_connection = True
        elif "event" in fault:
            self.reply(200, json.dumps(fault["event"]) + "\n")
        elif code == 200 and "watch" in query:
            self.watch(path, query, fault.get("silent", False))
        else:
            self.reply(code, reply, fault.get("retry_after"))

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    def do_CONNECT(self) -> None:
        """A proxy that leads to this server's TLS port, whatever it is asked for."""
        with changed:
            self.take_fault()
        self.close_connection = True
        with socket.create_connection(("127.0.0.1", settings["tls_port"])) as far:
            self.reply(200, "")
            while data := (ready := select.select([far, self.connection], [], [])[0][0]).recv(65536):
                (self.connection if ready is far else far).sendall(data)


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request: object, client_address: object) -> None:
        if not isinstance(error := sys.exception(), OSError):  # clients hang up
            print(repr(error), file=sys.stderr)


def start(tls: ssl.SSLContext | None = None) -> int:
    server = Server(("127.0.0.1", 0), Handler)
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server.server_port


def make_tls(folder: Path) -> ssl.SSLContext:
    for name in ("server", "client"):
        command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1"
        command += (
            f" -keyout {name}.key -out {name}.crt -subj /CN={name} -addext subjectAltName=IP:127.0.0.1,DNS:api.test"
        )
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(folder / "server.crt", folder / "server.key")
    tls.load_verify_locations(folder / "client.crt")
    tls.verify_mode = ssl.CERT_OPTIONAL
    return tls


if __name__ == "__main__":
    if len(sys.argv) > 1:
        settings["tls_port"] = start(make_tls(Path(sys.argv[1])))
    announce(f"http://127.0.0.1:{start()}")
