"""Assuming a role, and giving one to a service."""

from collections.abc import Iterator

import jmespath

from pcs_emulator.account import principals
from pcs_emulator.account.exchange import Exchange
from pcs_emulator.account.launch_data import launch_data
from pcs_emulator.account.moto.objects import find_role
from pcs_emulator.kernel.arn import Arn
from pcs_emulator.kernel.values import as_list
from pcs_emulator.policy.needs import KEYS_OF_THE_CALL, Need, ResourcePolicy, condition_keys

# By action, the path to the ARNs of the roles that it passes.
_PASSING = {
    **{f"cloudformation:{verb}Stack": "RoleARN" for verb in ("Create", "Delete", "Rollback", "Update")},
    **{f"cloudformation:{verb}Resource": "RoleArn" for verb in ("Create", "Delete", "Get", "Update")},
    "cloudformation:ContinueUpdateRollback": "RoleARN",
    "cloudformation:CreateChangeSet": "RoleARN",
    "cloudformation:ListResources": "RoleArn",
    "ec2:CreateFlowLogs": "DeliverLogsPermissionArn",
    "events:PutRule": "RoleArn",
    "events:PutTargets": "Targets[].RoleArn",
    "lambda:CreateFunction": "Role",
    "lambda:UpdateFunctionConfiguration": "Role",
    "states:CreateStateMachine": "roleArn",
    "states:UpdateStateMachine": "roleArn",
}
_GIVING_PROFILES = ("ec2:AssociateIamInstanceProfile", "ec2:ReplaceIamInstanceProfileAssociation", "ec2:RunInstances")


def to_pass(exchange: Exchange, action: str) -> Iterator[Need]:
    service = "ec2"
    if action in _PASSING:
        service = "vpc-flow-logs" if action == "ec2:CreateFlowLogs" else action.partition(":")[0]
        arns = as_list(jmespath.search(_PASSING[action], exchange.readable_members) or [])
    elif action in _GIVING_PROFILES:
        arns = _roles_of_profile(exchange)
    elif action == "iam:AddRoleToInstanceProfile":
        with exchange.space as space:
            role = find_role(space.existing("iam", exchange.scope), exchange.form.get("RoleName", ""))
        arns = [role.arn] if role else []
    else:
        return
    yield from (Need("iam:PassRole", arn, {"iam:passedtoservice": [f"{service}.amazonaws.com"]}) for arn in arns)


def _roles_of_profile(exchange: Exchange) -> list[str]:
    account = exchange.state.account
    named = launch_data(exchange).get("IamInstanceProfile", {})
    arn = named.get("Arn") or f"arn::iam::{exchange.scope.account}:instance-profile/{named.get('Name', '')}"
    return account.profile_role_arns(exchange.scope, arn) or []


def session_tags(exchange: Exchange) -> dict[str, str]:
    return {tag["Key"]: tag["Value"] for tag in exchange.readable_members.get("Tags", [])}


def gives_mfa(exchange: Exchange) -> bool:
    return "SerialNumber" in exchange.form and "TokenCode" in exchange.form


def to_assume(exchange: Exchange) -> list[Need]:
    given = exchange.form
    role_arn = given.get("RoleArn", "")[:2048]
    arn = Arn.parse(role_arn)
    tags = session_tags(exchange)
    members = given.keys() & {"ExternalId", "RoleSessionName", "SourceIdentity"}
    context = {f"sts:{member.lower()}": [given[member]] for member in members}
    context |= condition_keys("aws:requesttag", tags)
    context.update({"aws:resourceaccount": [arn.account], "aws:tagkeys": list(tags)})
    if gives_mfa(exchange):
        context["aws:multifactorauthpresent"] = ["true"]
    with exchange.space as space:
        role = find_role(space.existing("iam", exchange.scope._replace(account=arn.account)), arn.name)
    trust = ResourcePolicy(principals.trust_policy(role), arn.account, is_required=True) if role else None
    known = (*KEYS_OF_THE_CALL, "sts:externalid", "sts:sourceidentity")
    needed = ["sts:AssumeRole", "sts:TagSession"] if tags else ["sts:AssumeRole"]
    return [Need(action, role_arn, context, known, trust) for action in needed]
