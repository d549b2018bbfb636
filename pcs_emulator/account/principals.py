"""The policies of IAM's users and roles, as moto holds them."""

import json
from dataclasses import dataclass
from typing import Any

from pcs_emulator.account import sessions
from pcs_emulator.account.moto.objects import find_role, kept
from pcs_emulator.account.moto.space import Space
from pcs_emulator.account.sessions import Session
from pcs_emulator.kernel.scope import Caller, Identity
from pcs_emulator.policy.documents import Policy, read, readable
from pcs_emulator.policy.evaluation import Principal
from pcs_emulator.policy.matching import Question
from pcs_emulator.policy.needs import Need, condition_keys

ADMINISTRATOR = Principal([read("administrator", '{"Statement": {"Effect": "Allow", "Action": "*"}}')])
_KEYS_OF_PRINCIPALS = ("aws:multifactorauthpresent", "aws:principaltag/*", "aws:username")


@dataclass
class Boundary:
    """A user's. moto has them for roles alone."""

    arn: str | None = None


def _managed(iam: Any, arn: str) -> Policy:
    if not (policy := iam.managed_policies.get(arn)):
        return ()
    return next((readable(policy.name, version.document) for version in policy.versions if version.is_default), ())


def _own(iam: Any, owner: Any) -> list[Policy]:
    inline = [readable(name, document) for name, document in owner.policies.items()]
    return inline + [_managed(iam, arn) for arn in owner.managed_policies]


def of(iam: Any, owner: Any, session_name: str = "") -> Principal:
    """`owner` is a user, a role or a group."""
    arn = owner.arn
    if hasattr(owner, "assume_role_policy_document"):
        boundary_arn = owner.permissions_boundary_arn
        tags = {tag["Key"]: tag["Value"] for tag in owner.tags}
        keys = {"principaltype": "AssumedRole", "userid": f"{owner.id}:{session_name}"}
    else:
        boundary_arn = kept(owner, Boundary).arn
        tags = iam.tagger.get_tag_dict_for_resource(arn)
        keys = {"principaltype": "User", "userid": owner.id, "username": owner.name}
    context = {f"aws:{key}": [value] for key, value in keys.items()}
    context["aws:principalarn"] = [arn]
    context |= condition_keys("aws:principaltag", tags)
    groups = [group for group in iam.groups.values() if owner in group.users]
    policies = [policy for holder in (owner, *groups) for policy in _own(iam, holder)]
    boundary = _managed(iam, boundary_arn) if boundary_arn else None
    return Principal(policies, boundary, (), context, _KEYS_OF_PRINCIPALS)


def calling(space: Space, caller: Caller) -> Principal | None:
    iam = space.existing("iam", caller.scope)
    identity = Identity.of(caller.arn)
    session = sessions.of_caller(space, caller)
    if session and session.is_administrator:
        return _within(iam, ADMINISTRATOR, session)
    if identity.kind == "role":
        owner = find_role(iam, identity.name)
    else:
        owner = session.owner if session else iam and iam.users.get(identity.name)
    if not owner and identity.kind == "role" and not session:
        return None
    is_namesake = session and session.owner and session.owner is not owner
    if not owner or is_namesake:
        return Principal([])
    principal = of(iam, owner, caller.arn.rpartition("/")[2])
    return _within(iam, principal, session) if session else principal


def _within(iam: Any, principal: Principal, session: Session) -> Principal:
    policies = [readable("session", session.policy)] if session.policy else []
    policies += [_managed(iam, arn) for arn in session.policy_arns]
    context = {**principal.context, **condition_keys("aws:principaltag", session.tags)}
    context["aws:multifactorauthpresent"] = [json.dumps(session.has_mfa)]
    if session.arn and Identity.of(session.arn).kind == "federated-user":
        policies = policies or [()]  # Without a policy of its own it may do nothing.
        context.update({"aws:principalarn": [session.arn], "aws:principaltype": ["FederatedUser"]})
        context.pop("aws:username", None)
    return principal._replace(session=policies, context=context)


def trust_policy(role: Any) -> Policy:
    return readable(f"trust of {role.name}", role.assume_role_policy_document)


def shuts_out(role: Any, service: str) -> bool:
    """A trust policy that cannot be read says nothing. Its conditions count in the service's favour."""
    statements = trust_policy(role)
    matches = Question(Need("sts:AssumeRole"), {}, ()).matches([statements])
    trusted = [name for statement, _ in matches if not statement.denies for name in statement.principals("Service")]
    return bool(statements) and not any(name == "*" or name.startswith(f"{service}.") for name in trusted)
