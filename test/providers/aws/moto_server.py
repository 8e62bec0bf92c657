"""moto on loopback, with signatures and permissions checked. Writes its users' keys to the file that it is given."""

import json
import logging
import os
import sys
from pathlib import Path
from typing import Any

os.environ.update(AWS_EC2_METADATA_DISABLED="true", AWS_CONFIG_FILE=os.devnull, AWS_SHARED_CREDENTIALS_FILE=os.devnull)
os.environ.update(no_proxy="127.0.0.1", MOTO_EC2_LOAD_DEFAULT_AMIS="false")

import boto3  # noqa: E402
from loopback import announce  # noqa: E402
from moto import settings  # noqa: E402
from moto.core import DEFAULT_ACCOUNT_ID  # noqa: E402
from moto.core.types import Base64EncodedString  # noqa: E402
from moto.ec2 import ec2_backends  # noqa: E402
from moto.ec2.models.instances import InstanceBackend  # noqa: E402
from moto.ec2.responses.fleets import Fleets  # noqa: E402
from moto.server import ThreadedMotoServer  # noqa: E402
from wire import permitted_actions  # noqa: E402


def teach_moto() -> None:
    """This release drops a fleet's own user data, and has no filters on status checks, which never fail in it."""
    plain = Fleets._get_param

    def get_param(self: Any, param_name: str, if_none: Any = None) -> Any:
        value = plain(self, param_name, if_none)
        for number, config in enumerate(value if param_name == "LaunchTemplateConfigs" else [], 1):
            key = f"LaunchTemplateConfigs.{number}.LaunchTemplateSpecification.LaunchTemplateSpecificationUserData"
            config["Overrides"][0]["UserData"] = Base64EncodedString(self.querystring[key][0])
        return value

    setattr(Fleets, "_get_param", get_param)  # noqa: B010
    setattr(InstanceBackend, "describe_instance_status", lambda *_, **__: [])  # noqa: B010


def main() -> None:
    teach_moto()
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = ThreadedMotoServer(ip_address="127.0.0.1", port=0, verbose=False)
    server.start()
    url = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    session = boto3.Session(aws_access_key_id="setup", aws_secret_access_key="setup")

    def client(service: str, region: str) -> Any:
        return session.client(service, region_name=region, endpoint_url=url)

    for region in ("us-east-1", "us-west-2"):
        ec2 = client("ec2", region)
        subnets = [subnet["SubnetId"] for subnet in ec2.describe_subnets()["Subnets"]]
        ec2.create_tags(Resources=subnets[:2], Tags=[{"Key": "use", "Value": "nodes"}])
        image = ec2.register_image(Name="node")["ImageId"]
        ec2_backends[DEFAULT_ACCOUNT_ID][region].amis[image].architecture = "x86_64"  # which RegisterImage drops
        client("ssm", region).put_parameter(Name="/node/image", Value=image, Type="String")
    sqs = client("sqs", "us-east-1")
    sqs.send_message(QueueUrl=sqs.create_queue(QueueName="notices")["QueueUrl"], MessageBody="not an event")

    iam = client("iam", "us-east-1")

    def add_user(name: str, actions: list[str]) -> tuple[str, str]:
        iam.create_user(UserName=name)
        policy = {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": actions, "Resource": "*"}]}
        iam.put_user_policy(UserName=name, PolicyName="least", PolicyDocument=json.dumps(policy))
        keys = iam.create_access_key(UserName=name)["AccessKey"]
        return keys["AccessKeyId"], keys["SecretAccessKey"]

    # moto takes a batch for an action of its own, and does not model the policy's resources and conditions.
    key, secret = add_user("stowage", [*permitted_actions(), "sqs:DeleteMessageBatch"])
    profile = "[{}]\naws_access_key_id = {}\naws_secret_access_key = {}\n"
    Path(sys.argv[1]).write_text(
        profile.format("default", key, secret)
        + profile.format("wrong", key, "wrong")
        + profile.format("observer", *add_user("observer", ["ec2:Describe*"]))
    )
    settings.INITIAL_NO_AUTH_ACTION_COUNT = 0
    announce(url)


if __name__ == "__main__":
    main()
