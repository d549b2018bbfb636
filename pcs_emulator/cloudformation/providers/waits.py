"""Wait conditions, their handles, and creation policies. No user data runs, so they wait only if a setting asks."""

import json
import math
import re
from typing import Any

from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.language.decode import text
from pcs_emulator.cloudformation.language.schemas import at
from pcs_emulator.cloudformation.providers.base import Order, Provider
from pcs_emulator.cloudformation.signals import Received, Signals

MAX_SECONDS = 43_200
_DURATION = re.compile(r"PT(?:([0-9]{1,6})H)?(?:([0-9]{1,6})M)?(?:([0-9]{1,6})S)?")


class Handle(Provider):
    type = "AWS::CloudFormation::WaitConditionHandle"

    async def create(self, order: Order) -> None:
        def receive(members: dict[str, Any]) -> None:
            texts = (text(members.get(name, "")) for name in ("Reason", "Data"))
            signals.add(text(members.get("UniqueId")), Received(members["Status"] == "SUCCESS", *texts))

        client, signals, region = order.client, Signals(), order.client.scope.region
        origin = f"https://cloudformation-waitcondition-{region}.s3.{region}.amazonaws.com"
        order.id = order.attributes["Id"] = client.callbacks.open(
            origin, order.stack_id or "", order.resource.logical_id, client.timeline.now, receive
        )
        client.callbacks.handles[order.id] = signals

    async def update(self, order: Order) -> None:
        """It has no properties."""

    async def delete(self, order: Order) -> None:
        order.client.callbacks.close(order.id)


class WaitCondition(Provider):
    type = "AWS::CloudFormation::WaitCondition"

    async def create(self, order: Order) -> None:
        handle, count = order.properties.get("Handle"), order.properties.get("Count", 1)
        order.id = f"{order.stack_id}/{order.resource.logical_id}"
        order.attributes.update(Id=order.id, Data="{}")
        if order.desired.creation_policy or not order.client.settings.wait_for_signals:
            return
        if not (signals := order.client.callbacks.handles.get(handle or "")):
            raise ResourceError("The Handle of a WaitCondition must be the Ref of a WaitConditionHandle.")
        seconds = _number(order.properties.get("Timeout"), "Timeout")
        if await _wait(order, signals, count, 0, seconds, None) is None:
            raise ResourceError(
                f"WaitCondition timed out. Received {signals.successes} conditions when expecting {count}"
            )
        for unique_id, signal in signals.received.items():
            if not signal.is_success:
                raise ResourceError(
                    f"WaitCondition received failed message: '{signal.reason}' for uniqueId: {unique_id}"
                )
        order.attributes["Data"] = json.dumps(
            {key: s.data for key, s in signals.received.items()}, separators=(",", ":")
        )

    async def update(self, order: Order) -> None:
        if order.desired.properties != order.resource.desired.properties:
            raise ResourceError(f"Update to resource type {self.type} is not supported.")

    async def delete(self, order: Order) -> None:
        """There is nothing to delete."""


async def for_creation_policy(order: Order) -> None:
    wanted = at(order.desired.creation_policy, ["ResourceSignal"])
    if not (isinstance(wanted, dict) and order.client.settings.wait_for_signals):
        return
    if not (duration := _DURATION.fullmatch(timeout := text(wanted.get("Timeout", "PT5M")))):
        raise ResourceError(f"The Timeout of a CreationPolicy is a duration such as PT15M, not {timeout:.100}.")
    seconds = _number(
        sum(int(part or 0) * unit for part, unit in zip(duration.groups(), (3600, 60, 1), strict=True)), "Timeout"
    )
    count, signals = _number(wanted.get("Count", 1), "Count"), Signals()
    percent = at(order.desired.creation_policy, ["AutoScalingCreationPolicy", "MinSuccessfulInstancesPercent"])
    needed = math.ceil(count * _number(100 if percent is None else percent, "MinSuccessfulInstancesPercent") / 100)

    def report(unique_id: str, signal: Received) -> None:
        if signal.is_success:
            order.report(f"Received SUCCESS signal with UniqueId {unique_id}")

    if await _wait(order, signals, count, count - needed, seconds, report) is False:
        raise ResourceError(f"Received FAILURE signal with UniqueId {next(reversed(signals.received))}")
    if signals.successes < needed:
        raise ResourceError(
            f"Failed to receive {count - signals.successes} resource signal(s) within the specified duration"
        )
    if order.resource.type == WaitCondition.type:
        order.attributes["Data"] = json.dumps(dict.fromkeys(signals.received, ""), separators=(",", ":"))


async def _wait(order: Order, signals: Signals, count: int, tolerated: int, seconds: int, report: Any) -> Any:
    order.resource.signals = signals
    try:
        return await order.client.tasks.wait(signals.enough(count, tolerated, report), seconds)
    finally:
        order.resource.signals = None


def _number(value: Any, name: str) -> int:
    if not re.fullmatch("[0-9]{1,5}", text(value)) or int(value) > MAX_SECONDS:
        raise ResourceError(f"{name} must be a whole number of at most {MAX_SECONDS}, not {text(value):.100}.")
    return int(value)
