"""Stacks for `state()`, `deploy` and the page, in the controls' own style."""

from collections.abc import Iterable

from pcs_emulator.cloudformation.api.views import timestamp
from pcs_emulator.cloudformation.records import Event, Members, Stack
from pcs_emulator.kernel.arn import Arn
from pcs_emulator.kernel.errors import explained

EVENTS_IN_STATE = 200
_RESOURCE_FIELDS = ("logical_id", "type", "physical_id", "status", "is_placeholder")


def _headline(stack: Stack) -> Members:
    return {
        "id": stack.id,
        "name": stack.name,
        "status": stack.status,
        "first_failure": stack.first_failure,
        "failed_in": stack.first_failure and stack.failed_in,
        "parent": stack.parent and stack.parent.name,
    }


def _place(stack: Stack) -> Members:
    arn = Arn.parse(stack.id)
    return {"account": arn.account, "region": arn.region}


def _event(event: Event) -> Members:
    shown = {"time": timestamp(event.time), "logical_id": event.logical_id, "type": event.type, "status": event.status}
    return shown | {"reason": event.reason and explained(event.reason, event.hint)}


def in_full(stack: Stack, events: Iterable[Event]) -> Members:
    resources = stack.resources.values()
    return _headline(stack) | {
        "reason": stack.reason,
        "outputs": {name: output.value for name, output in stack.outputs.items()},
        "resources": [{name: getattr(resource, name) for name in _RESOURCE_FIELDS} for resource in resources],
        "events": [_event(event) for event in events],
    }


def listed(stack: Stack) -> Members:
    return _place(stack) | in_full(stack, list(stack.events)[-EVENTS_IN_STATE:])


def briefly(stack: Stack, is_open: bool) -> Members:
    shown = listed(stack) if is_open else _place(stack) | _headline(stack)
    placeholders = sum(resource.is_placeholder for resource in stack.resources.values())
    return shown | {"resource_count": len(stack.resources), "placeholders": placeholders}
