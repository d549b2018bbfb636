"""IAM with AWS's managed policies and PCS's service-linked role."""

import datetime
import hashlib
import json
from typing import Any

from moto.iam.models import IAMBackend
from moto.iam.policy_validation import BaseIAMPolicyValidator

from pcs_emulator.account import aws_policies
from pcs_emulator.account.corrections.simulation import simulate
from pcs_emulator.account.exchange import Exchange
from pcs_emulator.account.moto.patching import patches
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply
from pcs_emulator.pcs.account import SERVICE_ROLE

_ROLE_POLICY = "AWSPCSServiceRolePolicy"
_PRINCIPAL = "pcs.amazonaws.com"


def serve(exchange: Exchange) -> Reply:
    iam, given = exchange.backend("iam"), exchange.form
    if exchange.action == "ListPolicies" and given.get("Scope") != "Local":
        aws_policies.add(iam, aws_policies.catalogue())
    for member in ("PolicyArn", "PermissionsBoundary"):
        if given.get(member, "").split(":")[4:5] == ["aws"]:
            aws_policies.add(iam, [given[member].rpartition("/")[2]])
    if exchange.action in ("DeleteRole", "DeleteServiceLinkedRole") and given.get("RoleName") == SERVICE_ROLE:
        _release_role(exchange, iam)
    if exchange.action in ("SimulateCustomPolicy", "SimulatePrincipalPolicy"):
        return simulate(exchange)
    if exchange.action in ("CreateUser", "DeleteUserPermissionsBoundary", "PutUserPermissionsBoundary"):
        return _set_boundary(exchange, iam)
    return exchange.proceed()


def _set_boundary(exchange: Exchange, iam: Any) -> Reply:
    """moto has boundaries for roles alone."""
    reply, name = (
        exchange.proceed() if exchange.action == "CreateUser" else exchange.reply(),
        exchange.form.get("UserName"),
    )
    if reply.status == 200:
        if name not in iam.users:
            raise Refusal("NoSuchEntity", f"The user with name {name!s:.128} cannot be found.", 404)
        iam.users[name].permissions_boundary_arn = exchange.form.get("PermissionsBoundary")
    return reply


def _release_role(exchange: Exchange, iam: Any) -> None:
    account = exchange.scope.account, exchange.scope.partition
    if any(
        region.clusters
        for scope, region in exchange.state.regions.items()
        if (scope.account, scope.partition) == account
    ):
        raise Refusal("DeleteConflict", f"{SERVICE_ROLE} can't be deleted while the account has a PCS cluster.", 409)
    for role in iam.roles.values():
        if role.name == SERVICE_ROLE:
            role.managed_policies.clear()


def add_service_linked_role(iam: Any, time: float) -> None:
    if any(role.name == SERVICE_ROLE for role in iam.roles.values()):
        return
    path, trust = f"/aws-service-role/{_PRINCIPAL}/", aws_policies.trust_policy(_PRINCIPAL)
    role = iam.create_role(SERVICE_ROLE, trust, path, None, "", [], "3600", linked_service=_PRINCIPAL)
    # Neither its id nor its date may depend on when somebody first looked.
    del iam.roles[role.id]
    role.id = "AROA" + hashlib.sha256(f"{iam.account_id} {SERVICE_ROLE}".encode()).hexdigest()[:17].upper()
    role.create_date = datetime.datetime.fromtimestamp(int(time), datetime.UTC).replace(tzinfo=None)
    iam.roles[role.id] = role
    aws_policies.attach(iam, SERVICE_ROLE, _ROLE_POLICY)


@patches(BaseIAMPolicyValidator)
def _validate_condition_syntax(original: Any, statement: Any) -> None:
    """Unlike moto, IAM takes numbers in conditions."""
    original(json.loads(json.dumps(statement), parse_int=str, parse_float=str))


def _current_version(document: str) -> str:
    try:
        return json.dumps(json.loads(document) | {"Version": "2012-10-17"})
    except (TypeError, ValueError):
        return document  # moto refuses it.


@patches(IAMBackend)
def put_role_policy(original: Any, iam: Any, role_name: str, policy_name: str, policy_json: str) -> None:
    """IAM needs the newer Version only in managed policies."""
    original(iam, role_name, policy_name, _current_version(policy_json))
    iam.get_role(role_name).put_policy(policy_name, policy_json)


@patches(IAMBackend)
def update_assume_role_policy(original: Any, iam: Any, role_name: str, policy_document: str) -> None:
    original(iam, role_name, _current_version(policy_document))
    iam.get_role(role_name).assume_role_policy_document = policy_document
