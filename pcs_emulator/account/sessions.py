"""Temporary keys, with what moto forgets of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from pcs_emulator.account.moto.objects import every_backend, kept, timestamp
from pcs_emulator.account.moto.space import Space
from pcs_emulator.kernel.scope import Caller


@dataclass
class Session:
    arn: str | None = None  # Who calls with it. None for an administrator's session token.
    expires: float = 0  # By the wall clock, which is the one that a client renews its keys by.
    is_of_role: bool = False
    owner: Any = None  # moto's user or role.
    is_administrator: bool = False  # Only its own policies limit it.
    policy: str | None = None
    policy_arns: Sequence[str] = ()
    tags: dict[str, str] = field(default_factory=dict)
    has_mfa: bool = False


def of_key(space: Space, key: Any) -> Session | None:
    """None for a user's own key."""
    if key.user_name:
        return None
    session = kept(key, Session)
    if not session.expires:  # It is a role's, and nobody has asked since moto made it.
        assumed = (role for sts in every_backend(space, "sts") for role in reversed(sts.assumed_roles))
        role = next((role for role in assumed if role.access_key is key), None)
        if not role:
            return None
        session.arn = role.arn
        session.expires = timestamp(role.expiration)
        session.is_of_role = True
        session.policy = role.policy
    return session


def of_caller(space: Space, caller: Caller) -> Session | None:
    iam = space.existing("iam", caller.scope) if caller.access_key else None
    key = iam and iam.access_keys.get(caller.access_key)
    return of_key(space, key) if key else None
