"""A node's identity, trust policies, and the policies and tags of a session."""

from typing import Any

from pcs_emulator.account import aws_policies, principals
from pcs_emulator.account.exchange import Exchange
from pcs_emulator.account.service_call import need_to_assume
from pcs_emulator.calls import permissions
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.scope import Scope
from pcs_emulator.kernel.wire import Reply
from pcs_emulator.policy.evaluation import Need, Principal, applies, decide, texts


def serve(exchange: Exchange) -> Reply:
    caller = exchange.caller
    if exchange.action == "AssumeRole":
        return _assume_role(exchange)
    if exchange.action != "GetCallerIdentity" or not (caller.instance_id and caller.identity_arn):
        return exchange.proceed()
    return exchange.reply(Arn=caller.arn, UserId=f"AROAPCSNODE:{caller.instance_id}", Account=caller.scope.account)


def _assume_role(exchange: Exchange) -> Reply:
    given, caller, arn = exchange.form, exchange.caller, exchange.form.get("RoleArn", "")
    owner = Scope(next(iter(arn.split(":")[4:5]), "") or caller.scope.account, caller.scope.region)
    need = need_to_assume(exchange)
    if principal := permissions.principal_of(exchange.state, caller):
        role = principals.role_named(exchange.space.existing("iam", owner), arn.rpartition("/")[2])
        if not (role and _may_assume(exchange, principal, need, role)):
            raise Refusal(
                "AccessDenied",
                f"User: {caller.arn} is not authorized to perform: {need.action} on resource: {need.resource}",
                403,
            )
    if (reply := exchange.proceed()).status == 200:
        session = exchange.space.backend("sts", owner).assumed_roles[-1]
        session.policy_arns = [value for name, value in given.items() if name.startswith("PolicyArns.member.")]
        session.tags = {
            value: given.get(name.removesuffix("Key") + "Value", "")
            for name, value in given.items()
            if name.startswith("Tags.member.") and name.endswith(".Key")
        }
        aws_policies.add(
            exchange.space.backend("iam", owner),
            [each.rpartition("/")[2] for each in session.policy_arns if ":aws:policy/" in each],
        )
    return reply


def _may_assume(exchange: Exchange, principal: Principal, need: Need, role: Any) -> bool:
    """Unless a role of the same account names the caller, the caller's own policies must allow it too."""
    scope, context = exchange.scope, {**principal.context, **need.context}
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
    outcome, is_named = (
        decide(principal, need).outcome,
        bool(trusted & (itself | {"*"})) and role.account_id == scope.account,
    )
    return bool(trusted) and (outcome == "allowed" or (is_named and outcome != "explicitDeny"))
