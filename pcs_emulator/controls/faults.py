"""Errors on a call, and failures later."""

import re
from difflib import get_close_matches
from typing import Annotated

from pydantic import Field

from pcs_emulator.api.errors import ERRORS
from pcs_emulator.calls.faults import ANY_OPERATION, Failure, Fault, InjectedError
from pcs_emulator.controls.control import AccountId, Text, Times, control
from pcs_emulator.controls.naming import check_choice, one_named, service_model
from pcs_emulator.core.world import World
from pcs_emulator.kernel.errors import ControlError
from pcs_emulator.pcs.operations.table import OPERATIONS
from pcs_emulator.slurm.cli.names import SLURM_PROGRAMS
from pcs_emulator.slurm.model.errors import Code
from pcs_emulator.slurm.rest.operations import SLURM_OPERATIONS

MAX_DELAY_SECONDS = 120
MAX_WAITING_FAULTS = 1000
FALLIBLE_OPERATIONS = [
    *sorted(name for name, operation in OPERATIONS.items() if operation.can_fail_later),
    "fsx:CreateDataRepositoryAssociation",
    "fsx:CreateDataRepositoryTask",
    "fsx:CreateFileSystem",
    "fsx:DeleteDataRepositoryAssociation",
    "fsx:DeleteFileSystem",
]


@control("POST", "errors")
def inject_error(
    world: World,
    error: Text,
    operation: Text = ANY_OPERATION,
    times: Times = 1,
    after_commit: bool = False,
    resource: Text | None = None,
    account: AccountId | None = None,
    message: Text | None = None,
    delay: Annotated[float, Field(ge=0, le=MAX_DELAY_SECONDS)] = 0,
) -> None:
    operation = operation.removeprefix("pcs:")
    if operation.startswith("slurm:"):
        check_choice("operation", operation.removeprefix("slurm:"), [*SLURM_OPERATIONS, *SLURM_PROGRAMS, ANY_OPERATION])
        check_choice("error", error, [str(code.number) for code in Code if code.number])
    elif ":" in operation:
        service, _, action = operation.partition(":")
        operation = _other_operation(service, action, error)
    else:
        check_choice("operation", operation, [*OPERATIONS, ANY_OPERATION])
        check_choice("error", error, ERRORS)
    if not (message or operation.startswith("slurm:")):  # Slurm's own wording is known.
        message = f"{error} was injected by a test."
    fault = Fault(operation=operation, message=message or "", times=times, resource=resource, account=account)
    _check_fault(world, fault)
    world.chain.errors.append(InjectedError(**vars(fault), error=error, after_commit=after_commit, delay=delay))


def _other_operation(service: str, action: str, code: str) -> str:
    model = service_model("operation", service)
    if action not in (ANY_OPERATION, *model.operation_names):
        hint = "".join(f" Did you mean {close}?" for close in get_close_matches(action[:100], model.operation_names, 1))
        raise ControlError(f"operation: {service} has no {action:.100}.{hint}")
    if not re.fullmatch(r"[\w.-]+", code):
        raise ControlError(f"error: {code:.100} is not an error code.")
    return f"{model.signing_name}:{action}"


@control("POST", "failures")
def fail_next(
    world: World,
    operation: Text,
    code: Text | None = None,
    message: Text | None = None,
    times: Times = 1,
    resource: Text | None = None,
    account: AccountId | None = None,
) -> None:
    operation = operation.removeprefix("pcs:")
    check_choice("operation", operation, FALLIBLE_OPERATIONS)
    message = message or f"{operation} failed, as a test asked."
    fault = Fault(operation=operation, message=message, times=times, resource=resource, account=account)
    _check_fault(world, fault)
    if code and operation.startswith("fsx:"):
        world.unchecked.add("field", f"code of the failure of {operation}", "FSx reports only a message.")
    world.state.failures.append(Failure(**vars(fault), code=code or "InternalFailure"))


@control("DELETE", "errors")
def clear_errors(world: World) -> None:
    world.chain.errors.clear()


@control("DELETE", "failures")
def clear_failures(world: World) -> None:
    world.state.failures.clear()


def _check_fault(world: World, fault: Fault) -> None:
    if len(world.chain.errors) + len(world.state.failures) >= MAX_WAITING_FAULTS:
        raise ControlError(f"{MAX_WAITING_FAULTS} errors and failures are waiting already. Use `times` for repeats.")
    if fault.resource and ":" not in fault.operation:
        resources = world.state.resources()
        candidates = [found for found in resources if fault.account in (None, found.cluster.region.scope.account)]
        # A name may be that of a resource which the code under test has yet to make.
        if fault.resource.startswith(("pcs_", "arn:")) or any(found.name == fault.resource for found in candidates):
            one_named(candidates, "resource", fault.resource)
