"""What a request needs, and how much we know of it."""

from collections.abc import Mapping
from typing import NamedTuple

from pcs_emulator.kernel.scope import Scope
from pcs_emulator.policy.documents import Policy
from pcs_emulator.policy.patterns import Context

EVERY_KEY = ("*",)
UNKNOWN_OPERATION = ":(unknown)"  # After the service, for a request that fits none of its operations.
# Of these keys we know the value, or that there is none, in a request that we know in full.
KEYS_OF_THE_CALL = ("aws:calledvia*", "aws:requesttag/*", "aws:tagkeys", "aws:viaawsservice")


class ResourcePolicy(NamedTuple):
    """Of a bucket, a secret, a queue, a topic or a key, or a role's trust policy."""

    policy: Policy
    account: str
    is_required: bool = False  # The caller's own policies are not enough, even in that account.
    has_acls: bool = False  # These may let another account in.


class Need(NamedTuple):
    """One permission. What is not known of it counts in the caller's favour."""

    action: str
    resource: str | None = None  # None if it is unknown, and "*" if the request names none.
    context: Context = {}
    known_keys: tuple[str, ...] = ()  # Patterns of the keys that are absent unless `context` has them.
    resource_policy: ResourcePolicy | None = None
    other_spelling: str | None = None  # Of the resource.
    is_named: bool = True  # False if the action is only the operation's name, which IAM's list lacks.

    def on(self, resource: str, policy: ResourcePolicy | None) -> "Need":
        context = {"aws:resourceaccount": [policy.account]} if policy else {}
        return self._replace(resource=resource, context=context, resource_policy=policy)


def on_pcs(action: str, resource: str, scope: Scope, keys: Context) -> Need:
    context = {**keys, "aws:resourceaccount": [scope.account]}
    return Need(action, resource, context, (*KEYS_OF_THE_CALL, "aws:resourcetag/*"))


def condition_keys(prefix: str, tags: Mapping[str, str]) -> dict[str, list[str]]:
    return {f"{prefix}/{key.lower()}": [value] for key, value in tags.items()}
