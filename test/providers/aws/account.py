"""The stand-in's account. Each public method answers the AWS action of its name, given the region and the request."""

import base64
import json
from collections import Counter
from datetime import UTC, datetime, timedelta
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import stock
from identity import Identity
from settings import Settings
from wire import AwsError, Json, tags_for

UNKNOWN_PROFILE = "Invalid IAM Instance Profile"


def now(minutes_later: float = 0) -> str:
    return (datetime.now(UTC) + timedelta(minutes=minutes_later)).strftime("%Y-%m-%dT%H:%M:%S.000Z")


def passes(request: Json, fields: dict[str, str], tags: list[Json]) -> bool:
    """Whether a resource passes the request's filters. A filter that is not in `fields` is an error."""
    for each in request.get("Filters", []):
        name = each["Name"]
        if name.startswith("tag:"):
            have = [tag["Value"] for tag in tags if tag["Key"] == name[4:]]
        else:
            have = [tag["Key"] for tag in tags] if name == "tag-key" else [fields[name]]
        if not any(fnmatchcase(value, wanted) for value in have for wanted in each["Values"]):
            return False
    return True


class Account(Identity):
    def __init__(self) -> None:
        super().__init__(Settings())
        self.instances: dict[str, Json] = {}
        self.by_tag: dict[str, list[str]] = {}  # instances' ids by "tag:KEY=VALUE"
        self.visible_from: dict[str, int] = {}
        self.templates: dict[tuple[str, str], Json] = {}
        self.fleets: dict[tuple[str, str], tuple[Json, Json]] = {}  # by region and client token
        self.messages: dict[str, str] = {}  # by receipt
        self.calls: Counter[str] = Counter()
        self.last: Json = {}  # the last request of each action, and the last machine's "boot" and "user_data"
        self.types = stock.instance_types([])

    def _page(self, request: Json, name: str, items: list[Any]) -> Json:
        start = int(request.get("NextToken", "+/=0").removeprefix("+/="))
        end = start + min(request.get("MaxResults", 1000), self.settings.page_size)
        return {name: items[start:end], "NextToken": f"+/={end}" if end < len(items) else None}

    def _zones(self, region: str) -> list[str]:
        return [region + letter for letter in self.settings.zone_letters]

    def _drawn(self, field_name: str, value: str) -> int:
        return sum(i[field_name] == value and i["State"]["Name"] != "terminated" for i in self.instances.values())

    def DescribeInstanceTypes(self, region: str, request: Json) -> Json:
        return self._page(request, "InstanceTypes", self.types)

    def DescribeAvailabilityZones(self, region: str, request: Json) -> Json:
        zones = [{"ZoneName": z, "ZoneId": "id-" + z, "ZoneType": "availability-zone"} for z in self._zones(region)]
        return {"AvailabilityZones": [*zones, {"ZoneName": region + "-bos-1a", "ZoneType": "local-zone"}]}

    def DescribeInstanceTypeOfferings(self, region: str, request: Json) -> Json:
        assert request["LocationType"] == "availability-zone"
        zones = [*self._zones(region), region + "-bos-1a"]
        offered = [{"InstanceType": t["InstanceType"], "Location": zone} for t in self.types for zone in zones]
        gap = {"InstanceType": "m4.large", "Location": region + "b"}
        return self._page(request, "InstanceTypeOfferings", [each for each in offered if each != gap])

    def DescribeSubnets(self, region: str, request: Json) -> Json:
        subnets = [
            {
                "SubnetId": f"subnet-{zone}-{size}",
                "AvailabilityZone": zone,
                "State": "available",
                "VpcId": self.settings.subnet_vpcs.get(f"subnet-{zone}-{size}", "vpc-1"),
                "Ipv6CidrBlockAssociationSet": [{"Ipv6CidrBlockState": {"State": "associated"}}] if size == 100 else [],
                "AvailableIpAddressCount": 0
                if self.settings.full_subnets
                else size - self._drawn("SubnetId", f"subnet-{zone}-{size}"),
                "Tags": [{"Key": "use", "Value": "nodes"}],
            }
            for zone in self._zones(region)
            for size in (100, 4000)
        ]
        chosen = [each for each in subnets if passes(request, {"subnet-id": str(each["SubnetId"])}, each["Tags"])]  # type: ignore[arg-type]
        return self._page(request, "Subnets", chosen)

    def DescribeSecurityGroups(self, region: str, request: Json) -> Json:
        names = [
            n
            for n in self._present(["nodes", "other"])
            if passes(request, {"group-id": "sg-" + n, "group-name": n}, [])
        ]
        return self._page(request, "SecurityGroups", [{"GroupId": "sg-" + name, "GroupName": name} for name in names])

    def DescribeSpotPriceHistory(self, region: str, request: Json) -> Json:
        if self.settings.spot_file:
            history = json.loads(Path(self.settings.spot_file).read_text())["SpotPriceHistory"]
            return self._page(request, "SpotPriceHistory", history)
        product = request["ProductDescriptions"][0]
        history = [
            {
                "InstanceType": info["InstanceType"],
                "AvailabilityZone": zone,
                "ProductDescription": product,
                "SpotPrice": f"{stock.price(info, region, product == 'Windows') * (share + number / 10):.6f}",
                "Timestamp": f"2026-01-0{day}T00:00:00.000Z",
            }
            for info in self.types
            for number, zone in enumerate(self._zones(region))
            for day, share in ((1, 0.7), (3, 0.3), (2, 0.8))
        ]
        return self._page(request, "SpotPriceHistory", history)

    def DescribeCapacityReservations(self, region: str, request: Json) -> Json:
        usual = {
            "InstanceType": "m5.large",
            "AvailabilityZone": region + "a",
            "InstancePlatform": "Linux/UNIX",
            "Tenancy": "default",
            "Tags": [{"Key": "use", "Value": "nodes"}],
        }
        differences: Json = {"cr-1": {}, "cr-loan": {"Interruptible": True}, "cr-other": {"Tags": []}}
        if self.settings.block_ends_in:
            ends = now(self.settings.block_ends_in)
            differences["cr-block"] = {"ReservationType": "capacity-block", "EndDate": ends, "InstanceType": "c5.large"}
        left = {"AvailableInstanceCount": 2 - self._drawn("CapacityReservationId", "cr-1")}
        listed = [usual | left | {"CapacityReservationId": name} | odd for name, odd in differences.items()]
        return self._page(request, "CapacityReservations", listed if region == "us-east-1" else [])

    def DescribeImages(self, region: str, request: Json) -> Json:
        asked = request["Filters"][0]
        if asked["Name"] == "image-id":
            return {"Images": [stock.image(name) for name in self._present(asked["Values"])]}
        names = ["mine-old", "mine-new"] + ([] if request.get("Owners") else ["mine-by-a-stranger"])
        return {"Images": [stock.image(name) for name in self._present(names) if passes(request, {"name": name}, [])]}

    def GetParameters(self, region: str, request: Json) -> Json:
        found = []
        for asked in self._present(request["Names"]):
            name, colon, selector = asked.partition(":")
            found.append({"Name": name, "Selector": colon + selector, "Value": "ami" + name + selector})
        return {"Parameters": found}

    def GetProducts(self, region: str, request: Json) -> Json:
        if region not in ("us-east-1", "eu-central-1", "ap-south-1"):
            raise AwsError("NotFoundException", "the price list is not served here")
        if self.settings.product_file:
            return {"PriceList": [Path(self.settings.product_file).read_text(), "{not json"]}
        terms = {each["Field"]: each["Value"] for each in request["Filters"]}
        listed = [product for info in self.types for product in stock.products(info, terms["regionCode"])]
        matching = [json.dumps(each) for each in listed if terms.items() <= each["product"]["attributes"].items()]
        return self._page(request, "PriceList", matching)

    def ListServiceQuotas(self, region: str, request: Json) -> Json:
        limits = {"L-0263D0A3": 5.0, "L-DB2E81BA": 0.0, "L-34B43A08": 64.0, "L-1216C47A": 5000.0}
        return self._page(request, "Quotas", [{"QuotaCode": code, "Value": value} for code, value in limits.items()])

    def CreateLaunchTemplate(self, region: str, request: Json) -> Json:
        name = request["LaunchTemplateName"]
        if (region, name) in self.templates:
            raise AwsError("InvalidLaunchTemplateName.AlreadyExistsException")
        self.calls["templates-made"] += 1
        listed = {"LaunchTemplateName": name, "CreateTime": now(), "Tags": tags_for(request, "launch-template")}
        self.templates[region, name] = {"listed": listed, "data": request["LaunchTemplateData"]}
        return {"LaunchTemplate": listed}

    def DescribeLaunchTemplates(self, region: str, request: Json) -> Json:
        here = [each["listed"] for (where, _), each in self.templates.items() if where == region]
        return self._page(request, "LaunchTemplates", [each for each in here if passes(request, {}, each["Tags"])])

    def DeleteLaunchTemplate(self, region: str, request: Json) -> Json:
        if not self.templates.pop((region, request["LaunchTemplateName"]), None):
            raise AwsError("InvalidLaunchTemplateName.NotFoundException")
        return {}

    def CreateFleet(self, region: str, request: Json) -> Json:
        assert request["Type"] == "instant" and len(request["ClientToken"]) <= 64
        if earlier := self.fleets.get((region, request["ClientToken"])):
            if earlier[0] != request:
                raise AwsError("IdempotentParameterMismatch")
            return earlier[1]
        configs = request["LaunchTemplateConfigs"]
        names = [config["LaunchTemplateSpecification"]["LaunchTemplateName"] for config in configs]
        if any((region, name) not in self.templates for name in names):
            raise AwsError("InvalidLaunchTemplateName.NotFoundException")
        if len(configs) > 1 and any("InstanceMarketOptions" in self.templates[region, name]["data"] for name in names):
            raise AwsError("InvalidParameterValue", "A fleet takes one capacity block.")
        self.calls["largest-fleet"] = max(self.calls["largest-fleet"], len(json.dumps(request)))
        forced = self.settings.fleet_errors.pop(0) if self.settings.fleet_errors else ""
        market = request["TargetCapacitySpecification"]["DefaultTargetCapacityType"]
        result: Json = {"Errors": [], "Instances": []}
        for config in configs:
            (override,) = config["Overrides"]
            data = self.launch_data(region, request, config)
            entry = {"LaunchTemplateAndOverrides": {"Overrides": override}, "Lifecycle": market}
            if codes := forced or self._refusal(override, market, data):
                profile = data.get("IamInstanceProfile", {}).get("Name")
                unknown = f"Value ({profile}) for parameter iamInstanceProfile.name is invalid. {UNKNOWN_PROFILE} name"
                for code in codes.split("+"):
                    error = {"ErrorCode": code, "ErrorMessage": "Not now."}
                    if code == UNKNOWN_PROFILE:
                        error = {"ErrorCode": "InvalidParameterValue", "ErrorMessage": unknown}
                    result["Errors"].append(entry | error)
                continue
            made = self.add_instance(override, market, tags_for(data, "instance"), data)
            result["Instances"].append(entry | {"InstanceIds": [made], "InstanceType": override["InstanceType"]})
            break
        if self.settings.silent_fleets:
            self.settings.silent_fleets -= 1
            result = {}
        self.fleets[region, request["ClientToken"]] = (request, result)
        return result

    def launch_data(self, region: str, fleet: Json, config: Json) -> Json:
        """What a fleet hands to RunInstances: the template, under the fleet's own settings."""
        named = config["LaunchTemplateSpecification"]
        data: Json = self.templates[region, named["LaunchTemplateName"]]["data"] | config["Overrides"][0]
        if "LaunchTemplateSpecificationUserData" in named:
            data["UserData"] = named["LaunchTemplateSpecificationUserData"]
        data["TagSpecifications"] = data.get("TagSpecifications", []) + fleet["TagSpecifications"]
        return data

    def RunInstances(self, region: str, request: Json) -> Json:
        raise AssertionError("only a dry run may ask for this")

    @staticmethod
    def _reservation(data: Json) -> str | None:
        target = data.get("CapacityReservationSpecification", {}).get("CapacityReservationTarget", {})
        return str(target["CapacityReservationId"]) if target else None

    def _flaw(self, market: str, data: Json) -> str:
        """What EC2 has against these settings, whatever its stock."""
        info = next(each for each in self.types if each["InstanceType"] == data["InstanceType"])
        interface = data["NetworkInterfaces"][0]
        # This account has tags in metadata on by default.
        shows_tags = data["MetadataOptions"].get("InstanceMetadataTags") != "disabled"
        if shows_tags and any("/" in tag["Key"] for tag in tags_for(data, "instance")):
            return "InvalidParameterValue"
        if "CreditSpecification" in data and not info["BurstablePerformanceSupported"]:
            return "InstanceCreditSpecification.NotSupported"
        if info["Hypervisor"] == "xen" and interface.keys() & {"ConnectionTrackingSpecification", "Ipv4PrefixCount"}:
            return "InvalidParameterCombination"
        if market != "spot" and tags_for(data, "spot-instances-request"):
            return "InvalidParameterValue"
        block = {self._reservation(data) == "cr-block", market == "capacity-block", "InstanceMarketOptions" in data}
        if len(block) > 1 or len(base64.b64decode(data.get("UserData", ""))) > 16384:
            return "InvalidParameterValue"
        if market == "spot" and not self._present(["role/AWSServiceRoleForEC2Spot"]):
            return "AuthFailure.ServiceLinkedRoleCreationNotPermitted"
        return "" if self.ec2_knows(data.get("IamInstanceProfile", {}).get("Name", "")) else UNKNOWN_PROFILE

    def _refusal(self, override: Json, market: str, data: Json) -> str:
        if flaw := self._flaw(market, data):
            return flaw
        if (reservation := self._reservation(data)) and self._drawn("CapacityReservationId", reservation) >= 2:
            return "ReservationCapacityExceeded"
        pool = f"{override['InstanceType']}/{zone_of(override['SubnetId'])}/{market}"
        return self.settings.sold_out_code if any(fnmatchcase(pool, each) for each in self.settings.sold_out) else ""

    def add_instance(self, override: Json, market: str, tags: list[Json], data: Json) -> str:
        name = f"i-{len(self.instances):017x}"
        own = data.get("NetworkInterfaces", [{}])[0].get("Groups", ["sg-default"])
        self.instances[name] = {
            "InstanceId": name,
            "ImageId": data.get("ImageId"),
            # The CNI's interface has groups of its own, and EC2 lists interfaces in no order.
            "NetworkInterfaces": [
                {"Attachment": {"DeviceIndex": index, "NetworkCardIndex": 0}, "Groups": [{"GroupId": g} for g in ids]}
                for index, ids in ((1, ["sg-pods"]), (0, own))
            ],
            "InstanceType": override["InstanceType"],
            "SubnetId": override["SubnetId"],
            "Placement": {"AvailabilityZone": zone_of(override["SubnetId"])},
            "InstanceLifecycle": None if market == "on-demand" else market,
            "IamInstanceProfile": {"Arn": self.profile_arn(data.get("IamInstanceProfile", {}).get("Name", ""))},
            "CapacityReservationId": self._reservation(data),
            "State": {"Name": "running"},
            "LaunchTime": now(),
            "Tags": tags,
        }
        if code := self.settings.stillborn:
            reason = {"Code": code, "Message": code + ": It did not start"}
            self.instances[name] |= {"State": {"Name": "terminated"}, "StateReason": reason}
        for tag in tags:
            self.by_tag.setdefault(f"tag:{tag['Key']}={tag['Value']}", []).append(name)
        self.visible_from[name] = self.calls["DescribeInstances"] + self.settings.hidden_for + 1
        self.last |= {"boot": data, "user_data": base64.b64decode(data.get("UserData", "")).decode()}
        return name

    def DescribeInstances(self, region: str, request: Json) -> Json:
        ids = request.get("InstanceIds", [])
        if ids and "MaxResults" in request:
            raise AwsError("InvalidParameterCombination")
        if not all(map(self._visible, ids)):
            raise AwsError("InvalidInstanceID.NotFound")
        zones = [self.instances[name]["Placement"]["AvailabilityZone"] for name in ids] or self._zones(region)
        if set(zones) & set(self.settings.down_zones):
            raise AwsError("Unavailable", "A zone is disrupted.", 503)
        names = ids or self.instances
        if not ids and (first := request["Filters"][0])["Name"].startswith("tag:"):
            names = self.by_tag.get(f"{first['Name']}={first['Values'][0]}", [])
        found = []
        for name in names:
            instance = self.instances[name]
            fields = {
                "instance-id": name,
                "instance-state-name": instance["State"]["Name"],
                "iam-instance-profile.arn": instance["IamInstanceProfile"]["Arn"],
            }
            here = instance["Placement"]["AvailabilityZone"].startswith(region)
            if self._visible(name) and here and passes(request, fields, instance["Tags"]):
                found.append({"Instances": [instance]})
        return {"Reservations": found} if ids else self._page(request, "Reservations", found)

    def _visible(self, name: str) -> bool:
        return name in self.instances and self.calls["DescribeInstances"] >= self.visible_from[name]

    def DescribeInstanceStatus(self, region: str, request: Json) -> Json:
        found = []
        for name, (what, detail) in self.settings.ailing.items():
            status: Json = {"InstanceId": name}
            if what == "event":
                status["Events"] = [{"Code": "instance-retirement", "Description": detail}]
            else:
                check = {"Name": "reachability", "Status": "failed", "ImpairedSince": now(-float(detail))}
                status[what.title() + "Status"] = {"Status": "impaired", "Details": [check]}
            fields = {f"{each}-status.status": "impaired" if each == what else "ok" for each in ("system", "instance")}
            if passes(request, fields | {"event.code": "instance-retirement" if what == "event" else ""}, []):
                found.append(status)
        return self._page(request, "InstanceStatuses", found)

    def TerminateInstances(self, region: str, request: Json) -> Json:
        for name in request["InstanceIds"]:
            if name not in self.instances:
                raise AwsError("InvalidInstanceID.NotFound")
            self.instances[name]["State"] = {"Name": "terminated"}
        return {}

    def ReceiveMessage(self, region: str, request: Json) -> Json:
        assert request["MaxNumberOfMessages"] <= 10
        batch = list(self.messages.items())[: min(request["MaxNumberOfMessages"], self.settings.page_size)]
        return {"Messages": [{"ReceiptHandle": receipt, "Body": body} for receipt, body in batch] or None}

    def GetQueueAttributes(self, region: str, request: Json) -> Json:
        if not self._present([request["QueueUrl"]]):
            raise AwsError("QueueDoesNotExist")
        return {"Attributes": {"QueueArn": "arn:aws:sqs:queue"}}

    def DeleteMessageBatch(self, region: str, request: Json) -> Json:
        for entry in request["Entries"]:
            self.messages.pop(entry["ReceiptHandle"], None)
        return {"Successful": [{"Id": entry["Id"]} for entry in request["Entries"]], "Failed": []}

    def new_keys(self, source: str) -> Json:
        """Temporary keys, whose id tells where they came from."""
        self.calls[source] += 1
        key = f"{source}-{self.calls[source]}"
        expiry = self.settings.key_expiry
        return {"AccessKeyId": key, "SecretAccessKey": "secret", "SessionToken": "token-" + key, "Expiration": expiry}

    def GetCallerIdentity(self, region: str, request: Json) -> Json:
        return {"Arn": "arn:aws:sts::123456789012:assumed-role/stowage/" + self.last.get("key", "")}

    def AssumeRole(self, region: str, request: Json) -> Json:
        return {"Credentials": self.new_keys("role.of." + self.last["key"])}

    def AssumeRoleWithWebIdentity(self, region: str, request: Json) -> Json:
        return {"Credentials": self.new_keys("web." + request["WebIdentityToken"])}


def zone_of(subnet: str) -> str:
    return subnet.removeprefix("subnet-").rpartition("-")[0]
