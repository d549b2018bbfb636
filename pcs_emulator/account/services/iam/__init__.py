"""IAM with AWS's managed policies, users' boundaries, older policy documents and service-linked roles."""

import json

from pcs_emulator.account import sessions
from pcs_emulator.account.exchange import Actions, Exchange
from pcs_emulator.account.moto import aws_policies
from pcs_emulator.account.moto.objects import find_role, kept
from pcs_emulator.account.principals import Boundary
from pcs_emulator.account.services.iam import linked_roles
from pcs_emulator.account.services.iam.simulation import simulate
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply


def _prepare(exchange: Exchange) -> None:
    session = sessions.of_caller(exchange.space, exchange.caller)
    is_shut_out = session and not (session.is_of_role or session.has_mfa or exchange.caller.is_provider)
    if is_shut_out and exchange.state.settings.enforce_iam:
        hint = "IAM takes no federation token, and a session token only with MFA."
        raise Refusal("InvalidClientTokenId", "The security token included in the request is invalid.", 403, hint)
    arns = [exchange.form.get(member, "") for member in ("PolicyArn", "PermissionsBoundary")]
    aws_policies.add_named(exchange.backend("iam"), arns)


def _add_all_policies(exchange: Exchange) -> None:
    iam = exchange.backend("iam")
    if exchange.form.get("Scope") != "Local":
        for name in aws_policies.catalogue():
            aws_policies.add(iam, name)


def _create_user(exchange: Exchange) -> Reply:
    reply = exchange.proceed()
    if reply.status == 200:
        _set_boundary(exchange)
    return reply


def _set_boundary(exchange: Exchange) -> Reply:
    """moto has boundaries for roles alone."""
    name = exchange.form.get("UserName")
    if not (user := exchange.backend("iam").users.get(name)):
        raise Refusal("NoSuchEntity", f"The user with name {name!s:.128} cannot be found.", 404)
    kept(user, Boundary).arn = exchange.form.get("PermissionsBoundary")
    return exchange.reply()


def _put_role_document(exchange: Exchange) -> Reply | None:
    """IAM needs the newer Version only in managed policies. moto checks a copy that has it, and keeps the original."""
    given = exchange.form
    try:
        current = json.dumps(json.loads(given["PolicyDocument"]) | {"Version": "2012-10-17"})
    except (KeyError, RecursionError, TypeError, ValueError):
        return None  # moto refuses it.
    reply = exchange.proceed(PolicyDocument=current)
    if reply.status == 200:
        role = find_role(exchange.backend("iam"), given["RoleName"])
        if exchange.action == "PutRolePolicy":
            role.put_policy(given["PolicyName"], given["PolicyDocument"])
        else:
            role.assume_role_policy_document = given["PolicyDocument"]
    return reply


ACTIONS: Actions = {
    "*": _prepare,
    "CreateUser": _create_user,
    "CreateServiceLinkedRole": linked_roles.create,
    "DeleteRole": linked_roles.release,
    "DeleteServiceLinkedRole": linked_roles.release,
    "DeleteUserPermissionsBoundary": _set_boundary,
    "ListPolicies": _add_all_policies,
    "PutRolePolicy": _put_role_document,
    "PutUserPermissionsBoundary": _set_boundary,
    "SimulateCustomPolicy": simulate,
    "SimulatePrincipalPolicy": simulate,
    "UpdateAssumeRolePolicy": _put_role_document,
}
