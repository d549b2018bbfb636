"""Work on a resource that sends no request, as the call that AWS's own handler would make for it."""

import functools
import re
from collections.abc import Callable
from functools import partial
from typing import Literal

from pcs_emulator.account.service_call import spellings
from pcs_emulator.calls import names
from pcs_emulator.calls.call import Call
from pcs_emulator.cloudformation.account_client import AccountClient
from pcs_emulator.cloudformation.language import schemas
from pcs_emulator.cloudformation.providers.base import Order
from pcs_emulator.policy.actions import is_known
from pcs_emulator.policy.needs import Need

HandlerName = Literal["create", "update", "delete"]

_VERBS: dict[HandlerName, str] = {
    "create": "Create|Run|Register|Put|Publish|Request|Attach|Associate|Add|POST",
    "update": "Update|Modify|Set|Put|PATCH",
    "delete": "Delete|Deregister|Terminate|Cancel|Detach|Disassociate|Schedule|Remove|DELETE",
}
_TAGGING = re.compile(r".*:(Tag[A-Z].*|(Add|Change|Create|CreateOrUpdate)Tags.*)")
_UNTAGGING = re.compile(r".*:(Un[Tt]ag.*|(Delete|Remove)Tags.*)")
_INCIDENTAL = re.compile(r".*:(PassRole|CreateServiceLinkedRole|BatchGet.*|View.*)")
_NAMES_A_ROLE = re.compile(r".*(Role|RoleArn|RoleARN|InstanceProfile)")


class HandlerCall(Call[None]):
    def __init__(self, order: Order, actions: list[str], name: str | None, work: Callable[[Order], None]) -> None:
        self._passed = _passed_roles(order)
        prefix, _, operation = actions[0].partition(":")
        super().__init__(names.signing_name(prefix), operation, order.client.caller)
        kind = order.resource.type.rpartition(":")[2]
        given = (name, order.properties.get("Name"), order.properties.get(f"{kind}Name"), order.id)
        self._identifiers = [identifier for identifier in given if identifier and isinstance(identifier, str)]
        self._actions = actions
        self._work = partial(work, order)
        self.resource = self._identifiers[0][:200] if self._identifiers else None

    def needs(self) -> list[Need]:
        return [*map(Need, self._actions), *(Need("iam:PassRole", arn) for arn in self._passed)]

    def subjects(self) -> set[str]:
        return {spelling for identifier in self._identifiers for spelling in spellings(identifier)}

    def run(self) -> None:
        self._work()


def handle(
    order: Order, handler: HandlerName, name: str | None = None, work: Callable[[Order], None] = lambda order: None
) -> None:
    """Through the chain, unless no service has an action for it, as for the CDK's metadata."""
    if actions := _demanded(order, handler):
        order.client.serve(HandlerCall(order, actions, name, work))
    else:
        work(order)


def _passed_roles(order: Order) -> list[str | None]:
    """Those that a creation or an update gives. None stands for one whose ARN it does not name."""
    if order.resource.status.startswith("DELETE") or "iam:PassRole" not in _listed(order.resource.type, "create"):
        return []
    values = [order.properties.get(name) for name in sorted(order.changed) if _NAMES_A_ROLE.fullmatch(name)]
    return [value if ":role/" in value else None for value in values if value and isinstance(value, str)]


def _demanded(order: Order, handler: HandlerName) -> list[str]:
    """The registry lists all that a handler may ever need. Demanding all of it would refuse what AWS allows."""
    type_name = order.resource.type
    listed = _changing_actions(type_name, handler)
    others = [action for action in listed if not (_TAGGING.fullmatch(action) or _UNTAGGING.fullmatch(action))]
    choices = _likeliest(type_name, handler, others)
    if handler == "update" and order.changed <= {"Tags"}:
        only_removes = order.tags(order.desired).items() < order.tags(order.before).items()
        choices = list(filter((_UNTAGGING if only_removes else _TAGGING).fullmatch, listed)) or choices
    elif handler == "update" and (named := [action for action in choices if action.endswith(tuple(order.changed))]):
        return named
    allowed = filter(order.client.is_allowed, choices)  # No schema says which, so any of them will do.
    return [next(allowed, choices[0])] if choices else []


def _likeliest(type_name: str, handler: HandlerName, actions: list[str]) -> list[str]:
    _, service, kind = type_name.split("::")
    verbs = _VERBS[handler].split("|")

    def unlikeliness(action: str) -> tuple[bool, bool, int]:
        prefix, _, operation = action.partition(":")
        is_own_service = prefix.replace("-", "").startswith(service.lower())
        verb = next((place for place, verb in enumerate(verbs) if operation.startswith(verb)), len(verbs))
        if handler == "update":
            return not is_own_service, verb == len(verbs), 0
        is_named_for_it = bool(re.fullmatch(f"({_VERBS[handler]}){kind}s?", operation, re.IGNORECASE))
        return not is_named_for_it, not is_own_service, verb

    if not actions:
        return list(filter(is_known, [f"{service.lower()}:{verbs[0]}{kind}"]))
    best = min(map(unlikeliness, actions))
    return sorted((action for action in actions if unlikeliness(action) == best), key=lambda action: kind not in action)


def _changing_actions(type_name: str, handler: HandlerName) -> list[str]:
    listed = _listed(type_name, handler)
    return [action for action in listed if not (_only_reads(action) or _INCIDENTAL.fullmatch(action))]


def rely_on_reads(client: AccountClient, type_name: str, *handlers: str) -> None:
    """Our providers read otherwise than AWS's handlers, so the least policy has what those may read."""
    listed = [action for handler in handlers for action in _listed(type_name, handler)]
    client.rely_on(sorted(set(filter(_only_reads, listed))), type_name)


def _only_reads(action: str) -> bool:
    return action.endswith(":GET") or names.only_reads(action.partition(":")[2])


@functools.lru_cache(maxsize=1024)
def _listed(type_name: str, handler: str) -> tuple[str, ...]:
    permissions = schemas.at(schemas.of(type_name).document, ["handlers", handler, "permissions"]) or ()
    parts = (permission.partition(":") for permission in permissions)
    return tuple(filter(is_known, (f"{prefix.lower()}:{operation}" for prefix, _, operation in parts)))
