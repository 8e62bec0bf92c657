"""`stowage run` with the AWS provider, against moto. Prices and quotas come from our stand-in, as moto has none."""

import base64
import configparser
import json
import re
import sys
from contextlib import contextmanager
from subprocess import PIPE, Popen, run

import boto3
import pytest
import urllib3
import yaml
from botocore.config import Config
from rig.builders import INSTANCE_TYPE, ZONE, deployment, node, pool, requirement, spread
from rig.cluster import name_of
from rig.controller import bare_environment
from rig.kubelets import every, renew_leases, run_pods

from tools.cluster.control_plane import ROOT

ALLOCATABLE = {"m5.large": {"cpu": "1930m", "memory": "7000Mi"}, "m5.xlarge": {"cpu": "3920m", "memory": "14500Mi"}}


@contextmanager
def server(script, folder, *arguments):
    """Yields the URL of one of the provider tests' servers, which ends when its standard input does."""
    environment = bare_environment(folder) | {"PYTHONPATH": str(ROOT / "test/providers")}
    command = [sys.executable, "-B", ROOT / "test/providers/aws" / script, *arguments]
    with Popen(command, cwd=ROOT, env=environment, stdin=PIPE, stdout=PIPE, text=True) as child:
        assert child.stdout
        url = child.stdout.readline().strip()
        assert url.startswith("http://127.0.0.1:"), f"{script} did not start"
        yield url


class Aws:
    def __init__(self, folder, moto_url, stand_in_url):
        self.environment = {"AWS_SHARED_CREDENTIALS_FILE": str(folder / "credentials")}
        profiles = configparser.ConfigParser()
        profiles.read(folder / "credentials")
        self._ec2 = boto3.Session(**profiles["observer"]).client(
            "ec2", "us-east-1", endpoint_url=moto_url, config=Config(proxies={}, read_timeout=300)
        )
        (folder / "join-token").write_text("a.b")
        provider = {
            "regions": [{"name": "us-east-1", "interruptionQueueUrl": f"{moto_url}/123456789012/notices"}],
            "endpoints": {"*": moto_url, "pricing": stand_in_url, "servicequotas": stand_in_url},
            "nodeClass": {
                "subnetSelectorTerms": [{"tags": {"use": "nodes"}}],
                "securityGroupSelectorTerms": [{"name": "default"}],
                "amiSelectorTerms": [{"ssmParameter": "/node/image"}],
            },
        }
        join = {"kind": "k3s", "server": "https://k3s.test:6443", "tokenFile": "join-token", "version": "v1.34.1+k3s1"}
        self.config = folder / "providers.yaml"
        settings = {"cluster": "shop", "bootstrap": join, "http": {"attemptTimeout": "5m"}}
        self.config.write_text(yaml.safe_dump(settings | {"providers": [{"aws": provider}]}))

    def instances(self, state=None):
        found = [each for batch in self._ec2.describe_instances()["Reservations"] for each in batch["Instances"]]
        return {each["InstanceId"]: each for each in found if state in (None, each["State"]["Name"])}

    def k3s_settings(self, instance_id):
        """The labels and taints that the instance's boot script would give its kubelet. The script is not run."""
        encoded = self._ec2.describe_instance_attribute(InstanceId=instance_id, Attribute="userData")["UserData"]
        script = base64.b64decode(encoded["Value"]).decode()
        return {name: json.loads(values) for name, values in re.findall(r'"(node-\w+)":\s*(\[.*?\])', script)}


@pytest.fixture
def aws(tmp_path, monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "none"))
    monkeypatch.delenv("AWS_PROFILE", raising=False)
    with (
        server("stand_in.py", tmp_path) as stand_in_url,
        server("moto_server.py", tmp_path, tmp_path / "credentials") as moto_url,
    ):
        assert urllib3.request("POST", f"{stand_in_url}/test/set", json={"check_signatures": False}).status == 200
        yield Aws(tmp_path, moto_url, stand_in_url)


def node_of(instance, settings):
    """As k3s registers it: named for the instance, with only what the boot script gave it."""
    labels = dict(label.split("=", 1) for label in settings["node-label"])
    taints = [re.fullmatch(r"(?P<key>[^=]+)=?(?P<value>.*):(?P<effect>\w+)", each) for each in settings["node-taint"]]
    return node(
        instance["InstanceId"],
        ALLOCATABLE[instance["InstanceType"]],
        labels | {"kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64"},
        providerID=f"aws:///{instance['Placement']['AvailabilityZone']}/{instance['InstanceId']}",
        taints=[taint.groupdict() for taint in taints if taint],
    )


def test_pending_pods_get_instances_which_go_when_the_pods_do(aws, cluster):
    registered = set()

    def play_kubelets():
        for instance_id, instance in aws.instances("running").items():
            if instance_id not in registered:
                registered.add(instance_id)
                cluster.api.create(node_of(instance, aws.k3s_settings(instance_id)))
        renew_leases(cluster.api)
        run_pods(cluster.api)

    cluster.api.apply(
        pool(
            requirements=[requirement(INSTANCE_TYPE, *ALLOCATABLE)],
            disruption={"consolidateAfter": "0s", "budgets": [{"nodes": "100%"}]},
        ),
        deployment("web", 10, cpu="900m", topologySpreadConstraints=[spread("web")]),
    )
    cluster.wait_until("the pods exist", lambda: len(cluster.pending_pods()) == 10)
    cluster.start_controller(aws.environment, config=aws.config)
    with every(1, play_kubelets):
        pods = cluster.wait_until_running(10, seconds=400)
        instances = aws.instances()
        assert {pod["spec"]["nodeName"] for pod in pods} == set(instances), "no instance was launched in vain"
        assert sorted(cluster.domains(ZONE).values()) == [5, 5]
        assert {claim["status"]["nodeName"] for claim in cluster.claims()} == set(instances)
        for each in cluster.nodes():
            instance, labels = instances[name_of(each)], each["metadata"]["labels"]
            assert {"Key": "stowage.dev/cluster", "Value": "shop"} in instance["Tags"]
            assert labels[ZONE] == instance["Placement"]["AvailabilityZone"]
            assert labels[INSTANCE_TYPE] == instance["InstanceType"]

        cluster.scale("web", 0)
        cluster.wait_until("no claim or node is left", lambda: not cluster.claims() and not cluster.nodes())
    assert aws.instances("terminated").keys() == aws.instances().keys() == instances.keys()


def test_the_providers_file_reaches_the_provider(tmp_path, pytestconfig):
    keys = {"AWS_ACCESS_KEY_ID": "static", "AWS_SECRET_ACCESS_KEY": "secret", "AWS_EC2_METADATA_DISABLED": "true"}

    def catalog(url, **settings):
        provider = {"regions": ["us-east-1"], "endpoints": {"*": url}} | settings
        (tmp_path / "providers.yaml").write_text(yaml.safe_dump({"cluster": "shop", "providers": [{"aws": provider}]}))
        command = [pytestconfig.getoption("stowage"), "catalog", "--config", tmp_path / "providers.yaml"]
        flags = ["--type", "m5.large", "--min", "pods=21"]
        return run([*command, *flags], env=bare_environment(tmp_path) | keys, capture_output=True, text=True)

    with server("stand_in.py", tmp_path) as url:
        assert "m5.large" in catalog(url, fips=True, bootDataApplies=["kubelet"]).stdout
        narrowed = catalog(url, customNetworking=True)
        assert narrowed.returncode == 0 and "m5.large" not in narrowed.stdout
        assert "bootDataApplies takes" in catalog(url, bootDataApplies=["tags"]).stderr
