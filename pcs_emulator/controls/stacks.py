"""Stacks."""

from typing import Any

from pydantic import JsonValue

from pcs_emulator.controls.control import AccountId, RegionName, Text, control
from pcs_emulator.controls.results import Stack
from pcs_emulator.core.lock import Core
from pcs_emulator.core.world import World
from pcs_emulator.kernel.errors import ControlError, Refusal
from pcs_emulator.kernel.scope import DEFAULT_ACCOUNT, DEFAULT_REGION, Caller, Scope


@control("POST")
def answer_custom_resource(
    world: World,
    name: Text,
    data: dict[str, JsonValue] | None = None,
    physical_id: Text | None = None,
    fail: Text | bool | None = None,
) -> None:
    def answer(event: dict[str, Any]) -> dict[str, Any]:
        if fail and event["RequestType"] != "Delete":  # Or the rollback would fail too.
            raise RuntimeError("A test asked for this failure." if fail is True else fail)
        return {"PhysicalResourceId": physical_id, "Data": data}

    world.cloudformation.handlers[name] = answer


@control("POST")
def deploy(
    core: Core,
    template: str,
    parameters: dict[str, str] | None = None,
    name: str = "stack",
    tags: dict[str, str] | None = None,
    region: RegionName = DEFAULT_REGION,
    account: AccountId = DEFAULT_ACCOUNT,
) -> Stack:
    caller = Caller(Scope(account, region), origin=core.origin())
    with core as world:
        try:
            stack = world.cloudformation.start_deployment(caller, name, template, parameters or {}, tags)
        except Refusal as refusal:
            raise ControlError(str(refusal)) from None
        core.settle()
        if world.ended.is_set():
            raise ControlError(f"The emulator was reset while it was deploying {name}.")
        return deploy.from_json(world.cloudformation.describe(stack))
