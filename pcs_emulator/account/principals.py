"""The policies of IAM's users and roles, as moto holds them."""

from contextlib import suppress
from typing import Any

from pcs_emulator.account.moto.space import Space
from pcs_emulator.kernel.scope import Caller
from pcs_emulator.policy.evaluation import Policy, Principal, read


def role_named(iam: Any, name: str) -> Any:
    return next((role for role in iam.roles.values() if role.name == name), None) if iam else None


def readable(name: str, document: Any) -> Policy:
    """What moto let through though it is no policy allows nothing."""
    with suppress(ValueError):
        return read(name, str(document))
    return ()


def _managed(iam: Any, arn: str) -> Policy:
    policy = iam.managed_policies.get(arn)
    documents = (version.document for version in policy.versions if version.is_default) if policy else ()
    return next((readable(policy.name, document) for document in documents), ())


def _own(iam: Any, owner: Any) -> list[Policy]:
    inline = [readable(name, document) for name, document in owner.policies.items()]
    return inline + [_managed(iam, arn) for arn in owner.managed_policies]


def of(iam: Any, owner: Any, session: Any = None) -> Principal:
    """`owner` is a user, a role or a group."""
    groups = [group for group in iam.groups.values() if owner in group.users]
    is_role, boundary = hasattr(owner, "assume_role_policy_document"), getattr(owner, "permissions_boundary_arn", None)
    listed = owner.tags if is_role else iam.tagger.list_tags_for_resource(owner.arn)["Tags"]
    tags = {tag["Key"]: tag["Value"] for tag in (listed.values() if isinstance(listed, dict) else listed)}
    keys = {f"aws:principaltag/{key.lower()}": value for key, value in (tags | getattr(session, "tags", {})).items()}
    keys |= {"aws:principalarn": owner.arn, "aws:principaltype": "AssumedRole" if is_role else "User"}
    keys |= (
        {"aws:userid": f"{owner.id}:{getattr(session, 'session_name', '')}"}
        if is_role
        else {"aws:userid": owner.id, "aws:username": owner.name}
    )
    inline = [readable("session", session.policy)] if session and session.policy else []
    return Principal(
        [policy for each in (owner, *groups) for policy in _own(iam, each)],
        _managed(iam, boundary) if boundary else None,
        inline + [_managed(iam, arn) for arn in getattr(session, "policy_arns", ())],
        {key: [value] for key, value in keys.items()},
    )


def calling(space: Space, caller: Caller) -> Principal | None:
    iam, sts, name = space.existing("iam", caller.scope), space.existing("sts", caller.scope), caller.principal_name
    if ":assumed-role/" not in caller.arn:
        return of(iam, iam.users[name]) if iam and name in iam.users else None
    if role := role_named(iam, name):
        return of(iam, role, sts and caller.access_key and sts.get_assumed_role_from_access_key(caller.access_key))
    return None if caller.instance_id else Principal([])  # A node's profile may have been taken on trust.
