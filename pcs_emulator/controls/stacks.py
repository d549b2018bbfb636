"""Stacks."""

from typing import Any

from pcs_emulator.controls.table import Place, control
from pcs_emulator.core.lock import Core
from pcs_emulator.kernel.scope import Caller
from pcs_emulator.settings import ControlError
from pcs_emulator.wire import Refusal


class Deployment(Place):
    template: str
    name: str = "stack"
    parameters: dict[str, str] = {}
    tags: dict[str, str] | None = None


@control("POST")
def deploy(core: Core, given: Deployment) -> Any:
    with core as world:
        stacks = world.cloudformation
        try:
            stack = stacks.start_deployment(
                Caller(given.scope), given.name, given.template, given.parameters, given.tags
            )
        except Refusal as refusal:
            raise ControlError(refusal.message) from None
        core.settle()
        if world.ended.is_set():
            raise ControlError(f"The emulator was reset while it was deploying {given.name}.")
        return stacks.describe(stack)
