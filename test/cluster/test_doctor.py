"""`stowage doctor`: a sound set-up, planted faults, and canaries."""

import base64
import hashlib
import json
import signal
import socket
import subprocess
from contextlib import ExitStack
from datetime import UTC, datetime

import pytest
import urllib3
import yaml
from rig.builders import INSTANCE_TYPE, POOL, deployment, manifest, node, pod, pool, requirement
from rig.cluster import name_of
from rig.controller import bare_environment, command_line
from rig.kubelets import every, renew_leases
from test_aws import server

from tools.cluster.api import Object, read_manifests
from tools.cluster.control_plane import ROOT

CATALOG = ROOT / "test/cli/data/catalog"
AUTHORIZATION = "rbac.authorization.k8s.io"
LINUX = {"kubernetes.io/os": "linux"}
ROOMY = {"cpu": "4", "memory": "8Gi"}
LONG_AGO = "2020-01-01T00:00:00.000000Z"
SECRET = "0123456789abcdef"


class Doctor(subprocess.Popen):
    """As an administrator and on the fake cloud, unless the flags say otherwise."""

    def __init__(self, cluster, stowage, environment=None, **flags):
        cloud = {} if "config" in flags else {"fake_cloud": cluster.cloud.journal, "catalog": CATALOG}
        words = command_line({"kubeconfig": cluster.plane.admin_kubeconfig, "output": "json"} | cloud | flags)
        environment = bare_environment(cluster.folder) | (environment or {})
        pipe = subprocess.PIPE
        super().__init__([stowage, "doctor", *words], stdout=pipe, stderr=pipe, text=True, env=environment)

    def await_stage(self, words):
        """Returns its canary's name."""
        assert self.stderr
        return next(line for line in self.stderr if words in line).partition(":")[0]

    def findings(self):
        output, errors = self.communicate(timeout=300)
        assert SECRET not in output + errors
        assert self.returncode in (0, 1), errors
        findings = json.loads(output)["findings"]
        assert self.returncode == any(each["verdict"] == "fault" for each in findings)
        assert all(bool(each["remedy"]) == (each["verdict"] != "sound") for each in findings)
        return findings


@pytest.fixture
def doctor(cluster, request):
    with ExitStack() as started:

        def start(**flags):
            process = started.enter_context(Doctor(cluster, request.config.getoption("--stowage").resolve(), **flags))
            started.callback(process.kill)
            return process

        yield start


def amiss(findings, verdicts=("warning", "fault")):
    return [each for each in findings if each["verdict"] in verdicts]


def take(findings, verdict, check, message, remedy="", provider=""):
    """Removes the first finding that holds these words."""
    for each in findings:
        if (each["verdict"], each["check"]) == (verdict, check) and provider in ("", each["provider"]):
            if message in each["message"] and remedy in each["remedy"]:
                return findings.remove(each)
    pytest.fail(f"No {verdict} of {check} says {message!r} and {remedy!r}:\n{json.dumps(findings, indent=1)}")


def inside(namespace, item):
    return item | {"metadata": item["metadata"] | {"namespace": namespace}}


def shipped(file, name=None):
    return [each for each in read_manifests(ROOT / "deploy" / file) if name in (None, name_of(each))]


def controller_pod(namespace, account, node_name):
    (made,) = (each for each in shipped("controller.yaml") if each["kind"] == "Deployment")
    spec = made["spec"]["template"]["spec"] | {"serviceAccountName": account, "nodeName": node_name}
    return inside(namespace, manifest("v1", "Pod", "controller", spec=spec))


def test_a_sound_set_up_passes_and_canaries_come_and_go(cluster, doctor):
    def canary_says(process, verdict, *words):
        findings = process.findings()
        (found,) = (each for each in findings if each["check"] == "CANARY")
        assert found["verdict"] == verdict and all(each in found["message"] for each in words), found
        assert amiss(findings) in ([], [found])

    def no_canary_is_left():
        return cluster.cloud.machines() == machines and list(map(name_of, cluster.claims())) == [worker]

    cluster.cloud.set_delays(boot="0s")
    cluster.api.create(node("home", ROOMY, LINUX))
    cluster.api.create(controller_pod("kube-system", "stowage", "home"))
    cluster.api.apply(
        pool("a-static", replicas=0),
        pool("b-frozen", disruption={"budgets": [{"nodes": "0"}]}),
        pool(disruption={"consolidateAfter": "Never", "budgets": [{"nodes": "100%"}]}),
        deployment("web", 1, nodeSelector={POOL: "default"}),
    )
    cluster.start_controller(catalog=CATALOG, batch_idle="0s", consolidation_interval="1s")
    with every(5, lambda: renew_leases(cluster.api)):
        (web,) = cluster.wait_until_running(1, "web")
        worker, machines = web["spec"]["nodeName"], cluster.cloud.machines()
        findings = doctor().findings()
        assert not amiss(findings)
        checks = "CLUSTER OFFERINGS RBAC POLICY CRDS OBJECTS POOLS IDENTITY PLACEMENT LEASE"
        assert {each["check"] for each in findings} == set(checks.split())
        table = doctor(output="table").communicate()[0]
        assert "the pool default can launch on-demand small in east-a" in table
        assert table.endswith("\n0 faults, 0 warnings\n")

        canary_says(doctor(canary=True, pool="a-static"), "fault", "another node might go in the canary's place")
        canary_says(doctor(canary=True, pool="b-frozen"), "fault", "a budget of zero")
        assert cluster.cloud.launches() == machines

        # No machine boots unless it is told to, so each canary stops where the test wants it to.
        cluster.cloud.set_delays(boot="Never")
        sound, interrupted = doctor(canary=True), doctor(canary=True)
        killed, late = doctor(canary=True, canary_timeout="3s"), doctor(canary=True, canary_timeout="1s")
        abandoned = killed.await_stage("asked of the pool default")
        killed.kill()
        name = sound.await_stage("launched in")
        cluster.cloud.boot(name)
        interrupted.await_stage("launched in")
        interrupted.send_signal(signal.SIGINT)
        cluster.wait_until("it is launched", lambda: abandoned in [each["claim"] for each in cluster.cloud.launches()])
        cluster.cloud.boot(abandoned)
        canary_says(sound, "sound", "became a ready node (launched in", "registered in", "ready in", "given back in")
        canary_says(interrupted, "fault", "was never registered: the doctor was interrupted", "given back in")
        canary_says(late, "fault", "the time ran out", "given back in")
        assert name not in [each["claim"] for each in cluster.cloud.machines()]
        (launch,) = (each for each in cluster.cloud.launches() if each["claim"] == name)
        assert {"key": "stowage.dev/canary", "value": "", "effect": "NoSchedule"} in launch["node"]["taints"]

        cluster.api.create(pod("anywhere", cpu="100", tolerations=[{"operator": "Exists"}]))
        canary_says(doctor(canary=True, pool="default"), "fault", "tolerate every taint, and might land on the canary")
        cluster.api.delete("pods", "anywhere", at_once=True)
        cluster.cloud.sell_out(region="east")
        canary_says(doctor(canary=True), "fault", "was never launched: the controller gave it up", "given back in")
        cluster.wait_until("the canary of the killed doctor has expired", no_canary_is_left)
        assert cluster.pod_uids("web") == {web["metadata"]["uid"]} and not cluster.evictions()
        assert sorted(map(name_of, cluster.nodes())) == sorted(["home", worker])


def install_other_account(cluster):
    """ops/scaler, with the roles of deploy/rbac.yaml less two rights. Returns a kubeconfig."""
    cluster.api.apply(manifest("v1", "Namespace", "ops"), inside("ops", manifest("v1", "ServiceAccount", "scaler")))
    subjects = [{"kind": "ServiceAccount", "name": "scaler", "namespace": "ops"}]
    for role in (each for each in shipped("rbac.yaml") if "rules" in each):
        name = name_of(role) + "-of-scaler"
        for rule in role["rules"]:
            rule["resources"] = [each for each in rule["resources"] if each != "pods/eviction"]
            rule["verbs"] = [each for each in rule["verbs"] if (each, rule["resources"]) != ("update", ["leases"])]
        reference = {"apiGroup": AUTHORIZATION, "kind": role["kind"], "name": name}
        binding = manifest(role["apiVersion"], role["kind"] + "Binding", name, roleRef=reference, subjects=subjects)
        twin = manifest(role["apiVersion"], role["kind"], name, rules=role["rules"])
        for namespace in ["ops", "kube-system"] if role["kind"] == "Role" else [None]:
            cluster.api.apply([inside(namespace, each) if namespace else each for each in (twin, binding)])
    token = cluster.api.request("POST", "/api/v1/namespaces/ops/serviceaccounts/scaler/token", {"spec": {}})
    kubeconfig = yaml.safe_load(cluster.plane.stowage_kubeconfig.read_text())
    kubeconfig["users"][0]["user"] = {"token": token["status"]["token"]}
    (cluster.folder / "scaler.kubeconfig").write_text(yaml.safe_dump(kubeconfig))
    return cluster.folder / "scaler.kubeconfig"


def wait_until_allowed(cluster, user, **attributes):
    review = {"spec": {"user": f"system:serviceaccount:{user}", "resourceAttributes": attributes}}
    path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
    cluster.wait_until("the roles hold", lambda: cluster.api.request("POST", path, review)["status"]["allowed"])


def plant_faults(cluster):
    (claims,) = shipped("crds.yaml", "nodeclaims.stowage.dev")
    (version,) = claims["spec"]["versions"]
    status = version["schema"]["openAPIV3Schema"]["properties"]["status"]
    del status["properties"]["outOfSight"], status["x-kubernetes-validations"]
    cluster.api.apply(claims)
    cluster.api.delete("customresourcedefinitions", "nodeoverlays.stowage.dev")
    cluster.api.patch("validatingadmissionpolicybindings", "stowage-pods", {"spec": {"validationActions": ["Warn"]}})
    cluster.api.apply(
        pool("classless", node={"nodeClassRef": {"name": "absent"}}),
        pool("picky", requirements=[requirement(INSTANCE_TYPE, "huge")]),
        pool("garbled", disruption={"budgets": [{"nodes": "1", "schedule": "@daily"}]}),
    )
    cluster.api.create(node("theirs", ROOMY, LINUX | {POOL: "of-karpenter"}))
    cluster.api.create(node("tainted", ROOMY, LINUX, taints=[{"key": "databases", "effect": "NoSchedule"}]))
    stranded = controller_pod("ops", "scaler", "theirs")
    stranded["spec"]["containers"][0]["args"].append("--lease=ops/stowage")
    cluster.api.create(stranded)
    renewal = {"holderIdentity": "hung", "renewTime": LONG_AGO, "leaseDurationSeconds": 1}
    cluster.api.create(inside("ops", manifest("coordination.k8s.io/v1", "Lease", "stowage", spec=renewal)))
    unshown = {"phase": "Ready", "created": LONG_AGO, "providerID": "fake://renamed", "nodeName": "theirs"}
    cluster.api.create(manifest("stowage.dev/v1", "NodeClaim", "renamed", spec={"pool": "picky"}, status=unshown))
    launch: Object = {
        "event": "launch",
        "time": LONG_AGO,
        "machine": "fake://stranger",
        "claim": "stranger",
        "pool": "any",
    }
    launch |= {"token": "0123456789012345-theirs/1", "offering": "small/east/east-a/on-demand", "instanceType": "small"}
    launch |= {"region": "east", "zone": "east-a", "capacityType": "on-demand", "pricePerHour": 0.1, "node": {}}
    cluster.cloud.journal.write_text(json.dumps(launch) + "\n")
    cluster.cloud.boot("stranger")
    gone = "the CRD is gone"
    cluster.wait_until(gone, lambda: not cluster.api.get("customresourcedefinitions", "nodeoverlays.stowage.dev"))
    cluster.wait_until(gone, lambda: "nodeoverlays" not in str(cluster.api.request("GET", "/apis/stowage.dev/v1")))


def test_each_planted_fault_is_named_and_nothing_is_changed(cluster, doctor, request):
    def mend():
        cluster.api.delete("clusterrolebindings", "doctor")
        cluster.api.delete("validatingadmissionpolicybindings", "stowage-pods")
        cluster.api.apply(shipped("crds.yaml"), shipped("policy.yaml"))
        cluster.wait_until("the CRD is back", lambda: cluster.api.answers("/apis/stowage.dev/v1/nodeoverlays"))

    request.addfinalizer(mend)
    # The audit log has this account's requests, so it plays the administrator.
    everything = {"apiGroup": AUTHORIZATION, "kind": "ClusterRole", "name": "cluster-admin"}
    audited = [{"kind": "ServiceAccount", "name": "stowage", "namespace": "kube-system"}]
    cluster.api.apply(
        manifest(f"{AUTHORIZATION}/v1", "ClusterRoleBinding", "doctor", roleRef=everything, subjects=audited)
    )
    own_kubeconfig = install_other_account(cluster)
    take(doctor().findings(), "fault", "POOLS", "there is no NodePool", "Create one")
    plant_faults(cluster)
    wait_until_allowed(cluster, "kube-system:stowage", verb="get", resource="secrets")
    wait_until_allowed(
        cluster, "ops:scaler", verb="create", group="coordination.k8s.io", resource="leases", namespace="kube-system"
    )
    journal = cluster.cloud.journal.read_text()

    by_administrator = doctor(kubeconfig=cluster.plane.stowage_kubeconfig, service_account="ops/scaler").findings()
    by_itself = doctor(kubeconfig=own_kubeconfig, canary=True).findings()
    for findings in (by_administrator, by_itself):
        take(findings, "fault", "RBAC", "ops/scaler may not create pods/eviction", "ClusterRole stowage-act")
        take(findings, "fault", "RBAC", "update leases.coordination.k8s.io stowage in ops", "stowage-lease")
        take(findings, "fault", "CRDS", "nodeoverlays.stowage.dev is not installed", "deploy/crds.yaml")
        take(findings, "fault", "CRDS", "it lacks status.outOfSight, which", "deploy/crds.yaml")
        take(
            findings, "fault", "OBJECTS", "takes schedule and duration together", "Edit or delete the NodePool garbled"
        )
        take(findings, "fault", "POOLS", "the pool garbled is closed", "edit the pool")
        take(findings, "fault", "POOLS", "there is no node class called absent", "Create or mend")
        take(findings, "fault", "POOLS", "the pool picky can launch nothing", "Loosen its requirements")
        take(findings, "fault", "IDENTITY", "cannot be terminated: renamed", "Restore the `cluster`")
        take(findings, "warning", "IDENTITY", "are left running: fake://stranger", "a `cluster` of its own")
        take(findings, "fault", "PLACEMENT", "ops/controller runs on theirs", "DoesNotExist")
        take(findings, "fault", "PLACEMENT", "no ready node outside the pools", "Keep a small node group")
        take(findings, "warning", "LEASE", "ops/stowage is not being renewed by hung", "Start the controller")
    take(by_administrator, "fault", "POLICY", "does not apply to ops/scaler", "system:serviceaccount:ops:scaler")
    take(by_administrator, "fault", "POLICY", "does not enforce the policy stowage-pods", "[Deny]")
    take(by_itself, "warning", "POLICY", "could not be checked", "administrator")
    take(by_itself, "warning", "CRDS", "the fields of nodepools.stowage.dev", "administrator")
    take(by_itself, "fault", "CANARY", "no controller is seen at work", "Start the controller")
    assert not amiss(by_administrator + by_itself)

    check_joins(cluster, doctor, own_kubeconfig)
    check_that_it_goes_on_without_a_providers_file_or_a_cluster(cluster, doctor)
    requests = {(each["verb"], each.get("objectRef", {}).get("resource")) for each in cluster.requests()}
    assert ("get", "secrets") in requests and ("create", "subjectaccessreviews") in requests
    assert all(verb in ("get", "list") or resource.endswith("reviews") for verb, resource in requests)
    assert cluster.cloud.journal.read_text() == journal


def check_joins(cluster, doctor, own_kubeconfig):
    def openssl(*words, given):
        return subprocess.run(["openssl", *words], input=given, capture_output=True, check=True).stdout

    def token(name, prefix="", stored=None, **fields):
        (cluster.folder / name).write_text(f"{prefix}{name}.{SECRET}\n")
        if stored:
            fields |= {"token-id": name, "token-secret": stored, "usage-bootstrap-authentication": "true"}
            secret = manifest("v1", "Secret", f"bootstrap-token-{name}", stringData=fields)
            cluster.api.apply(inside("kube-system", secret | {"type": "bootstrap.kubernetes.io/token"}))
        return {"tokenFile": name}

    def examine(joins, **flags):
        # With no credentials, no call is made. It would go to a port that the test holds, and that refuses it.
        with socket.socket() as nowhere:
            nowhere.bind(("127.0.0.1", 0))
            aws = {"regions": ["us-east-1"], "endpoints": {"*": f"http://127.0.0.1:{nowhere.getsockname()[1]}"}}
            providers = [{"name": name, "aws": aws | {"bootstrap": join}} for name, join in joins.items()]
            file = cluster.folder / "providers.yaml"
            file.write_text(yaml.safe_dump({"cluster": "shop", "http": {"maxAttempts": 1}, "providers": providers}))
            return doctor(config=file, **{"kubeconfig": cluster.plane.stowage_kubeconfig} | flags).findings()

    published = cluster.wait_until(
        "it exists", lambda: cluster.api.get("configmaps", "kube-root-ca.crt", "kube-system")
    )
    pem = published["data"]["ca.crt"].encode()
    key = openssl("pkey", "-pubin", "-outform", "der", given=openssl("x509", "-pubkey", "-noout", given=pem))
    key_hash, file_hash = (hashlib.sha256(each).hexdigest() for each in (key, pem))
    version = cluster.api.request("GET", "/version")["gitVersion"]
    kubeadm = {"kind": "kubeadm", "server": "https://cluster.test:6443", "caCertHash": f"sha256:{key_hash}"}
    k3s = kubeadm | {"kind": "k3s", "version": f"{version}+k3s1", "caCertHash": f"sha256:{file_hash}"}
    secure = f"K10{file_hash}::"

    findings = examine({"kubeadm": kubeadm}, service_account="ops/scaler")
    take(findings, "fault", "JOIN", "cluster-info, by which kubeadm finds the cluster, is missing", "kubeadm init")
    take(findings, "fault", "RBAC", "may not create secrets in kube-system", "deploy/optional/tokens.yaml")
    take(findings, "fault", "OFFERINGS", "credentials", "its credentials")

    authority = base64.b64encode(pem).decode()
    info = {"clusters": [{"name": "", "cluster": {"certificate-authority-data": authority}}]}
    data = {"kubeconfig": yaml.safe_dump(info), "jws-kubeconfig-signed": "a..b"}
    cluster.api.apply(inside("kube-public", manifest("v1", "ConfigMap", "cluster-info", data=data)))
    (cluster.folder / "template").write_text("join {{stowage.taints}} {{stowage.tokn}}")
    sound = [kubeadm, kubeadm | token("signed", stored=SECRET), k3s, k3s | token("secure", secure, SECRET)]
    sound += [{"kind": "eks"}, {"kind": "eks", "certificateAuthority": authority}]
    faulty = [
        (kubeadm | {"caCertHash": k3s["caCertHash"]}, "caCertHash is not that of", f"to sha256:{key_hash}."),
        (k3s | {"caCertHash": kubeadm["caCertHash"]}, "caCertHash is not that of", f"to sha256:{file_hash}."),
        (k3s | token("theirs", f"K10{key_hash}::", SECRET), "the hash of another cluster's", secure),
        ({"kind": "eks", "certificateAuthority": "Q0E="}, "certificateAuthority is not", "read from EKS"),
        (kubeadm | {"server": "https://localhost:6443"}, "to a new machine is itself", "bootstrap.server"),
        (k3s | {"version": "v1.99.0+k3s1"}, "v1.99.0+k3s1 is newer than", "bootstrap.version"),
        ({"kind": "eks", "version": "1.99"}, "1.99 is newer than", "bootstrap.version"),
        ({"kind": "template", "templateFile": "template"}, "{{stowage.tokn}} is not a placeholder", "Mend"),
        (kubeadm | {"tokenFile": "absent"}, "absent cannot be read", "stowage-join"),
        (kubeadm | token("unsign", stored=SECRET), "is not signed with the bootstrap token unsign", "`signing`"),
        (kubeadm | token("misshapen"), "holds no bootstrap token", "kubeadm token create"),
        (k3s | token("unmade", secure), "unmade does not exist", "k3s token create"),
        (k3s | token("forged", secure, SECRET[::-1]), "is not the one that the cluster has", "k3s token create"),
        (k3s | token("lapsed", secure, SECRET, expiration=LONG_AGO), "lapsed expired at 2020", "k3s token create"),
    ]
    joins = {f"p{number}": join for number, join in enumerate([*(each[0] for each in faulty), *sound])}
    future = datetime(2999, 1, 1, tzinfo=UTC).isoformat()
    findings = examine(joins | {"brief": k3s | token("briefs", secure, SECRET, expiration=future)})
    for number, (_, message, remedy) in enumerate(faulty):
        take(findings, "fault", "JOIN", message, remedy, f"p{number}")
    take(findings, "fault", "POLICY", "stowage-tokens is missing, so nothing narrows", "deploy/optional/tokens.yaml")
    take(findings, "warning", "JOIN", "briefs expires at 2999", "tokens.yaml", "brief")
    assert [each["verdict"] for each in findings if each["check"] == "JOIN"] == ["sound"] * len(sound)

    # The controller's account has the authority from its credentials. Of a chain, k3s hashes the root.
    kubeconfig = yaml.safe_load(own_kubeconfig.read_text())
    chain = (cluster.plane.folder / "keys/server.crt").read_bytes() + pem
    kubeconfig["clusters"][0]["cluster"]["certificate-authority-data"] = base64.b64encode(chain).decode()
    own_kubeconfig.write_text(yaml.safe_dump(kubeconfig))
    root_hash = hashlib.sha256(openssl("x509", "-outform", "der", given=pem)).hexdigest()
    findings = examine({"k3s": faulty[2][0]}, kubeconfig=own_kubeconfig)
    take(findings, "warning", "JOIN", "the bootstrap token theirs could not be checked", "administrator")
    take(findings, "fault", "JOIN", "the hash of another cluster's", f"K10{root_hash}::")


def check_that_it_goes_on_without_a_providers_file_or_a_cluster(cluster, doctor):
    findings = doctor(config=cluster.folder / "absent.yaml", service_account="kube-system/nobody").findings()
    take(findings, "fault", "CONFIG", "absent.yaml", "docs/providers/config.md")
    take(findings, "fault", "RBAC", "there is no ServiceAccount kube-system/nobody", "--service-account")
    findings = doctor(kubeconfig=cluster.folder / "absent").findings()
    take(findings, "fault", "CLUSTER", "absent", "--kubeconfig")
    take(findings, "sound", "OFFERINGS", "4 offerings")
    assert doctor(pool="default").wait() == doctor(lease="stowage").wait() == 2


def test_faults_of_a_cloud_are_named(cluster, doctor):
    def examine(url, subnets, queue, failing):
        urllib3.request("POST", f"{url}/test/set", json={"failing": failing, "page_size": 100})
        region = {"name": "us-east-1"} | ({"interruptionQueueUrl": f"{url}/123456789012/notices"} if queue else {})
        selectors = {
            "subnetSelectorTerms": [{"tags": {"use": subnets}}],
            "securityGroupSelectorTerms": [{"name": "nodes"}],
        }
        aws = {"regions": [region], "endpoints": {"*": url}, "nodeClass": selectors | {"role": "node"}}
        file = cluster.folder / "providers.yaml"
        file.write_text(yaml.safe_dump({"cluster": "shop", "bootstrap": {"kind": "eks"}, "providers": [{"aws": aws}]}))
        keys = {"AWS_ACCESS_KEY_ID": "static", "AWS_SECRET_ACCESS_KEY": "secret"}
        return doctor(config=file, environment=keys).findings()

    cluster.api.apply(pool())
    with server("stand_in.py", cluster.folder) as url:
        findings = examine(url, "nodes", queue=True, failing={})
        assert not amiss(findings, ["fault"])
        take(findings, "sound", "POOLS", "the pool default can launch")
        take(findings, "sound", "SUBNETS", "")
        findings = examine(url, "nothing", queue=False, failing={})
        take(findings, "fault", "SUBNETS", "")
        take(findings, "warning", "NOTICES", "")
        findings = examine(url, "nodes", queue=True, failing={"CreateFleet": "UnauthorizedOperation"})
        take(findings, "fault", "PERMISSIONS", "CreateFleet")
        for made in ("machines", "templates"):
            assert urllib3.request("POST", f"{url}/test/count/{made}").data == b"0"
