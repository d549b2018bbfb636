"""Finding what a control names, with the choices in the error."""

from collections.abc import Iterable
from typing import Any, TypeVar

from pcs_emulator.api.errors import ConflictException
from pcs_emulator.calls.names import signing_name
from pcs_emulator.kernel.errors import ControlError, unknown_choice
from pcs_emulator.kernel.scope import DEFAULT_REGION
from pcs_emulator.pcs import lifecycle
from pcs_emulator.pcs.store.records import AnyResource
from pcs_emulator.pcs.store.state import State

R = TypeVar("R", bound=AnyResource)


def check_choice(what: str, given: str, choices: Iterable[str]) -> None:
    if given not in choices:
        raise unknown_choice(what, given, choices)


def service_model(argument: str, given: str) -> Any:
    """By boto3's name for the service, or by the one that its requests are signed for."""
    from pcs_emulator.account.botocore import clients

    names = {signing_name(name): name for name in clients.service_names()}
    names.update({name: name for name in clients.service_names()})  # boto3's own names win.
    if given not in names:
        raise ControlError(f"{argument}: boto3 knows no service {given:.100}.")
    return clients.model(names[given], DEFAULT_REGION)


def check_status(resource: AnyResource, allowed: tuple[str, ...]) -> None:
    try:
        lifecycle.check_status(resource, allowed)
    except ConflictException as error:
        raise ControlError(error.message) from None


def find(state: State, kind: type[R], name: str) -> R:
    return one_named([resource for resource in state.resources() if isinstance(resource, kind)], kind.noun, name)


def one_named(candidates: list[R], noun: str, name: str) -> R:
    found = [resource for resource in candidates if name in lifecycle.identifiers(resource)]
    if not found:
        raise unknown_choice(noun, name, [f"{resource.name} ({resource.id})" for resource in candidates[:50]])
    if len(found) > 1:
        raise ambiguous(name, [resource.view.arn for resource in found])
    return found[0]


def ambiguous(name: str, choices: list[str]) -> ControlError:
    return ControlError(f"The name {name} is ambiguous. Choose from: {', '.join(choices[:50])}.")
