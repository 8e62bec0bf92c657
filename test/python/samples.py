"""Small inputs for the tests of the Python package."""

import os
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
STOWAGE = Path(os.environ.get("STOWAGE", ROOT / "build/release/bin/stowage"))
SHOP = ROOT / "examples/manifests/shop.yaml"


def program(*arguments: object, name: str = "stowage") -> str:
    """What the command line prints, or another program of its build."""
    command = [str(each) for each in (STOWAGE.with_name(name), *arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode in (0, 3), done.stderr
    return done.stdout


def write_catalog(folder: Path) -> Path:
    """The types small, of 2 cores at $0.10, and large, of 8 at $0.30, in two zones. Spot costs half."""
    folder.mkdir(exist_ok=True)
    (folder / "instance_types.csv").write_text(
        "name,provider,capacity:cpu,capacity:memory,capacity:pods,label:kubernetes.io/os,label:kubernetes.io/arch\n"
        "small,test,2,8Gi,110,linux,amd64\n"
        "large,test,8,32Gi,110,linux,amd64\n"
    )
    rows = [
        f"{name},east,{zone},{capacity_type},{price * share}\n"
        for name, price in (("small", 0.1), ("large", 0.3))
        for zone in ("east-a", "east-b")
        for capacity_type, share in (("on-demand", 1), ("spot", 0.5))
    ]
    (folder / "offerings.csv").write_text("instance_type,region,zone,capacity_type,price_per_hour\n" + "".join(rows))
    return folder


def pod_spec(cpu: object, **fields: Any) -> dict[str, Any]:
    return {"containers": [{"name": "main", "resources": {"requests": {"cpu": cpu, "memory": "1Gi"}}}], **fields}


def pod(name: str, cpu: object = "1", **spec: Any) -> dict[str, Any]:
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": pod_spec(cpu, **spec)}


def deployment(name: str, replicas: object, cpu: object = "1", **spec: Any) -> dict[str, Any]:
    template = {"metadata": {"labels": {"app": name}}, "spec": pod_spec(cpu, **spec)}
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name},
        "spec": {"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": template},
    }
