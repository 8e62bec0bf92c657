"""Manifests. Keyword arguments that a builder does not name go into the spec as they are, so they are in camelCase."""

from collections.abc import Mapping
from datetime import UTC, datetime

from tools.cluster.api import Object, Objects

ZONE = "topology.kubernetes.io/zone"
REGION = "topology.kubernetes.io/region"
HOSTNAME = "kubernetes.io/hostname"
INSTANCE_TYPE = "node.kubernetes.io/instance-type"
CAPACITY_TYPE = "karpenter.sh/capacity-type"
POOL = "karpenter.sh/nodepool"
DEVICES_API = "resource.k8s.io/v1"

Texts = Mapping[str, str] | None


def manifest(api_version: str, kind: str, name: str, **fields: object) -> Object:
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **fields}


def selecting(app: str) -> Object:
    return {"matchLabels": {"app": app}}


def requirement(key: str, *values: str, operator: str | None = None) -> Object:
    """In, or Exists if there are no values."""
    return {"key": key, "operator": operator or ("In" if values else "Exists"), "values": list(values)}


def spread(app: str, key: str = ZONE, **fields: object) -> Object:
    required = {"maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
    return {"topologyKey": key, "labelSelector": selecting(app), **required, **fields}


def near(app: str, key: str = ZONE) -> Object:
    """A pod's `affinity`. Join it to others with |."""
    term = {"topologyKey": key, "labelSelector": selecting(app)}
    return {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}


def apart_from(app: str, key: str = HOSTNAME) -> Object:
    return {"podAntiAffinity": near(app, key)["podAffinity"]}


def on_nodes(*terms: Objects) -> Object:
    """A pod's `affinity` for nodes that meet every requirement of some term."""
    selector = {"nodeSelectorTerms": [{"matchExpressions": term} for term in terms]}
    return {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": selector}}


def template(
    app: str,
    cpu: str = "500m",
    memory: str = "512Mi",
    limits: Texts = None,
    host_port: int | None = None,
    labels: Texts = None,
    annotations: Texts = None,
    **spec: object,
) -> Object:
    """A pod template with the label `app`. `limits` is for extended resources and hugepages."""
    resources = {"requests": {"cpu": cpu, "memory": memory}, "limits": dict(limits or {})}
    ports = [{"containerPort": host_port, "hostPort": host_port}] if host_port else []
    return {
        "metadata": {"labels": {"app": app, **(labels or {})}, "annotations": dict(annotations or {})},
        "spec": {"containers": [{"name": "main", "image": "none", "resources": resources, "ports": ports}], **spec},
    }


def pod(name: str, app: str | None = None, **pod_fields) -> Object:
    """This and the workloads take the arguments of `template`."""
    made = template(app or name, **pod_fields)
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, **made["metadata"]}, "spec": made["spec"]}


def deployment(name: str, replicas: int, **pod_fields) -> Object:
    spec = {"replicas": replicas, "selector": selecting(name), "template": template(name, **pod_fields)}
    return manifest("apps/v1", "Deployment", name, spec=spec)


def daemon_set(name: str, **pod_fields) -> Object:
    spec = {"selector": selecting(name), "template": template(name, **pod_fields)}
    return manifest("apps/v1", "DaemonSet", name, spec=spec)


def disruption_budget(app: str, **spec: object) -> Object:
    """As in disruption_budget("web", maxUnavailable=1)."""
    return manifest("policy/v1", "PodDisruptionBudget", app, spec={"selector": selecting(app), **spec})


def pool(
    name: str = "default",
    requirements: Objects | None = None,
    labels: Texts = None,
    node: Object | None = None,
    **spec: object,
) -> Object:
    """On-demand nodes by default. `node` adds to template.spec: taints, startupTaints, nodeClassRef and so on."""
    node_spec = {"requirements": requirements or [requirement(CAPACITY_TYPE, "on-demand")], **(node or {})}
    node_template = {"metadata": {"labels": dict(labels or {})}, "spec": node_spec}
    return manifest("stowage.dev/v1", "NodePool", name, spec={"template": node_template, **spec})


def node(name: str, allocatable: Mapping[str, str], labels: Texts = None, **spec: object) -> Object:
    """A Ready node, for Api.create. It needs kubelets.renew_leases to stay so."""
    amounts = {"pods": "110", **allocatable}
    ready = {"type": "Ready", "status": "True", "lastHeartbeatTime": datetime.now(UTC).isoformat()}
    status = {"capacity": amounts, "allocatable": amounts, "conditions": [ready]}
    made = manifest("v1", "Node", name, spec=spec, status=status)
    made["metadata"]["labels"] = {HOSTNAME: name, **(labels or {})}
    return made


def device_class(name: str, selector: str, **spec: object) -> Object:
    return manifest(DEVICES_API, "DeviceClass", name, spec={"selectors": [{"cel": {"expression": selector}}], **spec})


def claim(name: str, devices: Object) -> Object:
    return manifest(DEVICES_API, "ResourceClaim", name, spec={"devices": devices})


def claim_template(name: str, devices: Object) -> Object:
    return manifest(DEVICES_API, "ResourceClaimTemplate", name, spec={"spec": {"devices": devices}})


def resource_slice(
    pool_name: str, driver: str, devices: Objects, index: int = 0, of: int = 1, **spec: object
) -> Object:
    whole = {"name": pool_name, "generation": 1, "resourceSliceCount": of}
    spec = {"driver": driver, "pool": whole, "devices": devices, **spec}
    return manifest(DEVICES_API, "ResourceSlice", f"{pool_name}-{index}-{driver}", spec=spec)


def replicas_may_share_a_node():
    return manifest("stowage.dev/v1", "Settings", "default", spec={"policy": {"maxReplicaPercent": 0}})
