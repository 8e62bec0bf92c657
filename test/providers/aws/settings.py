"""How the stand-in's account is set up, and what goes wrong in it."""

from dataclasses import dataclass, field


@dataclass
class Settings:
    """What a test can set through /set."""

    page_size: int = 3
    type_files: list[str] = field(default_factory=list)
    burstable: bool = False  # adds two such types to the usual ones
    product_file: str = ""  # saved replies that take the place of the made-up prices
    spot_file: str = ""
    zone_letters: str = "ab"
    hidden_for: int = 0  # how many DescribeInstances calls miss a new instance
    sold_out: list[str] = field(default_factory=list)  # patterns of "type/zone/capacity type"
    sold_out_code: str = "InsufficientInstanceCapacity"
    fleet_errors: list[str] = field(default_factory=list)  # of the next fleets, inside HTTP 200: "CODE" or "CODE+CODE"
    faults: dict[str, list[str]] = field(default_factory=dict)  # by action: what befalls its next calls
    failing: dict[str, str] = field(default_factory=dict)  # by action or region: what befalls every call
    fault_percent: int = 0
    # Patterns of what does not exist: images, parameters, groups, queues, "role/NAME" and "profile/NAME".
    absent: list[str] = field(default_factory=list)
    full_subnets: bool = False
    key_expiry: str = "2100-01-01T00:00:00Z"
    revoked: list[str] = field(default_factory=list)
    check_signatures: bool = True
    # Patterns that take the place of the policy's CLUSTER, NODE_ROLE and QUEUE.
    policy_cluster: str = "*"
    policy_role: str = "*"
    policy_queue: str = "*"
    read_only: bool = False  # a call that could change anything is counted as "forbidden", and refused
    silent_fleets: int = 0  # how many fleets launch and then answer with neither an instance nor an error
    stillborn: str = ""  # new instances are terminated at once, with this state reason
    down_zones: list[str] = field(default_factory=list)
    # By instance: "system" or "instance" and for how many minutes that check has failed, or "event" and its text.
    ailing: dict[str, list[str]] = field(default_factory=dict)
    block_ends_in: int = 0  # minutes; if set, there is a capacity block
    subnet_vpcs: dict[str, str] = field(default_factory=dict)  # of those outside the cluster's
    profiles: list[str] | None = None  # the paths and names of each role's, in place of "/ROLE-profile"
    profile_lag: int = 0  # how many launches do not know a new instance profile
    ipv6: bool = False  # the cluster's IP family; only the small subnets have such addresses
    authentication_mode: str = "API"
    access_entries: list[str] = field(default_factory=lambda: ["admin", "ci", "other", "eks/node"])
    shifts: dict[str, str] | None = None  # by zone id, whether "APPLIED"; None if zonal shift is off
