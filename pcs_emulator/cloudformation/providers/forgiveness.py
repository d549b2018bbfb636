"""A service that refuses a placeholder's value says nothing about the template."""

import re
from collections.abc import Awaitable, Callable, Iterator
from typing import Any

from pcs_emulator.account.exchange import MOTO_CRASHED
from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.language.made_up import is_made_up
from pcs_emulator.cloudformation.providers import placeholder
from pcs_emulator.cloudformation.providers.base import Order

_ABOUT_A_VALUE = ("GeneralServiceException", "InvalidRequest", "NotFound")
_PCS_HIDES_ABSENCE = "either the resource does not exist"
_PLAIN_ENDING = re.compile(r"(Arn|ARN|Id|Key|Name|Value)?s?$")


async def forgiving(step: Callable[[Order], Awaitable[None]], order: Order) -> None:
    """After such a refusal, what is not there yet becomes a placeholder too, and what is there stays as it is."""
    try:
        await step(order)
    except ResourceError as error:
        if order.resource.nested or not _is_for_made_up_value(order, error):
            raise
        reason = f"it needs another resource that is only a placeholder. {error.message}"
        if order.id:
            order.note_unchecked("property", f"It was not wholly applied: {reason}")
        else:
            placeholder.create(order, reason)


def _is_for_made_up_value(order: Order, error: ResourceError) -> bool:
    """The error names the value or the property that has it, or moto could not cope. Any other fault still counts."""
    holders = list(_holders(order.properties, ""))
    if not holders or not (error.code in _ABOUT_A_VALUE or _PCS_HIDES_ABSENCE in error.message):
        return False
    if is_made_up(str(error)) or error.message.startswith(MOTO_CRASHED):
        return True
    words = error.message.lower().replace(" ", "")
    nouns = filter(None, (_PLAIN_ENDING.sub("", holder).lower() for holder in holders))
    return error.code in _ABOUT_A_VALUE and any(noun in words for noun in nouns)


def _holders(value: Any, name: str) -> Iterator[str]:
    """The names of the properties, at any depth, that have a made-up value."""
    if isinstance(value, dict):
        for key, part in value.items():
            yield from _holders(part, key)
    elif isinstance(value, list):
        for part in value:
            yield from _holders(part, name)
    elif is_made_up(value):
        yield name
