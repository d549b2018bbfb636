"""AWS's managed policies. Building all of them would slow every test down, so each appears when it is first named."""

import functools
import json
from collections.abc import Iterable
from typing import Any

from pydantic_core import from_json, to_json

from pcs_emulator.kernel.arn import Arn


def trust_policy(principal: str) -> str:
    statement = {"Effect": "Allow", "Principal": {"Service": principal}, "Action": "sts:AssumeRole"}
    return json.dumps({"Version": "2012-10-17", "Statement": [statement]})


@functools.cache
def catalogue() -> dict[str, bytes]:
    """Each stays JSON, which takes a fifth of the memory."""
    from moto.iam.aws_managed_policies import aws_managed_policies_data

    return {name: to_json(data) for name, data in from_json(aws_managed_policies_data).items()}


def add(iam: Any, name: str) -> str:
    """Gives its ARN."""
    from moto.iam.models import AWSManagedPolicy

    data = from_json(catalogue()[name])
    arn = f"arn:{iam.partition}:iam::aws:policy{data['Path']}{name}"
    if arn not in iam.managed_policies:
        iam.managed_policies[arn] = AWSManagedPolicy.from_data(name, iam.account_id, iam.region_name, data)
        iam.aws_managed_policies.append(iam.managed_policies[arn])
    return arn


def add_named(iam: Any, arns: Iterable[str]) -> None:
    for arn in map(Arn.parse, arns):
        if arn.account == "aws" and arn.name in catalogue():
            add(iam, arn.name)
