"""The permissions that a call to a service other than PCS needs."""

from collections.abc import Iterator
from urllib.parse import parse_qs, unquote

from pcs_emulator.account import principals, resource_policies
from pcs_emulator.account.exchange import Exchange, Members
from pcs_emulator.account.moto.objects import find_role
from pcs_emulator.calls import names, permissions
from pcs_emulator.kernel.arn import Arn
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.policy import actions
from pcs_emulator.policy.needs import KEYS_OF_THE_CALL, UNKNOWN_OPERATION, Need, ResourcePolicy, condition_keys, on_pcs

_NEED_NO_PERMISSION = ("AssumeRoleWithSAML", "AssumeRoleWithWebIdentity", "GetCallerIdentity", "GetSessionToken")
_ON_VERSIONS = {
    "s3:DeleteObject": "s3:DeleteObjectVersion",
    "s3:DeleteObjectTagging": "s3:DeleteObjectVersionTagging",
    "s3:GetObject": "s3:GetObjectVersion",
    "s3:GetObjectAcl": "s3:GetObjectVersionAcl",
    "s3:GetObjectTagging": "s3:GetObjectVersionTagging",
    "s3:PutObjectAcl": "s3:PutObjectVersionAcl",
    "s3:PutObjectTagging": "s3:PutObjectVersionTagging",
}
_IN_TRANSACTIONS = {
    "ConditionCheck": "ConditionCheckItem",
    "Delete": "DeleteItem",
    "Put": "PutItem",
    "Update": "UpdateItem",
}
# By action, the member that names a role for a service to assume.
_PASSING = {
    **{f"cloudformation:{verb}Stack": "RoleARN" for verb in ("Create", "Delete", "Rollback", "Update")},
    **{f"cloudformation:{verb}Resource": "RoleArn" for verb in ("Create", "Delete", "Get", "Update")},
    "cloudformation:ContinueUpdateRollback": "RoleARN",
    "cloudformation:CreateChangeSet": "RoleARN",
    "ec2:CreateFlowLogs": "DeliverLogsPermissionArn",
    "ec2:RunInstances": "IamInstanceProfile",
    "events:PutRule": "RoleArn",
    "iam:AddRoleToInstanceProfile": "RoleName",
    "lambda:CreateFunction": "Role",
    "lambda:UpdateFunctionConfiguration": "Role",
    "states:CreateStateMachine": "roleArn",
    "states:UpdateStateMachine": "roleArn",
}


def of(exchange: Exchange) -> Iterator[Need]:
    service = exchange.service
    action = names.iam_action(service, exchange.action)
    is_s3_control = service == "s3" and "x-amz-account-id" in exchange.request.headers  # It signs as S3 does.
    if service == "sts" and exchange.action in _NEED_NO_PERMISSION:
        return
    if is_s3_control or not exchange.action:
        yield Need(action.partition(":")[0] + UNKNOWN_OPERATION, is_named=False)
    elif service == "s3":
        yield from _of_s3(exchange, action)
    elif service == "apigateway" and not actions.is_known(action):
        yield Need(f"apigateway:{exchange.request.method}")
    elif action == "sts:AssumeRole":
        yield from _to_assume(exchange)
    elif action == "dynamodb:TransactWriteItems":
        kinds = {kind for item in readable_members(exchange).get("TransactItems", []) for kind in item}
        yield from (Need(f"dynamodb:{name}") for kind, name in _IN_TRANSACTIONS.items() if kind in kinds)
    elif action == "kms:ReEncrypt":
        yield from (Need("kms:ReEncryptFrom"), Need("kms:ReEncryptTo"))
    else:
        yield _on_its_resource(exchange, Need(action, is_named=actions.is_known(action)))
    if action in _PASSING:
        yield from _to_pass_role(exchange, _PASSING[action])
    if action == "logs:PutDeliverySource":
        yield from _to_deliver_logs(exchange)


def readable_members(exchange: Exchange) -> Members:
    try:
        return exchange.members if exchange.action else {}
    except Refusal:
        return {}  # The service will refuse the request.


def _is_judged(exchange: Exchange) -> bool:
    """Only then is a resource worth looking up."""
    return permissions.is_judged(exchange.state, exchange.caller)


def _guarded(need: Need, arn: str, policy: ResourcePolicy | None) -> Need:
    context = {"aws:resourceaccount": [policy.account]} if policy else {}
    return need._replace(resource=arn, context=context, resource_policy=policy)


def _on_its_resource(exchange: Exchange, need: Need) -> Need:
    finder = resource_policies.FINDERS.get(exchange.service)
    if not (finder and _is_judged(exchange)):
        return need
    given = readable_members(exchange)
    name = next((given[member] for member in finder.members if member in given), None)
    with exchange.space as space:
        backend = space.existing(exchange.service, exchange.scope)
        found = finder.find(backend, name) if backend and name else None
    return _guarded(need, *found) if found else need


def _of_s3(exchange: Exchange, action: str) -> Iterator[Need]:
    def on(name: str, path: str, has_version: bool) -> Need:
        need = Need(_ON_VERSIONS.get(name, name) if has_version else name, is_named=actions.is_known(name))
        if not (path and _is_judged(exchange)):
            return need
        policy = exchange.state.account.bucket_policy(path.partition("/")[0])
        return _guarded(need, f"arn:{exchange.scope.partition}:s3:::{path}", policy)

    in_path = exchange.codec.in_path
    path = "/".join(in_path[member] for member in ("Bucket", "Key") if member in in_path)
    if exchange.action == "DeleteObjects":
        listed = readable_members(exchange).get("Delete", {}).get("Objects", [])
        yield from (on(action, f"{path}/{entry['Key']}", "VersionId" in entry) for entry in listed)
        if listed:
            return
    yield on(action, path, "versionId" in parse_qs(exchange.request.query))
    if source := exchange.request.headers.get("x-amz-copy-source"):
        source_path, _, version = source.partition("?versionId=")
        yield on("s3:GetObject", unquote(source_path).lstrip("/"), bool(version))


def _to_pass_role(exchange: Exchange, member: str) -> Iterator[Need]:
    if not (named := readable_members(exchange).get(member)):
        return
    if member == "IamInstanceProfile":
        profile = named.get("Arn") or f"arn::iam::{exchange.scope.account}:instance-profile/{named.get('Name')}"
        named = next(iter(exchange.state.account.profile_role_arns(exchange.scope, profile) or ()), None)
    elif member == "RoleName":
        with exchange.space as space:
            role = find_role(space.existing("iam", exchange.scope), named)
        named = role.arn if role else None
    service = {"cloudcontrolapi": "cloudformation", "iam": "ec2"}.get(exchange.service, exchange.service)
    is_flow_log = member == "DeliverLogsPermissionArn"
    passed_to = f"{'vpc-flow-logs' if is_flow_log else service}.amazonaws.com"
    yield Need("iam:PassRole", named, {"iam:passedtoservice": [passed_to]})


def _to_deliver_logs(exchange: Exchange) -> Iterator[Need]:
    text = readable_members(exchange).get("resourceArn", "")
    arn = Arn.parse(text)
    if arn.service != "pcs":
        return
    cluster = exchange.region.by_arn(text)
    tags = condition_keys("aws:resourcetag", cluster.tags if cluster else {})
    need = on_pcs("pcs:AllowVendedLogDeliveryForResource", text, exchange.scope, tags)
    # The guide's own sample policy leaves the account out. PCS is not the one who is called, so its keys are unknown.
    without_account = f"arn:{arn.partition}:pcs:{arn.region}::{arn.resource}"
    yield need._replace(other_spelling=without_account, known_keys=("aws:resourcetag/*",))


def session_tags(exchange: Exchange) -> dict[str, str]:
    return {tag["Key"]: tag["Value"] for tag in readable_members(exchange).get("Tags", [])}


def _to_assume(exchange: Exchange) -> list[Need]:
    given = exchange.form
    role_arn = given.get("RoleArn", "")[:2048]
    arn = Arn.parse(role_arn)
    tags = session_tags(exchange)
    members = given.keys() & {"ExternalId", "RoleSessionName", "SourceIdentity"}
    context = {f"sts:{member.lower()}": [given[member]] for member in members}
    context |= condition_keys("aws:requesttag", tags)
    context.update({"aws:resourceaccount": [arn.account], "aws:tagkeys": list(tags)})
    if "SerialNumber" in given and "TokenCode" in given:
        context["aws:multifactorauthpresent"] = ["true"]
    with exchange.space as space:
        role = find_role(space.existing("iam", exchange.scope._replace(account=arn.account)), arn.name)
    trust = ResourcePolicy(principals.trust_policy(role), arn.account, is_required=True) if role else None
    known = (*KEYS_OF_THE_CALL, "sts:externalid", "sts:sourceidentity")
    needed = ["sts:AssumeRole", "sts:TagSession"] if tags else ["sts:AssumeRole"]
    return [Need(action, role_arn, context, known, trust) for action in needed]
