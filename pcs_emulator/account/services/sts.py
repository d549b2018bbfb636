"""Sessions that keep their owner's rights, and who a caller is."""

import re
import secrets
import time
from typing import Any

from pcs_emulator.account import principals, sessions
from pcs_emulator.account.exchange import Actions, Exchange, Members
from pcs_emulator.account.moto import aws_policies
from pcs_emulator.account.moto.objects import find_role, kept, moment
from pcs_emulator.account.needs.roles import gives_mfa, session_tags, to_assume
from pcs_emulator.account.sessions import Session
from pcs_emulator.kernel.arn import Arn
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.scope import Identity
from pcs_emulator.kernel.wire import Reply
from pcs_emulator.policy.documents import read
from pcs_emulator.policy.evaluation import decide

_HOUR = 3600
_TOKEN_SECONDS = 12 * _HOUR
_ROLE_ARN = re.compile(r"arn:[a-z-]+:iam::[0-9]{12}:role/.+")


def _caller_identity(exchange: Exchange) -> Reply | None:
    """moto knows its roles' sessions and its users' own keys."""
    caller = exchange.caller
    account = caller.scope.account
    if caller.instance_id and caller.identity_arn:
        return exchange.reply(Arn=caller.arn, UserId=f"AROAPCSNODE:{caller.instance_id}", Account=account)
    session = sessions.of_caller(exchange.space, caller)
    if not session or not session.arn or session.is_of_role:
        return None
    identity = Identity.of(session.arn)
    user_id = session.owner.id if identity.kind == "user" else f"{account}:{identity.name}"
    return exchange.reply(Arn=caller.arn, UserId=user_id, Account=account)


def _assume_role(exchange: Exchange) -> Reply:
    """The chain has weighed the trust policy, unless an administrator calls."""
    caller = exchange.caller
    role_arn = exchange.form.get("RoleArn", "")[:2048]
    if not _ROLE_ARN.fullmatch(role_arn):
        raise Refusal("ValidationError", f"{role_arn} is invalid")
    arn = Arn.parse(role_arn)
    owner = caller.scope._replace(account=arn.account)
    role = find_role(exchange.space.existing("iam", owner), arn.name)
    is_enforced = exchange.state.settings.enforce_iam
    if not role and owner == caller.scope and is_enforced:
        message = f"User: {caller.arn} is not authorized to perform: sts:{exchange.action} on resource: {role_arn}"
        raise Refusal("AccessDenied", message, 403, "The account has no such role. Create it first.")
    if is_enforced:
        _check_session(exchange, role)
    reply = exchange.proceed()
    if reply.status != 200:
        return reply
    session = sessions.of_key(exchange.space, exchange.space.backend("sts", owner).assumed_roles[-1].access_key)
    assert session
    session.owner = role
    session.is_administrator = not role
    _limit(exchange, session, exchange.space.backend("iam", owner))
    if not role:
        exchange.state.unchecked.add("id", role_arn, "There is no such role, so its session is an administrator's.")
    elif is_enforced and _may_be_untrusted(exchange):
        exchange.state.unchecked.add("field", f"trust policy of {role_arn}", "It is not held against this caller.")
    return reply


def _check_session(exchange: Exchange, role: Any) -> None:
    caller = exchange.caller.identity
    seconds = exchange.members.get("DurationSeconds", 0)
    if caller and caller.kind == "federated-user":
        raise Refusal("AccessDenied", "Cannot call AssumeRole with a federation token", 403)
    if role and seconds > int(role.max_session_duration or _HOUR):
        raise Refusal(
            "ValidationError", "The requested DurationSeconds exceeds the MaxSessionDuration set for this role."
        )
    if caller and caller.kind == "role" and seconds > _HOUR:
        message = "The requested DurationSeconds exceeds the 1 hour session limit for roles assumed by role chaining."
        raise Refusal("ValidationError", message)


def _may_be_untrusted(exchange: Exchange) -> bool:
    """Of a caller who is not judged. An administrator could be any user or role."""
    if exchange.action != "AssumeRole":
        return True
    if exchange.is_judged:
        return False
    administrator = principals.ADMINISTRATOR._replace(arn=exchange.caller.arn)
    decisions = (decide(administrator, need) for need in to_assume(exchange))
    return any(decision.outcome != "allowed" or decision.doubts for decision in decisions)


def _check_policy(exchange: Exchange) -> None:
    try:
        if "Policy" in exchange.form and exchange.state.settings.enforce_iam:
            read("Policy", exchange.form["Policy"])
    except ValueError:
        raise Refusal("MalformedPolicyDocument", "The policy is not in the valid JSON format.") from None


def _limit(exchange: Exchange, session: Session, iam: Any) -> None:
    given = exchange.form
    callers = sessions.of_caller(exchange.space, exchange.caller)
    session.policy = given.get("Policy")
    session.policy_arns = [value for name, value in given.items() if name.startswith("PolicyArns.member.")]
    session.tags = session_tags(exchange)
    session.has_mfa = gives_mfa(exchange) or bool(callers and callers.has_mfa)
    aws_policies.add_named(iam, session.policy_arns)


def _get_session_token(exchange: Exchange) -> Reply:
    return exchange.reply(Credentials=_issue(exchange, exchange.caller.identity_arn))


def _get_federation_token(exchange: Exchange) -> Reply:
    checked = exchange.proceed()
    if checked.status != 200:
        return checked
    scope = exchange.scope
    name = exchange.members["Name"]
    arn = f"arn:{scope.partition}:sts::{scope.account}:federated-user/{name}"
    user = {"Arn": arn, "FederatedUserId": f"{scope.account}:{name}"}
    return exchange.reply(Credentials=_issue(exchange, arn), FederatedUser=user)


def _issue(exchange: Exchange, arn: str | None) -> Members:
    """moto would give everybody one key, which nobody issued and so is an administrator's."""
    caller = exchange.caller
    if caller.access_key or caller.instance_id or caller.is_provider:
        raise Refusal("AccessDenied", f"Cannot call {exchange.action} with session credentials", 403)
    seconds = exchange.members.get("DurationSeconds", _TOKEN_SECONDS)
    iam = exchange.backend("iam")
    key = iam.create_temp_access_key()
    session = kept(key, Session)
    session.arn = arn
    session.expires = time.time() + min(seconds, 3 * _TOKEN_SECONDS)
    session.owner = iam.users.get(caller.identity.name) if caller.identity else None
    session.is_administrator = not caller.identity
    _limit(exchange, session, iam)
    return {
        "AccessKeyId": key.access_key_id,
        "SecretAccessKey": key.secret_access_key,
        "SessionToken": secrets.token_urlsafe(192),
        "Expiration": moment(session.expires),
    }


ACTIONS: Actions = {
    "*": _check_policy,
    "AssumeRole": _assume_role,
    "AssumeRoleWithWebIdentity": _assume_role,
    "GetCallerIdentity": _caller_identity,
    "GetFederationToken": _get_federation_token,
    "GetSessionToken": _get_session_token,
}
