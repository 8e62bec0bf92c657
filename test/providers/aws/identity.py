"""The part of the stand-in's account that is not EC2's: IAM, the EKS cluster and its zonal shifts."""

from fnmatch import fnmatchcase
from typing import Any

from settings import Settings
from wire import ACCOUNT, AwsError, Json


class Identity:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.profiles: dict[str, Json] = {}  # those that were made through the API, by name
        self.cluster_name = ""  # the last that was asked about

    def _present(self, names: list[str]) -> list[str]:
        return [name for name in names if not any(fnmatchcase(name, each) for each in self.settings.absent)]

    def _need(self, name: str) -> None:
        if not self._present([name]):
            raise AwsError("NoSuchEntity", f"{name} cannot be found.", 404)

    def _slice(self, token: str | None, items: list[Any]) -> tuple[list[Any], str | None]:
        start = int((token or "+/=0").removeprefix("+/="))
        end = start + self.settings.page_size
        return items[start:end], f"+/={end}" if end < len(items) else None

    def _profile_page(self, request: Json, profiles: list[Json]) -> Json:
        page, marker = self._slice(request.get("Marker"), profiles)
        return {"InstanceProfiles": page, "IsTruncated": bool(marker), "Marker": marker}

    def profile_arn(self, name: str) -> str:
        return f"arn:aws:iam::{ACCOUNT}:instance-profile{self.profiles.get(name, {'Path': '/'})['Path']}{name}"

    def role_of(self, profile: str) -> str:
        roles = self.profiles[profile]["Roles"] if profile in self.profiles else []
        return str(roles[0]["RoleName"]) if roles else profile.removesuffix("-profile")

    def ec2_knows(self, profile: str) -> bool:
        if profile in self.profiles and self.settings.profile_lag:
            self.settings.profile_lag -= 1
            return False
        if profile.startswith("stowage-"):
            return bool(self.profiles.get(profile, {}).get("Roles"))
        return bool(self._present(["profile/" + profile]))

    def GetRole(self, region: str, request: Json) -> Json:
        self._need("role/" + request["RoleName"])
        return {"Role": {"RoleName": request["RoleName"]}}

    def GetInstanceProfile(self, region: str, request: Json) -> Json:
        name = request["InstanceProfileName"]
        self._need("profile/" + name)
        return {"InstanceProfile": {"InstanceProfileName": name, "Roles": [{"RoleName": self.role_of(name)}]}}

    def ListInstanceProfilesForRole(self, region: str, request: Json) -> Json:
        role = request["RoleName"]
        self._need("role/" + role)
        others = [f"/{role}-profile"] if self.settings.profiles is None else self.settings.profiles
        listed = [{"Path": each[: each.rindex("/") + 1], "InstanceProfileName": each.split("/")[-1]} for each in others]
        made = [each for each in self.profiles.values() if each["Roles"] == [{"RoleName": role}]]
        return self._profile_page(request, listed + made)

    def ListInstanceProfiles(self, region: str, request: Json) -> Json:
        prefix = request["PathPrefix"]
        return self._profile_page(request, [each for each in self.profiles.values() if each["Path"].startswith(prefix)])

    def CreateInstanceProfile(self, region: str, request: Json) -> Json:
        name = request["InstanceProfileName"]
        if name in self.profiles:
            raise AwsError("EntityAlreadyExists", status=409)
        self.profiles[name] = {"InstanceProfileName": name, "Path": request["Path"], "Roles": []}
        self.profiles[name]["Arn"] = self.profile_arn(name)
        return {"InstanceProfile": self.profiles[name]}

    def AddRoleToInstanceProfile(self, region: str, request: Json) -> Json:
        roles = self.profiles[request["InstanceProfileName"]]["Roles"]
        if roles:
            raise AwsError("LimitExceeded", status=409)
        roles.append({"RoleName": request["RoleName"]})
        return {}

    def RemoveRoleFromInstanceProfile(self, region: str, request: Json) -> Json:
        self.profiles[request["InstanceProfileName"]]["Roles"].remove({"RoleName": request["RoleName"]})
        return {}

    def DeleteInstanceProfile(self, region: str, request: Json) -> Json:
        if self.profiles[request["InstanceProfileName"]]["Roles"]:
            raise AwsError("DeleteConflict", status=409)
        del self.profiles[request["InstanceProfileName"]]
        return {}

    def _cluster_arn(self, region: str) -> str:
        return f"arn:aws:eks:{region}:{ACCOUNT}:cluster/{self.cluster_name}"

    def DescribeCluster(self, region: str, request: Json) -> Json:
        self.cluster_name = request["name"]
        network = {"serviceIpv6Cidr": "fd00::/108"} if self.settings.ipv6 else {"serviceIpv4Cidr": "10.100.0.0/16"}
        cluster = {
            "arn": self._cluster_arn(region),
            "endpoint": "https://api.test",
            "version": "1.33",
            "certificateAuthority": {"data": "Q0E="},
            "kubernetesNetworkConfig": network,
            "resourcesVpcConfig": {"vpcId": "vpc-1"},
            "accessConfig": {"authenticationMode": self.settings.authentication_mode},
            "zonalShiftConfig": {"enabled": self.settings.shifts is not None},
        }
        return {"cluster": cluster}

    def ListAccessEntries(self, region: str, request: Json) -> Json:
        roles, token = self._slice(request.get("nextToken"), self.settings.access_entries)
        return {"accessEntries": [f"arn:aws:iam::{ACCOUNT}:role/{role}" for role in roles], "nextToken": token}

    def ListManagedResources(self, region: str, request: Json) -> Json:
        shifts = [{"awayFrom": zone, "appliedStatus": status} for zone, status in (self.settings.shifts or {}).items()]
        balancer = {"arn": "arn:balancer", "zonalShifts": [{"awayFrom": f"id-{region}b", "appliedStatus": "APPLIED"}]}
        return {"items": [balancer, {"arn": self._cluster_arn(region), "zonalShifts": shifts}]}
