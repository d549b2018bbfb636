"""A service that refuses a placeholder's value says nothing about the template. Any other refusal does."""

import re
from collections.abc import Awaitable, Callable, Iterator
from typing import Any

from pcs_emulator.account.exchange import MOTO_CRASHED
from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.language.made_up import is_made_up
from pcs_emulator.cloudformation.providers import placeholder
from pcs_emulator.cloudformation.providers.base import Order, Provider

_ABOUT_A_VALUE = ("GeneralServiceException", "InvalidRequest", "NotFound")
_PCS_ON_ABSENCE = re.compile("couldn't find|either the resource does not exist")
_NAMING_PROPERTY = re.compile(r"(\w+?)(?:Arn|ARN|Id|Name)s?|(Bucket|Queue|Topic)s?")


async def forgiving(provider: Provider, step: Callable[[Order], Awaitable[None]], order: Order) -> None:
    """After such a refusal, what is not there yet becomes a placeholder too, and what is there stays as it is."""
    try:
        await step(order)
    except ResourceError as error:
        if provider.trusts_ids and error.code == "NotFound" and not order.client.settings.strict:
            reason = f"it needs something that the account lacks. {error.message}"
        elif _is_for_made_up_value(order, error) and not order.resource.nested:
            reason = f"it needs another resource that is only a placeholder. {error.message}"
        else:
            raise
        if order.id:
            order.note_unchecked("property", f"It was not wholly applied: {reason}")
        else:
            placeholder.create(order, reason)
            order.resource.could_be_real = True


def _is_for_made_up_value(order: Order, error: ResourceError) -> bool:
    holders = set(_holders(order.properties, ""))
    is_absence = error.code == "NotFound" or bool(_PCS_ON_ABSENCE.search(error.message))
    if not holders or not (is_absence or error.code in _ABOUT_A_VALUE):
        return False
    if is_made_up(error.message) or _names_a_member(error.message, holders):
        return True
    # Some errors say only what kind of thing they miss, and moto meets some unknown ids with a crash.
    nouns = [(found[1] or found[2]).lower() for found in map(_NAMING_PROPERTY.fullmatch, holders) if found]
    if error.message.startswith(MOTO_CRASHED):
        return bool(nouns)
    return is_absence and any(noun in error.message.lower().replace(" ", "") for noun in nouns)


def _names_a_member(message: str, holders: set[str]) -> bool:
    """PCS gives the path of a value that breaks its model, and not the value."""
    paths = [path.lower().split(".") for path in re.findall(r"Value at '([\w.]+)'", message)]
    names = {holder.lower() for holder in holders}
    return bool(paths) and all(names.intersection(path) for path in paths)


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
