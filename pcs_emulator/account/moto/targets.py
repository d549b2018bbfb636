"""From a rule to its targets. moto drops an event's account, ignores most ways to shape it, and serves no topic."""

import copy
import json
from typing import Any

from pcs_emulator.account.moto import reporting
from pcs_emulator.account.moto.objects import timestamp
from pcs_emulator.account.moto.patching import list_unchecked
from pcs_emulator.account.reports.target_input import Occasion, text_for
from pcs_emulator.kernel.arn import Arn
from pcs_emulator.kernel.timeline import iso8601
from pcs_emulator.kernel.wire import request_id

_INGESTION_TIME = "ingestion-time"  # moto keeps it inside the event.


def send(original: Any, rule: Any, event: dict[str, Any], transform_input: bool = True) -> None:
    """moto turns `transform_input` off for replays and buckets' events, which AWS treats like any other."""
    _Sender(original, event).send(rule, may_forward=True)


class _Sender:
    def __init__(self, send_as_moto: Any, event: dict[str, Any]) -> None:
        from moto.core.utils import utcnow

        self._send_as_moto = send_as_moto
        self._given = {_INGESTION_TIME: utcnow(), **event}
        self._time = timestamp(self._given[_INGESTION_TIME])
        self._event = {name: part for name, part in event.items() if name != _INGESTION_TIME}
        if hasattr(event.get("time"), "tzinfo"):
            self._event["time"] = iso8601(timestamp(event["time"]))

    def send(self, rule: Any, may_forward: bool) -> None:
        pattern = rule.event_pattern
        if rule.state == "DISABLED" or not (pattern.get_pattern() and pattern.matches_event(self._event)):
            return
        for target in rule.targets:
            with reporting.delivering(target["Arn"], f"An event of the rule {rule.name}"):
                self._deliver(rule, target, may_forward)

    def _deliver(self, rule: Any, target: dict[str, Any], may_forward: bool) -> None:
        arn = Arn.parse(target["Arn"])
        text = text_for(target, Occasion(self._event, rule.name, rule.arn, iso8601(self._time, 3)))
        match arn.service:
            case "sqs":
                group_id = target.get("SqsParameters", {}).get("MessageGroupId")
                reporting.backend_of(arn).send_message(arn.resource, text, group_id=group_id)
            case "sns":
                reporting.publish(target["Arn"], text)
            case "logs":
                self._log(arn, text, is_transformed="InputTransformer" in target)
            case "firehose":
                reporting.put_into_firehose(arn, [text])
            case "events" if arn.resource.startswith("event-bus/"):
                self._forward(arn, may_forward)
            case "events":
                self._leave_to_moto(rule, target)
            case _:
                raise reporting.NoReceiver("The emulator serves no target of this kind.")

    def _log(self, group: Arn, text: str, is_transformed: bool) -> None:
        """A template for a log group gives the timestamp and the message."""
        message = str(json.loads(text).get("message", text)) if is_transformed else text
        reporting.put_log_event(group, request_id(), self._time, message)

    def _forward(self, bus: Arn, may_forward: bool) -> None:
        if not may_forward:
            raise reporting.NoReceiver("An event that came from another bus goes on to no third.")
        for rule in reporting.backend_of(bus).describe_event_bus(bus.name).rules.values():
            self.send(rule, may_forward=False)

    def _leave_to_moto(self, rule: Any, target: dict[str, Any]) -> None:
        """An archive, or an API destination."""
        if ":api-destination/" in target["Arn"]:
            list_unchecked("delivery", target["Arn"], "An API destination gets no event, and at most an empty request.")
        alone = copy.copy(rule)
        alone.targets = [target]
        self._send_as_moto(alone, self._given)
