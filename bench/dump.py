#!/usr/bin/env python3
"""Measures `stowage plan` on a generated dump of a cluster, as `kubectl get -A -o json` or `-o yaml` prints it.

    bench/dump.py build/release/bin/stowage --megabytes 1000

Each 1,000 MB hold 5,000 nodes and 150,000 pods in either format. Exits with 1 if a run's peak memory is over a quarter
of the dump, which a small dump cannot meet: the program and its catalog count too.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Object = dict[str, Any]

PODS_PER_MEGABYTE = 150
PODS_PER_NODE = 30
REPLICAS = 25
STATEFUL_EVERY = 10  # workloads; no two pods of a StatefulSet have the same labels
PENDING_EVERY = 1000  # pods
CREATED = "2026-01-05T08:00:00Z"


@dataclass(frozen=True)
class Format:
    head: str
    separator: str
    tail: str
    item: Callable[[Object], str]


@dataclass(frozen=True)
class Usage:
    peak_bytes: int
    cpu_seconds: float


def json_item(item: Object) -> str:
    return "\n".join(" " * 8 + line for line in json.dumps(item, indent=4, sort_keys=True).splitlines())


def yaml_lines(value: object) -> Iterator[str]:
    if isinstance(value, dict) and value:
        for key, field in sorted(value.items()):
            if field and isinstance(field, dict | list):
                yield f"{key}:"
                yield from (("  " if isinstance(field, dict) else "") + line for line in yaml_lines(field))
            else:
                yield f"{key}: {next(yaml_lines(field))}"
    elif isinstance(value, list) and value:
        for item in value:
            yield from (("  " if index else "- ") + line for index, line in enumerate(yaml_lines(item)))
    elif isinstance(value, str) and re.fullmatch(r"[a-z/@][\w./@-]*", value):
        yield value
    else:
        yield json.dumps(value)


FORMATS = {
    "json": Format(
        '{\n    "apiVersion": "v1",\n    "items": [\n', ",\n", '\n    ],\n    "kind": "List"\n}\n', json_item
    ),
    "yaml": Format("apiVersion: v1\nitems:\n", "\n", "\nkind: List\n", lambda item: "\n".join(yaml_lines([item]))),
}


# Each kind is printed once, with @blanks@ that are then filled in for each object.
def node() -> Object:
    labels = {
        "karpenter.sh/capacity-type": "on-demand",
        "kubernetes.io/arch": "amd64",
        "kubernetes.io/hostname": "@name@",
        "kubernetes.io/os": "linux",
        "node.kubernetes.io/instance-type": "m5.4xlarge",
        "topology.kubernetes.io/region": "us-east-1",
        "topology.kubernetes.io/zone": "us-east-1@zone@",
    }
    room = {"cpu": "15890m", "ephemeral-storage": "76224326324", "memory": "60Gi", "pods": "110"}
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"creationTimestamp": CREATED, "labels": labels, "name": "@name@"},
        "spec": {"providerID": "aws:///us-east-1@zone@/@name@"},
        "status": {
            "allocatable": room,
            "capacity": room,
            "conditions": [{"lastTransitionTime": CREATED, "status": "True", "type": "Ready"}],
            "images": [{"names": [f"registry.example.com/image-{i}:1.0"], "sizeBytes": 10**8} for i in range(10)],
        },
    }


def pod_spec(variables: int) -> Object:
    container = {
        "env": [{"name": f"SETTING_{i}", "value": f"service-{i}.internal.example.com"} for i in range(variables)],
        "image": "registry.example.com/@app@",
        "name": "main",
        "resources": {"requests": {"cpu": "@cpu@m", "memory": "1Gi"}},
        "volumeMounts": [{"mountPath": "/var/run/secrets/kubernetes.io/serviceaccount", "name": "kube-api-access"}],
    }
    return {
        "containers": [container],
        "tolerations": [
            {"effect": "NoExecute", "key": f"node.kubernetes.io/{key}", "operator": "Exists", "tolerationSeconds": 300}
            for key in ("not-ready", "unreachable")
        ],
        "volumes": [
            {"name": "kube-api-access", "projected": {"sources": [{"serviceAccountToken": {"path": "token"}}]}}
        ],
    }


def workload() -> Object:
    labels = {"app": "@app@"}
    return {
        "apiVersion": "apps/v1",
        "kind": "@kind@",
        "metadata": {"creationTimestamp": CREATED, "name": "@app@", "namespace": "@team@"},
        "spec": {
            "replicas": REPLICAS,
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": pod_spec(variables=2)},
        },
    }


def pod(variables: int) -> Object:
    managed: Object = {f"f:{key}": {} for key in ("dnsPolicy", "restartPolicy", "schedulerName", "securityContext")}
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {
            "creationTimestamp": CREATED,
            "labels": {"app": "@app@", "app.kubernetes.io/part-of": "@team@", "@label@": "@value@"},
            "managedFields": [{"fieldsV1": {"f:spec": managed}, "manager": "kube-controller-manager", "time": CREATED}],
            "name": "@name@",
            "namespace": "@team@",
            "ownerReferences": [{"apiVersion": "apps/v1", "controller": True, "kind": "@kind@", "name": "@owner@"}],
            "uid": "uid-@name@",
        },
        "spec": {**pod_spec(variables), "nodeName": "@node@"},
        "status": {
            "conditions": [
                {"lastTransitionTime": CREATED, "status": "True", "type": each} for each in ("Ready", "PodScheduled")
            ],
            "containerStatuses": [{"name": "main", "ready": True, "state": {"running": {"startedAt": CREATED}}}],
            "phase": "@phase@",
            "startTime": CREATED,
        },
    }


def template(form: Format, item: Object) -> str:
    return re.sub(r"@(\w+)@", r"%(\1)s", form.item(item))


def workload_blanks(index: int) -> dict[str, object]:
    kind = "Deployment" if index % STATEFUL_EVERY else "StatefulSet"
    return {"app": f"service-{index}", "team": f"team-{index % 200}", "cpu": 100 + index % 7 * 50, "kind": kind}


def pod_blanks(index: int, nodes: int) -> dict[str, object]:
    blanks = workload_blanks(index // REPLICAS)
    if blanks["kind"] == "StatefulSet":
        name = f"{blanks['app']}-{index % REPLICAS}"
        blanks.update(name=name, owner=blanks["app"], label="statefulset.kubernetes.io/pod-name", value=name)
    else:
        owner = f"{blanks['app']}-c7d9f8b6d"
        blanks.update(name=f"{owner}-{index:x}", owner=owner, kind="ReplicaSet")
        blanks.update(label="pod-template-hash", value="c7d9f8b6d")
    if index % PENDING_EVERY == 0:
        return {**blanks, "node": "", "phase": "Pending"}
    return {**blanks, "node": node_name(index % nodes), "phase": "Running"}


def node_name(index: int) -> str:
    return f"ip-10-0-{index // 250}-{index % 250}.ec2.internal"


def items(form: Format, megabytes: int) -> Iterator[str]:
    pods = megabytes * PODS_PER_MEGABYTE
    nodes = pods // PODS_PER_NODE
    node_text, workload_text = template(form, node()), template(form, workload())
    others = [node_text % {"name": node_name(i), "zone": "abc"[i % 3]} for i in range(nodes)]
    others += [workload_text % workload_blanks(i) for i in range(pods // REPLICAS)]
    # YAML is the terser, so its pods get more environment variables.
    pod_size = (megabytes * 10**6 - sum(map(len, others))) / pods
    candidates = (template(form, pod(variables)) for variables in range(1, 1000))
    pod_text = next(each for each in candidates if len(each % pod_blanks(pods - 1, nodes)) >= pod_size)
    yield from others[:nodes]
    yield from (pod_text % pod_blanks(i, nodes) for i in range(pods))
    yield from others[nodes:]


def write_dump(path: Path, form: Format, megabytes: int) -> None:
    with path.open("w", encoding="utf-8") as file:
        for index, item in enumerate(items(form, megabytes)):
            file.write((form.separator if index else form.head) + item)
        file.write(form.tail)


def measure(program: str, dump: Path, piped: bool) -> Usage:
    command = [program, "plan", "-f", "-" if piped else str(dump), "-o", "json"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        assert process.stdin is not None
        with process.stdin, dump.open("rb") as file:
            if piped:
                shutil.copyfileobj(file, process.stdin)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        sys.exit(f"{program} ended with {process.returncode}")
    return Usage(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024), usage.ru_utime + usage.ru_stime)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("programs", nargs="+", metavar="STOWAGE", help="one build, or several to compare")
    parser.add_argument("--megabytes", type=int, default=1000, help="the dump's size (default: 1000)")
    parser.add_argument("--format", choices=FORMATS, help="default: each in turn")
    options = parser.parse_args()
    if options.megabytes < 1:
        parser.error("--megabytes must be at least 1")
    within_a_quarter = True
    print("format  from  size MB  peak MB  share  CPU s  program", flush=True)
    for name in [options.format] if options.format else FORMATS:
        with tempfile.TemporaryDirectory() as folder:
            dump = Path(folder) / f"dump.{name}"
            write_dump(dump, FORMATS[name], options.megabytes)
            size = dump.stat().st_size
            for source in ("file", "pipe"):
                for program in options.programs:
                    usage = measure(program, dump, piped=source == "pipe")
                    within_a_quarter &= usage.peak_bytes < size / 4
                    figures = f"{size / 1e6:7.0f}  {usage.peak_bytes / 1e6:7.0f}  {usage.peak_bytes / size:5.0%}"
                    print(f"{name:6}  {source}  {figures}  {usage.cpu_seconds:5.1f}  {program}", flush=True)
    return 0 if within_a_quarter else 1


if __name__ == "__main__":
    sys.exit(main())
