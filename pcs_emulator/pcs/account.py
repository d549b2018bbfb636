"""What PCS needs to know about the account around it."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from pcs_emulator.kernel.scope import Caller, Scope
from pcs_emulator.policy.evaluation import Principal
from pcs_emulator.policy.needs import ResourcePolicy

SERVICE_ROLE = "AWSServiceRoleForPCS"


@dataclass(frozen=True)
class Vpc:
    has_default_tenancy: bool
    has_dns: bool  # Both resolution and host names.


@dataclass(frozen=True)
class Subnet:
    vpc_id: str
    ipv6_cidr: str | None
    zone: str


@dataclass(frozen=True)
class FirewallRule:
    """One with neither a block nor a group is for a prefix list that the account lacks."""

    tcp_ports: range
    cidr: str | None
    group_id: str | None


@dataclass(frozen=True)
class SecurityGroup:
    vpc_id: str
    ingress: list[FirewallRule]
    egress: list[FirewallRule]


@dataclass(frozen=True)
class Image:
    architecture: str | None
    has_agent: bool | None  # PCS's agent and Slurm. None for an image that a user has made.


@dataclass(frozen=True)
class LaunchTemplate:
    """One version of a launch template."""

    number: int
    image_id: str | None
    key_name: str | None
    security_group_ids: tuple[str, ...]
    has_network_interfaces: bool
    market_type: str | None
    capacity_reservation_id: str | None
    instance_type: str | None
    forbidden_fields: tuple[str, ...]
    instance_tags: dict[str, str]
    user_data: bytes
    data: dict[str, Any] = field(repr=False)  # All of it, in EC2's names.


@dataclass(frozen=True)
class Reservation:
    """A capacity reservation or a Capacity Block."""

    instance_type: str
    zone: str
    count: int
    start: float
    end: float | None
    is_block: bool
    is_cancelled: bool = False

    def state(self, now: float) -> str:
        if self.is_cancelled:
            return "cancelled"
        if self.end is not None and now >= self.end:
            return "expired"
        return "scheduled" if now < self.start else "active"


@dataclass(frozen=True)
class InstanceType:
    architecture: str
    vcpus: int
    cores: int
    gpus: int
    has_nvidia_gpus: bool
    gpu_name: str
    memory_mib: int
    has_efa: bool = True


class Account(Protocol):
    """Each look-up gives None for something that the account lacks."""

    def has_pcs(self, region: str) -> bool: ...

    def vpc(self, scope: Scope, vpc_id: str) -> Vpc | None: ...

    def subnet(self, scope: Scope, subnet_id: str) -> Subnet | None: ...

    def has_way_to_pcs(self, scope: Scope, subnet_id: str) -> bool:
        """Whether the subnet exists and has a route out of its VPC, or an endpoint for PCS's API."""

    def security_group(self, scope: Scope, group_id: str) -> SecurityGroup | None: ...

    def has_placement_group(self, scope: Scope, name_or_id: str) -> bool: ...

    def reservation(self, scope: Scope, reservation_id: str) -> Reservation | None: ...

    def image(self, scope: Scope, image_id: str) -> Image | None: ...

    def launch_template(self, scope: Scope, template_id: str) -> dict[str, LaunchTemplate] | None:
        """Its versions by number, and by `$Latest`."""

    def has_key_pair(self, scope: Scope, name: str) -> bool: ...

    def instance_type(self, name: str) -> InstanceType | None: ...

    def knows_instance_type(self, name: str) -> bool:
        """Also one whose hardware is not known."""

    def is_offered(self, scope: Scope, instance_type: str, zone: str) -> bool:
        """In the one account whose offerings were recorded."""

    def has_role(self, scope: Scope, role_arn: str) -> bool: ...

    def shuts_out(self, scope: Scope, role_arn: str, service: str) -> bool:
        """Whether the role exists, and its trust policy keeps the service from assuming it."""

    def profile_role_arns(self, scope: Scope, profile_arn: str) -> list[str] | None: ...

    def principal(self, caller: Caller) -> Principal | None:
        """The policies of an IAM user or role."""

    def add_service_role(self, scope: Scope, time: float) -> None:
        """Unless the account has it."""

    def has_listeners(self, scope: Scope) -> bool:
        """Whether a log delivery or an event rule exists."""

    def has_bucket(self, scope: Scope, bucket: str) -> bool: ...

    def bucket_policy(self, bucket: str) -> ResourcePolicy | None: ...

    def s3_object(self, scope: Scope, bucket: str, key: str, version: str | None) -> bytes | None: ...

    def reserve_address(self, scope: Scope, subnet_id: str) -> str | None:
        """Take a free address of a subnet that exists."""

    def release_address(self, scope: Scope, subnet_id: str, address: str) -> None: ...
