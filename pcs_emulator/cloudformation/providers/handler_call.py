"""Work on one of moto's models, or on a placeholder, as the call that AWS's own handler would make for it."""

import re
from collections.abc import Callable
from functools import partial
from typing import Literal

from pcs_emulator.account.service_call import spellings
from pcs_emulator.calls import names
from pcs_emulator.calls.call import Call, T
from pcs_emulator.cloudformation.language import schemas
from pcs_emulator.cloudformation.providers.base import Order
from pcs_emulator.policy import least
from pcs_emulator.policy.evaluation import Need

HandlerName = Literal["create", "update", "delete"]

_VERBS: dict[HandlerName, str] = {
    "create": "Create|Run|Register|Put|Publish|Request|Attach|Associate|Add|POST",
    "update": "Update|Modify|Set|Put|PATCH",
    "delete": "Delete|Deregister|Terminate|Cancel|Detach|Disassociate|Schedule|Remove|DELETE",
}
_TAGGING = re.compile(r".*:(Tag[A-Z].*|(Add|Change|Create|CreateOrUpdate)Tags.*)")
_INCIDENTAL = re.compile(r".*:(GET|PassRole|CreateServiceLinkedRole|Un[Tt]ag.*|(Delete|Remove)Tags.*)")
_LENDS_ITS_HANDLERS = {"AWS::Route53::RecordSetGroup": "AWS::Route53::RecordSet"}


class HandlerCall(Call[T]):
    def __init__(self, order: Order, handler: HandlerName, name: str | None, work: Callable[[Order], T]) -> None:
        only_tags = handler == "update" and order.changed <= {"Tags"}
        actions = main_actions(order.resource.type, handler, only_tags)
        self._action = next(filter(order.client.is_allowed, actions), actions[0])
        prefix, _, operation = self._action.partition(":")
        super().__init__(names.signing_name(prefix), operation, order.client.caller)
        self._identifiers = [identifier for identifier in (name, order.id) if identifier]
        self._work = partial(work, order)
        self.resource = self._identifiers[0][:200] if self._identifiers else None

    def needs(self) -> list[Need]:
        return [Need(self._action)]

    def subjects(self) -> set[str]:
        return {spelling for identifier in self._identifiers for spelling in spellings(identifier)}

    def run(self) -> T:
        return self._work()


def main_actions(type_name: str, handler: HandlerName, only_tags: bool) -> list[str]:
    """Any one of these is enough, and the likeliest comes first.

    The registry lists all that a handler may ever need. Demanding all of it would refuse what AWS allows.
    """
    type_name = _LENDS_ITS_HANDLERS.get(type_name, type_name)
    _, service, kind = type_name.split("::")
    verbs = _VERBS[handler]
    actions = _changing_actions(type_name, handler)
    tagging = [action for action in actions if _TAGGING.fullmatch(action)]
    actions = tagging if only_tags and tagging else [action for action in actions if action not in tagging]
    if not actions:
        return [f"{service.lower()}:{verbs.partition('|')[0]}{kind}"]

    def unlikeliness(action: str) -> tuple[bool, bool, bool]:
        prefix, _, operation = action.partition(":")
        is_own_service = prefix.replace("-", "").startswith(service.lower())
        return not is_own_service, not re.match(verbs, operation), kind not in operation

    named = [action for action in actions if re.fullmatch(f".*:({verbs}){kind}s?", action, re.IGNORECASE)]
    actions = sorted(named, key=unlikeliness) + sorted(actions, key=unlikeliness)
    if named and handler != "update":  # What an update needs depends on what changes, and no schema says how.
        return actions[:1]
    prefix = actions[0].partition(":")[0]
    return [action for action in actions if action.startswith(f"{prefix}:")]


def _changing_actions(type_name: str, handler: HandlerName) -> list[str]:
    actions = []
    for permission in schemas.at(schemas.of(type_name).document, ["handlers", handler, "permissions"]) or ():
        prefix, _, operation = permission.partition(":")
        action = f"{prefix.lower()}:{operation}"
        if least.is_known(action) and not names.only_reads(operation) and not _INCIDENTAL.fullmatch(action):
            actions.append(action)
    return actions
