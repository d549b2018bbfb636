"""What the controls give back."""

import datetime
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BeforeValidator, GetPydanticSchema, PlainSerializer, WrapSerializer
from pydantic_core import core_schema

from pcs_emulator.kernel.errors import ControlError

# Said outright, since pydantic 2.11 does not know the class while freezegun has replaced it.
_AS_DATETIME = GetPydanticSchema(lambda source, handler: core_schema.datetime_schema())


def _written_in(unit: str) -> PlainSerializer:
    """pydantic's own form leaves a fraction of zero out, and such times do not sort as text."""
    return PlainSerializer(lambda time: time.isoformat(timespec=unit).replace("+00:00", "Z"))


Time = Annotated[datetime.datetime, _AS_DATETIME, _written_in("microseconds")]


def as_time(timestamp: float) -> datetime.datetime:
    try:
        return datetime.datetime.fromtimestamp(timestamp, datetime.UTC)
    except ValueError:
        raise ControlError("The clock has passed the year 9999. Reset the emulator.") from None


@dataclass(frozen=True)
class Call:
    """One call. `outcome` is "OK" or the exception's name, and `reason` is that exception's message."""

    operation: str
    parameters: dict[str, Any]
    outcome: str
    time: Time
    resource: str | None
    reason: str | None
    account: str
    region: str
    id: int
    service: str
    caller: str  # An ARN.
    stack: str | None  # The name of the stack that made the call.
    has_parameters: bool  # False if they were not kept.


@dataclass(frozen=True)
class ShellResult:
    stdout: str
    stderr: str
    exit_code: int


@dataclass(frozen=True)
class LocalResult(ShellResult):
    wanted_file: str | None  # If there is one, the command has not run, and is to be sent again with its content.


@dataclass(frozen=True)
class Job:
    """`state` and `reason` are Slurm's. A job whose nodes still boot is RUNNING."""

    id: int
    name: str
    user: str
    queue: str
    state: str
    reason: str
    exit_code: int | None
    nodes: list[str]
    submit_time: Time
    start_time: Time | None
    end_time: Time | None


@dataclass(frozen=True)
class Node:
    """`state` is Slurm's, with its flags: "IDLE+CLOUD+POWERED_DOWN"."""

    name: str
    group: str
    state: str
    instance_id: str | None
    instance_type: str | None
    subnet_id: str | None
    reason: str | None


@dataclass(frozen=True)
class Prerequisites:
    vpc_id: str
    subnet_id: str
    security_group_id: str
    ami_id: str
    launch_template_id: str
    instance_profile_arn: str


@dataclass(frozen=True)
class StackResource:
    logical_id: str
    type: str
    physical_id: str | None
    status: str
    is_placeholder: bool


@dataclass(frozen=True)
class StackEvent:
    time: Annotated[datetime.datetime, _AS_DATETIME, _written_in("milliseconds")]
    logical_id: str
    type: str
    status: str
    reason: str | None


# In JSON they are a list.
_ByLogicalId = Annotated[
    dict[str, StackResource],
    BeforeValidator(lambda listed: {resource["logical_id"]: resource for resource in listed}),
    WrapSerializer(lambda resources, as_json: list(as_json(resources).values())),
]


@dataclass(frozen=True)
class Stack:
    """`resources` are by logical id, and `events` come oldest first."""

    id: str
    name: str
    status: str
    reason: str | None
    first_failure: str | None
    failed_in: str | None  # The name of this stack, or of a nested one.
    parent: str | None
    outputs: dict[str, str]
    resources: _ByLogicalId
    events: list[StackEvent]


class DeployError(Exception):
    """A deployment failed. The message is its first failing event, and `stack` is what the rollback left."""

    def __init__(self, message: str, stack: Stack) -> None:
        super().__init__(message)
        self.stack = stack
