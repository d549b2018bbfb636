"""IAM with AWS's managed policies and PCS's service-linked role."""

import functools
import json
from typing import Any

from moto.iam.aws_managed_policies import aws_managed_policies_data
from moto.iam.models import AWSManagedPolicy
from moto.iam.policy_validation import BaseIAMPolicyValidator

from pcs_emulator.account import backends
from pcs_emulator.account.visit import Visit
from pcs_emulator.service.account import Scope
from pcs_emulator.wire import Refusal, Reply

_ROLE = "AWSServiceRoleForPCS"
_ROLE_POLICY = "AWSPCSServiceRolePolicy"
_PRINCIPAL = "pcs.amazonaws.com"


class RoleTrace:
    clusters_seen = 0


def serve(visit: Visit) -> Reply:
    scope, given = visit.scope, visit.parameters
    iam = backends.backend("iam", scope)
    regions = [
        region
        for other, region in visit.state.regions.items()
        if (other.account, other.partition) == (scope.account, scope.partition)
    ]
    trace = visit.remembered(RoleTrace, iam, Scope(scope.account, scope.partition))
    if (created := sum(region.clusters_ever for region in regions)) != trace.clusters_seen:
        trace.clusters_seen = created
        _add_service_linked_role(iam)

    # Building all of AWS's policies would slow every test down, so each appears when it is first named.
    if visit.action == "ListPolicies" and given.get("Scope") != "Local":
        _add_policies(iam, list(_aws_policies()))
    _add_policies(iam, [value.rpartition("/")[2] for value in given.values() if ":iam::aws:policy/" in value])

    if visit.action in ("DeleteRole", "DeleteServiceLinkedRole") and given.get("RoleName") == _ROLE:
        if any(region.clusters for region in regions):
            raise Refusal("DeleteConflict", f"{_ROLE} can't be deleted while the account has a PCS cluster.", 409)
        for role in iam.roles.values():
            if role.name == _ROLE:
                role.managed_policies.clear()

    # Unlike moto, IAM takes numbers in conditions, and needs the newer Version only in managed policies.
    check_condition = BaseIAMPolicyValidator._validate_condition_syntax
    lenient: dict[str, Any] = {
        "_validate_condition_syntax": staticmethod(lambda s: check_condition(_numbers_as_text(s)))
    }
    if visit.action in ("PutRolePolicy", "UpdateAssumeRolePolicy"):
        lenient["_validate_version"] = lambda self: None
    with backends.overriding(BaseIAMPolicyValidator, **lenient):
        return visit.proceed()


def _numbers_as_text(statement: Any) -> Any:
    return json.loads(json.dumps(statement), parse_int=str, parse_float=str)


def trust_policy(principal: str) -> str:
    statement = {"Effect": "Allow", "Principal": {"Service": principal}, "Action": "sts:AssumeRole"}
    return json.dumps({"Version": "2012-10-17", "Statement": [statement]})


def attach_aws_policy(iam: Any, role_name: str, policy_name: str) -> None:
    (policy,) = _add_policies(iam, [policy_name])
    iam.attach_role_policy(policy.arn, role_name)


def _add_service_linked_role(iam: Any) -> None:
    if not any(role.name == _ROLE for role in iam.roles.values()):
        path = f"/aws-service-role/{_PRINCIPAL}/"
        iam.create_role(_ROLE, trust_policy(_PRINCIPAL), path, None, "", [], "3600", linked_service=_PRINCIPAL)
        attach_aws_policy(iam, _ROLE, _ROLE_POLICY)


@functools.cache
def _aws_policies() -> dict[str, Any]:
    policies: dict[str, Any] = json.loads(aws_managed_policies_data)
    return policies


def _add_policies(iam: Any, names: list[str]) -> list[Any]:
    added = []
    for name in names:
        if data := _aws_policies().get(name):
            arn = f"arn:{iam.partition}:iam::aws:policy{data['Path']}{name}"
            if arn not in iam.managed_policies:
                iam.managed_policies[arn] = AWSManagedPolicy.from_data(name, iam.account_id, iam.region_name, data)
                iam.aws_managed_policies.append(iam.managed_policies[arn])
            added.append(iam.managed_policies[arn])
    return added
