"""Judging a caller, and remembering what was needed."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

from pcs_emulator.kernel.outside import current_work
from pcs_emulator.kernel.scope import Caller, Identity, Scope
from pcs_emulator.kernel.settings import Settings
from pcs_emulator.kernel.timeline import Timeline, iso8601
from pcs_emulator.kernel.unchecked import Ledger
from pcs_emulator.policy import least
from pcs_emulator.policy.evaluation import Decision, Principal, allows_in_any_context, decide
from pcs_emulator.policy.needs import Need

MAX_PRINCIPALS = 10_000

# Their calls go to one region of the partition, whichever the client is in.
_GLOBAL_SERVICES = ("cloudfront:", "iam:", "organizations:", "route53:")
_HOME_REGIONS = {"aws": "us-east-1", "aws-cn": "cn-north-1", "aws-us-gov": "us-gov-west-1"}
# Only a service that calls in its own name has these.
_KEYS_OF_SERVICES = ("aws:principalservicename*", "aws:sourceaccount", "aws:sourcearn", "aws:sourceo*")


class Directory(Protocol):
    def principal(self, caller: Caller) -> Principal | None:
        """The policies of an IAM user or role. None for a node's or a stack's role that does not exist."""


class Realm(Protocol):
    """What a judgement depends on."""

    settings: Settings
    timeline: Timeline
    unchecked: Ledger

    @property
    def account(self) -> Directory: ...


class Denial(NamedTuple):
    need: Need
    message: str  # In IAM's words.


class Needed(dict[Identity | None, set[least.Grant]]):
    """Administrators, and principals past the limit, are None."""

    def remember(self, caller: Caller, needs: Sequence[Need]) -> None:
        if not needs or caller.is_command_line or current_work.get():  # A custom resource's code has its own role.
            return
        identity = caller.identity
        if identity not in self and len(self) >= MAX_PRINCIPALS:
            identity = None
        self.setdefault(identity, set()).update(map(least.grant_for, needs))


def is_judged(realm: Realm, caller: Caller) -> bool:
    return realm.settings.enforce_iam and bool(caller.identity_arn)


def _principal_of(realm: Realm, caller: Caller) -> Principal | None:
    """None for a caller who is not judged."""
    if not is_judged(realm, caller):
        return None
    if not (principal := realm.account.principal(caller)):
        return Principal([]) if realm.settings.strict else None
    return principal


def _decide(realm: Realm, caller: Caller, principal: Principal, need: Need) -> Decision:
    now = realm.timeline.now
    context = {
        **principal.context,
        "aws:currenttime": [iso8601(now)],
        "aws:epochtime": [str(int(now))],
        "aws:principalaccount": [caller.scope.account],
        "aws:principalisawsservice": ["false"],
        "aws:securetransport": ["true"],
    }
    calling = principal._replace(context=context, known_keys=principal.known_keys + _KEYS_OF_SERVICES, arn=caller.arn)
    return decide(calling, _as_made_by(caller, need))


def _as_made_by(caller: Caller, need: Need) -> Need:
    context = {"aws:requestedregion": [_requested_region(caller.scope, need.action)], **need.context}
    if "aws:viaawsservice" in need.known_keys:
        context["aws:viaawsservice"] = ["true" if caller.is_provider else "false"]
    if caller.is_provider and "aws:calledvia*" in need.known_keys:
        for key in ("aws:calledvia", "aws:calledviafirst", "aws:calledvialast"):
            context[key] = ["cloudformation.amazonaws.com"]
    return need._replace(context=context)


def _requested_region(scope: Scope, action: str) -> str:
    is_global = action.startswith(_GLOBAL_SERVICES) and action != "iam:PassRole"  # Which is no call of its own.
    return _HOME_REGIONS.get(scope.partition, scope.region) if is_global else scope.region


def denial(realm: Realm, caller: Caller, needs: Iterable[Need]) -> Denial | None:
    """For the first need that is not met. What the others' decisions had to assume is listed as unchecked."""
    if not (principal := _principal_of(realm, caller)):
        return None
    for need in needs:
        if allows_in_any_context(principal, need):
            continue
        decision = _decide(realm, caller, principal, need)
        if decision.outcome != "allowed":
            return Denial(need, decision.denial(caller.arn, need))
        for doubt in decision.doubts:
            detail = f"It cannot be judged for {need.action}, and counts in the caller's favour."
            realm.unchecked.add("field", f"{doubt.part} of the policy {doubt.policy}", detail)
    return None


def lacking(realm: Realm, caller: Caller, actions: Iterable[str]) -> list[str]:
    """Those that the caller is not allowed on any resource."""
    if not (principal := _principal_of(realm, caller)):
        return []
    return [action for action in actions if _decide(realm, caller, principal, Need(action)).outcome != "allowed"]
