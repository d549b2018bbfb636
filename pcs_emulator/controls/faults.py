"""Errors on a call, and failures later."""

import re
from dataclasses import asdict
from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import Field

from pcs_emulator.api.errors import ERRORS
from pcs_emulator.calls.faults import ANY_OPERATION, Failure, InjectedError
from pcs_emulator.calls.names import signing_name
from pcs_emulator.controls.naming import check_choice, one_named
from pcs_emulator.controls.table import AccountId, Text, control
from pcs_emulator.core.lock import Core
from pcs_emulator.core.world import World
from pcs_emulator.kernel.errors import ControlError
from pcs_emulator.kernel.scope import DEFAULT_REGION
from pcs_emulator.kernel.settings import Input
from pcs_emulator.pcs.operations.table import OPERATIONS
from pcs_emulator.slurm.errors import Code
from pcs_emulator.slurm.operations import SLURM_OPERATIONS

MAX_DELAY_SECONDS = 120
MAX_WAITING_FAULTS = 1000
FALLIBLE_OPERATIONS = sorted(name for name, operation in OPERATIONS.items() if operation.can_fail_later)


class _Fault(Input):
    times: Annotated[int, Field(ge=1)] = 1
    resource: Text | None = None
    account: AccountId | None = None
    message: Text | None = None


class _InjectError(_Fault):
    operation: Text | None = None
    error: Text
    after_commit: bool = False
    delay: Annotated[float, Field(ge=0, le=MAX_DELAY_SECONDS)] = 0


class _FailNext(_Fault):
    operation: Text
    code: Text | None = None


class _Clear(Input):
    index: Annotated[int, Field(ge=0)] | None = None  # Of one alone, among those that `state` lists.

    @property
    def chosen(self) -> slice:
        return slice(None) if self.index is None else slice(self.index, self.index + 1)


@control("POST", "errors")
def inject_error(core: Core, given: _InjectError) -> None:
    operation = (given.operation or ANY_OPERATION).removeprefix("pcs:")
    if operation.startswith("slurm:"):
        _check_for_slurm(operation.removeprefix("slurm:"), given.error)
    elif ":" in operation:
        service, _, action = operation.partition(":")
        operation = _other_operation(service, action, given.error)
    else:
        check_choice("operation", operation, [*OPERATIONS, ANY_OPERATION])
        check_choice("error", given.error, ERRORS)
    message = given.message or f"{given.error} was injected by a test."
    with core as world:
        _check_fault(world, given, operation)
        world.chain.errors.append(InjectedError(**{**vars(given), "operation": operation, "message": message}))


def _check_for_slurm(operation: str, number: str) -> None:
    check_choice("operation", operation, [*SLURM_OPERATIONS, ANY_OPERATION])
    check_choice("error", number, [str(code.number) for code in Code if code.number])


def _other_operation(service: str, action: str, code: str) -> str:
    from pcs_emulator.account.botocore import clients

    names = {signing_name(name): name for name in clients.service_names()} | {
        name: name for name in clients.service_names()
    }
    if service not in names:
        raise ControlError(f"operation: boto3 knows no service {service:.100}.")
    model = clients.model(names[service], DEFAULT_REGION)
    if action not in (ANY_OPERATION, *model.operation_names):
        hint = "".join(f" Did you mean {close}?" for close in get_close_matches(action[:100], model.operation_names, 1))
        raise ControlError(f"operation: {service} has no {action:.100}.{hint}")
    if not re.fullmatch(r"[\w.-]+", code):
        raise ControlError(f"error: {code:.100} is not an error code.")
    return f"{model.signing_name}:{action}"


@control("POST", "failures")
def fail_next(core: Core, given: _FailNext) -> None:
    check_choice("operation", given.operation, FALLIBLE_OPERATIONS)
    code, message = given.code or "InternalFailure", given.message or f"{given.operation} failed, as a test asked."
    with core as world:
        _check_fault(world, given, given.operation)
        world.state.failures.append(Failure(**{**vars(given), "code": code, "message": message}))


@control("DELETE", "errors")
def clear_errors(core: Core, given: _Clear) -> None:
    with core as world:
        del world.chain.errors[given.chosen]


@control("DELETE", "failures")
def clear_failures(core: Core, given: _Clear) -> None:
    with core as world:
        del world.state.failures[given.chosen]


def waiting_faults(world: World) -> dict[str, list[dict[str, Any]]]:
    return {"errors": list(map(asdict, world.chain.errors)), "failures": list(map(asdict, world.state.failures))}


def _check_fault(world: World, fault: _Fault, operation: str) -> None:
    if len(world.chain.errors) + len(world.state.failures) >= MAX_WAITING_FAULTS:
        raise ControlError(f"{MAX_WAITING_FAULTS} errors and failures are waiting already. Use `times` for repeats.")
    if fault.resource and ":" not in operation:
        candidates = [r for r in world.state.resources() if fault.account in (None, r.cluster.region.scope.account)]
        # A name may be that of a resource which the code under test has yet to make.
        if fault.resource.startswith(("pcs_", "arn:")) or any(r.name == fault.resource for r in candidates):
            one_named(candidates, "resource", fault.resource)
