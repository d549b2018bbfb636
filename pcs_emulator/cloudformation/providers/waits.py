"""Wait conditions, their handles, and creation policies. A signal that something could send is assumed."""

import json
import math
import re
from collections.abc import Callable
from typing import Any

from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.language.decode import text
from pcs_emulator.cloudformation.language.schemas import at
from pcs_emulator.cloudformation.providers import senders
from pcs_emulator.cloudformation.providers.base import Order, Provider
from pcs_emulator.cloudformation.records import Definition
from pcs_emulator.cloudformation.signals import Received, Signals
from pcs_emulator.cloudformation.tasks import Future

MAX_SECONDS = 43_200
_DURATION = re.compile(r"PT(?:([0-9]{1,6})H)?(?:([0-9]{1,6})M)?(?:([0-9]{1,6})S)?")


class WaitHandleProvider(Provider):
    type = "AWS::CloudFormation::WaitConditionHandle"

    async def create(self, order: Order) -> None:
        client = order.client
        signals = Signals()

        def receive(members: dict[str, Any]) -> None:
            texts = (text(members.get(name, "")) for name in ("Reason", "Data"))
            signals.add(text(members.get("UniqueId")), Received(members["Status"] == "SUCCESS", *texts))

        origin = f"https://cloudformation-waitcondition-{client.scope.region}.s3.{client.scope.region}.amazonaws.com"
        logical_id = order.resource.logical_id
        order.id = client.callbacks.open(origin, order.stack_id or "", logical_id, client.timeline.now, receive)
        order.attributes["Id"] = order.id
        client.callbacks.handles[order.id] = signals

    async def update(self, order: Order) -> None:
        """It has no properties."""

    async def delete(self, order: Order) -> None:
        order.client.callbacks.close(order.id)


class WaitConditionProvider(Provider):
    type = "AWS::CloudFormation::WaitCondition"

    async def create(self, order: Order) -> None:
        order.id = f"{order.stack_id}/{order.resource.logical_id}"
        order.attributes.update(Id=order.id, Data="{}")
        if order.desired.creation_policy:
            return
        signals = order.client.callbacks.handles.get(order.properties.get("Handle", ""))
        if not signals:
            raise ResourceError("The Handle of a WaitCondition must be the Ref of a WaitConditionHandle.")
        count = order.properties.get("Count", 1)
        seconds = _number(order.properties.get("Timeout"), "Timeout")
        is_assumed = not signals.received and _is_assumed(order, senders.of_handle)
        if not is_assumed and await _wait(order, signals, signals.enough(count), seconds) is None:
            tally = f"Received {signals.successes} conditions when expecting {count}"
            raise ResourceError(f"WaitCondition timed out. {tally}", hint=_hint(order, "the handle's URL"))
        for unique_id, signal in signals.received.items():
            if not signal.is_success:
                message = f"WaitCondition received failed message: '{signal.reason}' for uniqueId: {unique_id}"
                raise ResourceError(message)
        data = {unique_id: signal.data for unique_id, signal in signals.received.items()}
        order.attributes["Data"] = json.dumps(data, separators=(",", ":"))

    async def update(self, order: Order) -> None:
        if order.desired.properties != order.resource.desired.properties:
            raise ResourceError(f"Update to resource type {self.type} is not supported.")

    async def delete(self, order: Order) -> None:
        """There is nothing to delete."""


async def for_creation_policy(order: Order) -> None:
    wanted = at(order.desired.creation_policy, ["ResourceSignal"])
    if not isinstance(wanted, dict):
        return
    seconds = _seconds(text(wanted.get("Timeout", "PT5M")))
    count = _number(wanted.get("Count", 1), "Count")
    signals = Signals()
    percent = at(order.desired.creation_policy, ["AutoScalingCreationPolicy", "MinSuccessfulInstancesPercent"])
    needed = math.ceil(count * _number(100 if percent is None else percent, "MinSuccessfulInstancesPercent") / 100)
    if _is_assumed(order, senders.of_resource):
        return

    def report(unique_id: str, signal: Received) -> None:
        if signal.is_success:
            order.report(f"Received SUCCESS signal with UniqueId {unique_id}")

    if await _wait(order, signals, signals.enough(count, count - needed, report), seconds) is False:
        raise ResourceError(f"Received FAILURE signal with UniqueId {next(reversed(signals.received))}")
    if signals.successes < needed:
        missing = count - signals.successes
        message = f"Failed to receive {missing} resource signal(s) within the specified duration"
        raise ResourceError(message, hint=_hint(order, f"a cfn-signal for {order.resource.logical_id}"))
    if order.resource.type == WaitConditionProvider.type:
        order.attributes["Data"] = json.dumps(dict.fromkeys(signals.received, ""), separators=(",", ":"))


def _is_assumed(order: Order, find_sender: Callable[[Definition, str], str | None]) -> bool:
    logical_id = order.resource.logical_id
    if order.client.settings.wait_for_signals or not order.definition or logical_id not in order.definition.graph:
        return False
    sender = find_sender(order.definition, logical_id)
    if sender:
        order.note_unchecked("signal", f"Its signal is assumed, since {sender} has the means to send it.")
    return bool(sender)


def _hint(order: Order, means: str) -> str:
    if order.client.settings.wait_for_signals:
        return ""
    return f"A signal is assumed only if an instance, a launch template or a function of the stack is given {means}."


async def _wait(order: Order, signals: Signals, decided: Future, seconds: int) -> Any:
    """What was decided, or None if the time ran out."""
    order.resource.signals = signals
    try:
        return await order.client.tasks.wait(decided, seconds)
    finally:
        order.resource.signals = None


def _seconds(timeout: str) -> int:
    duration = _DURATION.fullmatch(timeout)
    if not duration:
        raise ResourceError(f"The Timeout of a CreationPolicy is a duration such as PT15M, not {timeout:.100}.")
    hours, minutes, seconds = map(int, duration.groups("0"))
    return _number(hours * 3600 + minutes * 60 + seconds, "Timeout")


def _number(value: Any, name: str) -> int:
    if not re.fullmatch("[0-9]{1,5}", text(value)) or int(value) > MAX_SECONDS:
        raise ResourceError(f"{name} must be a whole number of at most {MAX_SECONDS}, not {text(value):.100}.")
    return int(value)
