"""Who an access key stands for."""

import os
import time
from typing import Any

from pcs_emulator.account import sessions
from pcs_emulator.account.moto.objects import DeletedKeys, kept
from pcs_emulator.account.moto.space import Space
from pcs_emulator.kernel.scope import DEFAULT_ACCOUNT, Caller, Scope
from pcs_emulator.pcs.fleet import joining
from pcs_emulator.pcs.store.state import State


def identify(state: State, space: Space, key: str, region: str) -> Caller:
    if instance := state.instances.get(key):
        node = joining.caller_for(state, instance)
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
    for account, partitions in space.accounts("iam").items():
        scope = Scope(account, region)
        iam = partitions.get(scope.partition)
        if iam and key in iam.access_keys:
            return _owner(space, iam, iam.access_keys[key], scope)
        if iam and key in kept(iam, DeletedKeys):
            return Caller(scope, key_fault="invalid")
    return None


def _owner(space: Space, iam: Any, key: Any, scope: Scope) -> Caller:
    if not (session := sessions.of_key(space, key)):
        user = iam.get_user_from_access_key_id(key.access_key_id)
        is_valid = user and key.status == "Active"
        return Caller(scope, user.arn if user else None, key_fault=None if is_valid else "invalid")
    session_name = (session.arn or "").rpartition("/")[2]
    is_node = session.is_of_role and session_name.startswith("i-")
    caller = Caller(scope, session.arn, session_name if is_node else None, access_key=key.access_key_id)
    if session.owner and not session.is_of_role and iam.users.get(session.owner.name) is not session.owner:
        return caller._replace(key_fault="invalid")
    return caller._replace(key_fault="expired") if time.time() >= session.expires else caller
