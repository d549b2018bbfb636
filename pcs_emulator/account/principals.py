"""The policies of IAM's users and roles, as moto holds them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from pcs_emulator.account.moto.objects import find_role, kept
from pcs_emulator.account.moto.space import Space
from pcs_emulator.kernel.scope import Caller
from pcs_emulator.policy.evaluation import Policy, Principal, read


@dataclass
class Extras:
    """What moto forgets: a user's boundary, and a session's managed policies and tags."""

    boundary_arn: str | None = None
    policy_arns: Sequence[str] = ()
    tags: dict[str, str] = field(default_factory=dict)


def readable(name: str, document: Any) -> Policy:
    """What moto let through though it is no policy allows nothing."""
    with suppress(ValueError):
        return read(name, str(document))
    return ()


def _managed(iam: Any, arn: str) -> Policy:
    if not (policy := iam.managed_policies.get(arn)):
        return ()
    return next((readable(policy.name, version.document) for version in policy.versions if version.is_default), ())


def _own(iam: Any, owner: Any) -> list[Policy]:
    inline = [readable(name, document) for name, document in owner.policies.items()]
    return inline + [_managed(iam, arn) for arn in owner.managed_policies]


def of(iam: Any, owner: Any, session: Any = None) -> Principal:
    """`owner` is a user, a role or a group."""
    if hasattr(owner, "assume_role_policy_document"):
        boundary_arn = owner.permissions_boundary_arn
        tags = {tag["Key"]: tag["Value"] for tag in owner.tags}
        keys = {"principaltype": "AssumedRole", "userid": f"{owner.id}:{session.session_name if session else ''}"}
    else:
        boundary_arn = kept(owner, Extras).boundary_arn
        tags = iam.tagger.get_tag_dict_for_resource(owner.arn)
        keys = {"principaltype": "User", "userid": owner.id, "username": owner.name}
    session_policies = []
    if session:
        tags |= kept(session, Extras).tags
        session_policies = [readable("session", session.policy)] if session.policy else []
        session_policies += [_managed(iam, arn) for arn in kept(session, Extras).policy_arns]
    keys["principalarn"] = owner.arn
    keys |= {f"principaltag/{key.lower()}": value for key, value in tags.items()}
    groups = [group for group in iam.groups.values() if owner in group.users]
    policies = [policy for holder in (owner, *groups) for policy in _own(iam, holder)]
    boundary = _managed(iam, boundary_arn) if boundary_arn else None
    return Principal(policies, boundary, session_policies, {f"aws:{key}": [value] for key, value in keys.items()})


def calling(space: Space, caller: Caller) -> Principal | None:
    iam = space.existing("iam", caller.scope)
    name = caller.principal_name
    if ":assumed-role/" not in caller.arn:
        return of(iam, iam.users[name]) if iam and name in iam.users else None
    if role := find_role(iam, name):
        sts = space.existing("sts", caller.scope)
        return of(iam, role, sts and sts.get_assumed_role_from_access_key(caller.access_key))
    return None if caller.instance_id else Principal([])  # A node's profile may have been taken on trust.
