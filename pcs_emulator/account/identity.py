"""Who an access key stands for."""

import os

from pcs_emulator.account.moto.space import Space
from pcs_emulator.kernel.scope import DEFAULT_ACCOUNT, Caller, Scope
from pcs_emulator.pcs.fleet import instances
from pcs_emulator.pcs.store.state import State


def identify(state: State, space: Space, key: str, region: str) -> Caller:
    if instance := state.instances.get(key):
        node = instances.caller_for(state, instance)
        return node._replace(scope=Scope(node.scope.account, region))
    if len(key) == 12 and key.isascii() and key.isdigit():
        return Caller(Scope(key, region))
    if key.startswith(("AKIA", "ASIA")):
        with space:
            if caller := _iam_identity(space, key, region):
                return caller
    scope = Scope(os.environ.get("MOTO_ACCOUNT_ID", DEFAULT_ACCOUNT), region)
    return Caller(scope, instance_id=key if key.startswith("i-") else None)


def _iam_identity(space: Space, key: str, region: str) -> Caller | None:
    for account in space.accounts("iam"):
        scope = Scope(account, region)
        iam = space.existing("iam", scope)
        if iam and key in iam.access_keys:
            _, arn, _ = space.backend("sts", scope).get_caller_identity(key, region)
            session = arn.rpartition("/")[2]
            is_node = ":assumed-role/" in arn and session.startswith("i-")
            return Caller(scope, arn, session if is_node else None, access_key=key)
    return None
