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
    """One call. `outcome` is "OK" or the exception's name, and `reason` is that exception's message."""

    operation: str
    parameters: dict[str, Any]
    outcome: str
    time: datetime.datetime
    resource: str | None
    reason: str | None
    account: str
    region: str
    id: int = 0
    service: str = "pcs"
    caller: str = ""  # An ARN.
    stack: str | None = None  # The name of the stack that made the call.
    has_parameters: bool = True  # False if they were not kept.


@dataclass(frozen=True)
class Job(_Subscriptable):
    """`state` and `reason` are Slurm's. A job whose nodes still boot is RUNNING."""

    id: int
    name: str
    user: str
    queue: str
    state: str
    reason: str
    exit_code: int | None
    nodes: list[str]
    submit_time: datetime.datetime
    start_time: datetime.datetime | None
    end_time: datetime.datetime | None


@dataclass(frozen=True)
class Node(_Subscriptable):
    """`state` is Slurm's, with its flags: "IDLE+CLOUD+POWERED_DOWN"."""

    name: str
    group: str
    state: str
    instance_id: str | None
    instance_type: str | None
    subnet_id: str | None
    reason: str | None


@dataclass(frozen=True)
class Prerequisites(_Subscriptable):
    vpc_id: str
    subnet_id: str
    security_group_id: str
    ami_id: str
    launch_template_id: str
    instance_profile_arn: str


@dataclass(frozen=True)
class StackResource(_Subscriptable):
    logical_id: str
    type: str
    physical_id: str | None
    status: str
    is_placeholder: bool


@dataclass(frozen=True)
class StackEvent(_Subscriptable):
    time: datetime.datetime
    logical_id: str
    type: str
    status: str
    reason: str | None


@dataclass(frozen=True)
class Stack(_Subscriptable):
    """`resources` are by logical id, and `events` come oldest first."""

    id: str
    name: str
    status: str
    outputs: dict[str, str]
    resources: dict[str, StackResource]
    events: list[StackEvent]


class DeployError(Exception):
    """A deployment failed. The message is its first failing event, and `stack` is what the rollback left."""

    def __init__(self, message: str, stack: Stack) -> None:
        super().__init__(message)
        self.stack = stack
