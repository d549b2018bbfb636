"""Stacks."""

from typing import Any

from pydantic import JsonValue

from pcs_emulator.controls.table import Place, Text, control
from pcs_emulator.core.lock import Core
from pcs_emulator.kernel.errors import ControlError, Refusal
from pcs_emulator.kernel.scope import Caller
from pcs_emulator.kernel.settings import Input


class Deployment(Place):
    template: str
    name: str = "stack"
    parameters: dict[str, str] = {}
    tags: dict[str, str] | None = None


class _Answer(Input):
    name: Text
    data: dict[str, JsonValue] | None = None
    physical_id: Text | None = None
    fail: Text | bool | None = None


@control("POST")
def answer_custom_resource(core: Core, given: _Answer) -> None:
    def answer(event: dict[str, Any]) -> dict[str, Any]:
        if given.fail and event["RequestType"] != "Delete":  # Or the rollback would fail too.
            raise RuntimeError("A test asked for this failure." if given.fail is True else given.fail)
        return {"PhysicalResourceId": given.physical_id, "Data": given.data}

    with core as world:
        world.cloudformation.handlers[given.name] = answer


@control("POST")
def deploy(core: Core, given: Deployment) -> Any:
    with core as world:
        stacks = world.cloudformation
        try:
            stack = stacks.start_deployment(
                Caller(given.scope), given.name, given.template, given.parameters, given.tags
            )
        except Refusal as refusal:
            raise ControlError(str(refusal)) from None
        core.settle()
        if world.ended.is_set():
            raise ControlError(f"The emulator was reset while it was deploying {given.name}.")
        return stacks.describe(stack)
