"""Serves a test's handler on a free loopback port; server.h is the other end."""

import os
import ssl
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NoReturn


@dataclass
class Request:
    method: str
    path: str  # with its query
    headers: Message
    body: bytes


@dataclass
class Reply:
    status: int = 200
    body: str = ""
    headers: dict[str, str] = field(default_factory=dict)


def announce(url: str) -> NoReturn:
    """Tells the test where the server is, and ends the process when the test does, however it ends."""
    print(url, flush=True)
    sys.stdin.read()
    os._exit(0)


def serve(handle: Callable[[Request], Reply | None], tls: ssl.SSLContext | None = None) -> NoReturn:
    """Calls `handle` from one thread per connection. None drops the connection with no reply."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True
        wbufsize = -1

        def answer(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            reply = handle(Request(self.command, self.path, self.headers, body))
            if reply is None:
                self.close_connection = True
                return
            data = reply.body.encode()
            self.send_response_only(reply.status)
            for name, value in {"Content-Length": str(len(data)), **reply.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

        def handle_error(self, request: object, client_address: object) -> None:
            # A client that timed out and hung up is part of the test.
            if not isinstance(sys.exc_info()[1], OSError):
                sys.excepthook(*sys.exc_info())  # type: ignore[arg-type]

    server = Server(("127.0.0.1", 0), Handler)
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    announce(f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}")
