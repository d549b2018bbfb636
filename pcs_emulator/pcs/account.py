"""What PCS needs to know about the account around it."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from pcs_emulator.kernel.scope import Caller, Scope
from pcs_emulator.policy.evaluation import Principal

SERVICE_ROLE = "AWSServiceRoleForPCS"


@dataclass(frozen=True)
class Subnet:
    vpc_id: str
    ipv6_cidr: str | None
    zone: str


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


class Account(Protocol):
    """Each look-up gives None for something that the account lacks."""

    def subnet(self, scope: Scope, subnet_id: str) -> Subnet | None: ...

    def security_group_vpc(self, scope: Scope, group_id: str) -> str | None: ...

    def has_outbound_rule(self, scope: Scope, group_id: str) -> bool | None: ...

    def reservation(self, scope: Scope, reservation_id: str) -> Reservation | None: ...

    def image_architecture(self, scope: Scope, image_id: str) -> str | None: ...

    def launch_template(self, scope: Scope, template_id: str) -> dict[str, LaunchTemplate] | None:
        """Its versions by number, and by `$Latest` and `$Default`."""

    def has_image(self, scope: Scope, image_id: str) -> bool: ...

    def has_key_pair(self, scope: Scope, name: str) -> bool: ...

    def instance_type(self, name: str) -> InstanceType | None: ...

    def profile_role_arns(self, scope: Scope, profile_arn: str) -> list[str] | None: ...

    def principal(self, caller: Caller) -> Principal | None:
        """The policies of an IAM user or role."""

    def has_service_role(self, scope: Scope) -> bool: ...

    def add_service_role(self, scope: Scope, time: float) -> None:
        """Unless the account has it."""

    def has_listeners(self, scope: Scope) -> bool:
        """Whether a log delivery or an event rule exists."""

    def has_bucket(self, scope: Scope, bucket: str) -> bool: ...

    def s3_object(self, scope: Scope, bucket: str, key: str, version: str | None) -> bytes | None: ...

    def reserve_address(self, scope: Scope, subnet_id: str) -> str | None:
        """Take a free address of a subnet that exists."""

    def release_address(self, scope: Scope, subnet_id: str, address: str) -> None: ...
