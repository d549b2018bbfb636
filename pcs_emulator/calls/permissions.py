"""Judging a caller, and remembering what was needed."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from pcs_emulator.kernel.outside import current_work
from pcs_emulator.kernel.scope import Caller
from pcs_emulator.kernel.settings import Settings
from pcs_emulator.kernel.timeline import Timeline, iso8601
from pcs_emulator.kernel.unchecked import Ledger
from pcs_emulator.policy import least
from pcs_emulator.policy.evaluation import Need, Principal, decide

MAX_PRINCIPALS = 10_000


class Directory(Protocol):
    def principal(self, caller: Caller) -> Principal | None:
        """The policies of an IAM user or role."""


class Realm(Protocol):
    """What a judgement depends on."""

    settings: Settings
    timeline: Timeline
    unchecked: Ledger

    @property
    def account(self) -> Directory: ...


class Needed(dict[str, set[least.Grant]]):
    """By the name of the user or role. Administrators, and principals past the limit, have the empty name."""

    def remember(self, caller: Caller, needs: Sequence[Need]) -> None:
        if not needs or current_work.get():  # A custom resource's code has a role of its own.
            return
        name = caller.principal_name
        if name not in self and len(self) >= MAX_PRINCIPALS:
            name = ""
        self.setdefault(name, set()).update(map(least.grant_for, needs))


def principal_of(realm: Realm, caller: Caller) -> Principal | None:
    """None for a caller who is not judged."""
    if not (realm.settings.enforce_iam and caller.identity_arn):
        return None
    if not (principal := realm.account.principal(caller)):
        return None
    now = realm.timeline.now
    context = {
        **principal.context,
        "aws:currenttime": [iso8601(now)],
        "aws:epochtime": [str(int(now))],
        "aws:principalaccount": [caller.scope.account],
        "aws:principalisawsservice": ["false"],
        "aws:requestedregion": [caller.scope.region],
        "aws:securetransport": ["true"],
        "aws:viaawsservice": ["false"],
    }
    if caller.is_provider:
        for key in ("aws:calledvia", "aws:calledviafirst", "aws:calledvialast"):
            context[key] = ["cloudformation.amazonaws.com"]
    return principal._replace(context=context)


def denial(realm: Realm, caller: Caller, needs: Iterable[Need]) -> str | None:
    """AWS's words for the first need that is not met."""
    if not (principal := principal_of(realm, caller)):
        return None
    for need in needs:
        decision = decide(principal, need)
        if decision.outcome != "allowed" and least.is_known(need.action):
            return decision.denial(caller.arn, need)
    return None
