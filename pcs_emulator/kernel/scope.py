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

    @property
    def arn(self) -> str:
        # The fallback is what the emulated STS answers for a key that it does not know.
        return self.identity_arn or f"arn:{self.scope.partition}:sts::{self.scope.account}:user/moto"
