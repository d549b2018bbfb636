"""An account and region, and who is calling in it."""

from typing import NamedTuple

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


class Scope(NamedTuple):
    account: str
    region: str

    @property
    def partition(self) -> str:
        return next((name for prefix, name in _PARTITIONS.items() if self.region.startswith(prefix)), "aws")

    def arn(self, service: str, resource: str) -> str:
        return f"arn:{self.partition}:{service}:{self.region}:{self.account}:{resource}"


class Caller(NamedTuple):
    scope: Scope
    identity_arn: str | None = None
    instance_id: str | None = None
    stack: str | None = None  # The name of the stack that calls for this identity.
    is_provider: bool = False  # A stack or Cloud Control calls.
    access_key: str | None = None  # Of a session, which may have policies of its own.
    slurm_user: str | None = None  # Slurm's callers are none of IAM's.

    @property
    def principal_name(self) -> str:
        """The name of the user or the role, whatever the session."""
        steps = (self.identity_arn or "").split("/")
        return steps[1] if steps[0].endswith(":assumed-role") else steps[-1]

    def in_role(self, role_arn: str | None, session: str) -> "Caller":
        """A service that acts for this caller under the role, if there is one."""
        if not role_arn:
            return self
        role = role_arn.rpartition("/")[2]
        arn = f"arn:{self.scope.partition}:sts::{self.scope.account}:assumed-role/{role}/{session}"
        return Caller(self.scope, arn, stack=self.stack, is_provider=self.is_provider)

    @property
    def arn(self) -> str:
        # The fallback is what the emulated STS answers for a key that it does not know.
        return self.identity_arn or f"arn:{self.scope.partition}:sts::{self.scope.account}:user/moto"
