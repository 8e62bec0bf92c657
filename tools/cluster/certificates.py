"""A certificate authority with a server and an administrator, made by the openssl program."""

import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class KeyPair:
    certificate: Path
    key: Path


def _issue(stem: Path, subject: str, issuer: KeyPair | None, *extensions: str) -> KeyPair:
    pair = KeyPair(stem.with_suffix(".crt"), stem.with_suffix(".key"))
    command: list[str | Path] = ["openssl", "req", "-x509", "-noenc", "-days", "365", "-subj", subject]
    command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-keyout", pair.key, "-out", pair.certificate]
    if issuer:
        command += ["-CA", issuer.certificate, "-CAkey", issuer.key, "-addext", "basicConstraints=CA:FALSE"]
    for extension in extensions:
        command += ["-addext", extension]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        raise RuntimeError(f"openssl could not make {pair.certificate}: {result.stderr}")
    return pair


class Certificates:
    def __init__(self, folder: Path, address: str) -> None:
        folder.mkdir(mode=0o700, exist_ok=True)
        self.authority = _issue(folder / "authority", "/CN=local-cluster", None, "keyUsage=keyCertSign")
        names = f"subjectAltName=IP:127.0.0.1,IP:{address}"
        self.server = _issue(folder / "server", "/CN=kube-apiserver", self.authority, names)
        self.admin = _issue(folder / "admin", "/O=system:masters/CN=admin", self.authority)
