"""What the controls give back."""

import datetime
from dataclasses import dataclass
from typing import Any


class _Subscriptable:
    """Members can also be read by key, as in the JSON that the HTTP controls give."""

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]


@dataclass(frozen=True)
class Call(_Subscriptable):
    """One PCS call. `outcome` is "OK" or the exception's name, and `reason` is that exception's message."""

    operation: str
    parameters: dict[str, Any]
    outcome: str
    time: datetime.datetime
    resource: str | None
    reason: str | None
    account: str
    region: str


@dataclass(frozen=True)
class Prerequisites(_Subscriptable):
    vpc_id: str
    subnet_id: str
    security_group_id: str
    ami_id: str
    launch_template_id: str
    instance_profile_arn: str
