"""An account and region, and who is calling in it."""

import functools
from typing import Literal, NamedTuple

from pcs_emulator.kernel.arn import Arn

DEFAULT_ACCOUNT = "123456789012"
DEFAULT_REGION = "us-east-1"
_PARTITIONS = {
    "cn-": "aws-cn",
    "us-gov-": "aws-us-gov",
    "us-iso-": "aws-iso",
    "us-isob-": "aws-iso-b",
    "eu-isoe-": "aws-iso-e",
    "us-isof-": "aws-iso-f",
    "eusc-": "aws-eusc",
}


@functools.lru_cache(maxsize=100)
def _partition_of(region: str) -> str:
    return next((name for prefix, name in _PARTITIONS.items() if region.startswith(prefix)), "aws")


class Scope(NamedTuple):
    account: str
    region: str

    @property
    def partition(self) -> str:
        return _partition_of(self.region)

    def arn(self, service: str, resource: str) -> str:
        return f"arn:{self.partition}:{service}:{self.region}:{self.account}:{resource}"


class Origin(NamedTuple):
    """Where a request comes from, which decides the address that it is given for Slurm's REST API."""

    host: str = ""  # As it named the emulator. Empty if it came over no socket.
    is_redirected: bool = False  # Its connections to a controller's own address reach the emulator.


class Identity(NamedTuple):
    """A user or a role, whatever its path and its session."""

    account: str
    kind: str  # user, role or federated-user.
    name: str

    @classmethod
    @functools.lru_cache(maxsize=1000)
    def of(cls, text: str) -> "Identity":
        arn = Arn.parse(text)
        kind, *steps = arn.resource.split("/")
        if kind == "assumed-role" and steps:
            return cls(arn.account, "role", steps[0])
        return cls(arn.account, kind, steps[-1] if steps else "")


class Caller(NamedTuple):
    scope: Scope
    identity_arn: str | None = None  # None for an administrator.
    instance_id: str | None = None
    stack: str | None = None  # The name of the stack that calls for this identity.
    is_provider: bool = False  # A stack or Cloud Control calls.
    reads_as_on_aws: bool = False  # A provider's reads are otherwise our own, and not what AWS's would need.
    access_key: str | None = None  # Of a session, which may have policies of its own.
    key_fault: Literal["invalid", "expired"] | None = None
    is_command_line: bool = False  # An administrator, whose calls are none of the user's.
    slurm_user: str | None = None  # Slurm's callers are none of IAM's.
    origin: Origin = Origin()

    @property
    def identity(self) -> Identity | None:
        return Identity.of(self.identity_arn) if self.identity_arn else None

    def in_role(self, role_arn: str | None, session: str) -> "Caller":
        """A service that acts for this caller under the role, if there is one."""
        if not role_arn:
            return self
        role = role_arn.rpartition("/")[2]
        arn = f"arn:{self.scope.partition}:sts::{self.scope.account}:assumed-role/{role}/{session}"
        return Caller(self.scope, arn, stack=self.stack, is_provider=self.is_provider, origin=self.origin)

    @property
    def arn(self) -> str:
        # The fallback is what the emulated STS answers for a key that it does not know.
        return self.identity_arn or f"arn:{self.scope.partition}:sts::{self.scope.account}:user/moto"
