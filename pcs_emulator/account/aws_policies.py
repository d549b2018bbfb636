"""AWS's managed policies. Building all of them would slow every test down, so each appears when it is first named."""

import functools
import json
from collections.abc import Iterable
from typing import Any

from moto.iam.aws_managed_policies import aws_managed_policies_data
from moto.iam.models import AWSManagedPolicy


def trust_policy(principal: str) -> str:
    statement = {"Effect": "Allow", "Principal": {"Service": principal}, "Action": "sts:AssumeRole"}
    return json.dumps({"Version": "2012-10-17", "Statement": [statement]})


def attach(iam: Any, role_name: str, policy_name: str) -> None:
    (policy,) = add(iam, [policy_name])
    iam.attach_role_policy(policy.arn, role_name)


@functools.cache
def catalogue() -> dict[str, Any]:
    policies: dict[str, Any] = json.loads(aws_managed_policies_data)
    return policies


def add(iam: Any, names: Iterable[str]) -> list[Any]:
    added = []
    for name in names:
        if data := catalogue().get(name):
            arn = f"arn:{iam.partition}:iam::aws:policy{data['Path']}{name}"
            if arn not in iam.managed_policies:
                iam.managed_policies[arn] = AWSManagedPolicy.from_data(name, iam.account_id, iam.region_name, data)
                iam.aws_managed_policies.append(iam.managed_policies[arn])
            added.append(iam.managed_policies[arn])
    return added
