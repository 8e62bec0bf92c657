"""Carries connections from a socket that was opened outside the sandbox to the API server inside it."""

import contextlib
import socket
import threading

from tools.cluster.real.sandbox import API_ADDRESS


def _pump(source: socket.socket, sink: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)


def _carry(client: socket.socket) -> None:
    with client, contextlib.suppress(OSError), socket.create_connection((API_ADDRESS, 443)) as server:
        threading.Thread(target=_pump, args=(client, server), daemon=True).start()
        _pump(server, client)


def start(listener: socket.socket) -> None:
    def accept() -> None:
        while True:
            threading.Thread(target=_carry, args=(listener.accept()[0],), daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
