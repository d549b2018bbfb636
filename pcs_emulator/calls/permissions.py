"""Judging a caller, and remembering what was needed."""

from collections.abc import Iterable

from pcs_emulator.kernel.outside import current_work
from pcs_emulator.kernel.scope import Caller
from pcs_emulator.kernel.timeline import iso8601
from pcs_emulator.pcs.store.records import Instance
from pcs_emulator.pcs.store.state import State
from pcs_emulator.policy import least
from pcs_emulator.policy.evaluation import Need, Principal, decide

MAX_PRINCIPALS = 10_000
_REGISTER = "pcs:RegisterComputeNodeGroupInstance"


def remember(state: State, caller: Caller, needs: Iterable[Need]) -> None:
    if not current_work.get():  # A custom resource's code has a role of its own.
        name = (
            caller.principal_name if len(state.needed) < MAX_PRINCIPALS or caller.principal_name in state.needed else ""
        )
        state.needed.setdefault(name, set()).update(map(least.grant_for, needs))


def principal_of(state: State, caller: Caller) -> Principal | None:
    """None for a caller who is not judged."""
    if not (state.settings.enforce_iam and caller.identity_arn and (principal := state.account.principal(caller))):
        return None
    now = state.timeline.now
    keys = {
        "aws:currenttime": iso8601(now),
        "aws:epochtime": str(int(now)),
        "aws:principalaccount": caller.scope.account,
        "aws:principalisawsservice": "false",
        "aws:requestedregion": caller.scope.region,
        "aws:securetransport": "true",
        "aws:viaawsservice": "false",
    } | (
        dict.fromkeys(("aws:calledvia", "aws:calledviafirst", "aws:calledvialast"), "cloudformation.amazonaws.com")
        if caller.is_provider
        else {}
    )
    return principal._replace(context={**principal.context, **{key: [value] for key, value in keys.items()}})


def denial(state: State, caller: Caller, needs: Iterable[Need]) -> str | None:
    """AWS's words for the first need that is not met."""
    if principal := principal_of(state, caller):
        for need in needs:
            if (decision := decide(principal, need)).outcome != "allowed" and least.is_known(need.action):
                return decision.denial(caller.arn, need)
    return None


def judge_action(state: State, caller: Caller, action: str) -> str | None:
    """Remembers that it was needed, and gives the denial if there is one."""
    remember(state, caller, [Need(action)])
    return denial(state, caller, [Need(action)])


def caller_for(state: State, instance: Instance) -> Caller:
    scope, profile = instance.group.cluster.region.scope, instance.view.iam_instance_profile_arn
    role = (state.account.profile_role_arns(scope, profile) or [profile])[0]
    return Caller(scope).in_role(role, instance.id)._replace(instance_id=instance.id)


def may_register(state: State, instance: Instance) -> bool:
    if not state.settings.enforce_iam:
        return True
    cluster = instance.group.cluster
    tags = {f"aws:resourcetag/{key.lower()}": [value] for key, value in cluster.tags.items()}
    return not denial(state, caller_for(state, instance), [Need(_REGISTER, cluster.view.arn, tags, True)])
