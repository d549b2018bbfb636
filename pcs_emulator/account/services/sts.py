"""A node's identity, trust policies, and the policies and tags of a session."""

from typing import Any

from pcs_emulator.account import principals
from pcs_emulator.account.exchange import Actions, Exchange
from pcs_emulator.account.moto import aws_policies
from pcs_emulator.account.moto.objects import find_role, kept
from pcs_emulator.account.service_call import need_to_assume
from pcs_emulator.calls import permissions
from pcs_emulator.kernel.arn import Arn
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply
from pcs_emulator.policy.evaluation import Need, Principal, applies, decide, texts


def _caller_identity(exchange: Exchange) -> Reply | None:
    caller = exchange.caller
    if not (caller.instance_id and caller.identity_arn):
        return None
    return exchange.reply(Arn=caller.arn, UserId=f"AROAPCSNODE:{caller.instance_id}", Account=caller.scope.account)


def _assume_role(exchange: Exchange) -> Reply:
    caller = exchange.caller
    need = need_to_assume(exchange)
    arn = Arn.parse(exchange.form.get("RoleArn", ""))
    owner = caller.scope._replace(account=arn.account or caller.scope.account)
    if principal := permissions.principal_of(exchange.state, caller):
        role = find_role(exchange.space.existing("iam", owner), arn.name)
        if not (role and _may_assume(exchange, principal, need, role)):
            message = f"User: {caller.arn} is not authorized to perform: {need.action} on resource: {need.resource}"
            raise Refusal("AccessDenied", message, 403)
    reply = exchange.proceed()
    if reply.status == 200:
        extras = kept(exchange.space.backend("sts", owner).assumed_roles[-1], principals.Extras)
        extras.policy_arns = [value for name, value in exchange.form.items() if name.startswith("PolicyArns.member.")]
        for name, key in exchange.form.items():
            if name.startswith("Tags.member.") and name.endswith(".Key"):
                extras.tags[key] = exchange.form.get(name.removesuffix("Key") + "Value", "")
        aws_policies.add_named(exchange.space.backend("iam", owner), extras.policy_arns)
    return reply


def _may_assume(exchange: Exchange, principal: Principal, need: Need, role: Any) -> bool:
    """Unless a role of the same account names the caller, the caller's own policies must allow it too."""
    scope = exchange.scope
    context = {**principal.context, **need.context}
    itself = {exchange.caller.arn, *context.get("aws:principalarn", ())}
    anyone = {"*", scope.account, f"arn:{scope.partition}:iam::{scope.account}:root"}
    trusted: set[str] = set()
    for statement in principals.readable("trust", role.assume_role_policy_document):
        named = statement.given.get("Principal", {})
        matched = (itself | anyone).intersection(texts(named.get("AWS", []) if isinstance(named, dict) else named))
        if matched and applies(statement, need, context):
            if statement.denies:
                return False
            trusted |= matched
    outcome = decide(principal, need).outcome
    is_named = bool(trusted & (itself | {"*"})) and role.account_id == scope.account
    return bool(trusted) and (outcome == "allowed" or (is_named and outcome != "explicitDeny"))


ACTIONS: Actions = {"AssumeRole": _assume_role, "GetCallerIdentity": _caller_identity}
