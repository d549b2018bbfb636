"""Log records and events on their way to users' deliveries and rules."""

import copy
import gzip
import json
from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import count, product
from typing import Any

from pcs_emulator.account.mirrors.base import Mirror
from pcs_emulator.account.moto.objects import moment
from pcs_emulator.account.moto.space import Space
from pcs_emulator.account.reports import events, log_records
from pcs_emulator.kernel.arn import Arn
from pcs_emulator.kernel.scope import Scope
from pcs_emulator.pcs.store.facts import CallCompleted, Fact, JobChanged, NodeChanged
from pcs_emulator.pcs.store.state import State

MAX_WAITING = 200_000


class Outbox(Mirror):
    """Emptied before each call that could make a delivery or a rule, so each gets only what came after it."""

    seen_by = ("events", "firehose", "logs", "s3", "sns", "sqs")

    def __init__(self, state: State, space: Space) -> None:
        super().__init__(state, space)
        self._waiting: deque[events.Reported] = deque(maxlen=MAX_WAITING)
        self._cursor = state.journal.follow(self._note)
        self._objects = count(1)

    def _note(self, fact: Fact) -> None:
        if isinstance(fact, events.Reported) and self.state.account.has_listeners(events.scope_of(fact)):
            self._waiting.append(fact)

    def show(self, scope: Scope) -> None:
        self._cursor.catch_up()
        if len(self._waiting) == MAX_WAITING:
            detail = f"Only the last {MAX_WAITING} changes since the last look are reported."
            self.state.unchecked.add("delivery", "logs and events", detail)
        waiting = list(self._waiting)
        self._waiting.clear()
        batches = defaultdict(list)
        for fact in waiting:
            if not isinstance(fact, JobChanged):
                self._send_events(fact)
            if not isinstance(fact, CallCompleted):
                for arn, record in self._addressed(fact):
                    batches[events.scope_of(fact), arn, record.stream].append(record.fields)
        for (place, arn, stream), records in batches.items():
            self._deliver(place, arn, stream, records)

    def _addressed(self, fact: NodeChanged | JobChanged) -> Iterator[tuple[str, log_records.LogLine]]:
        """Each record, after the ARN of a destination that gets it."""
        cluster = log_records.cluster_of(fact)
        if not (logs := self.space.existing("logs", cluster.region.scope)):
            return
        for delivery in logs.deliveries.values():
            source = logs.delivery_sources.get(delivery.delivery_source_name)
            destination = logs.delivery_destinations.get(Arn.parse(delivery.delivery_destination_arn).name)
            if source and destination and cluster.view.arn in source.resource_arns:
                arn = destination.delivery_destination_configuration["destinationResourceArn"]
                for record in log_records.records(fact):
                    if record.log_type == source.log_type:
                        yield arn, record

    def _deliver(self, scope: Scope, arn: str, stream: str, records: list[dict[str, Any]]) -> None:
        target = Arn.parse(arn)
        group = target.service == "logs" and self.space.backend("logs", scope).groups.get(target.name)
        bucket, _, prefix = target.name.partition("/")
        if group:
            if stream not in group.streams:
                group.create_log_stream(stream)
            log_events = [{"timestamp": record["event_timestamp"], "message": json.dumps(record)} for record in records]
            group.streams[stream].put_log_events(log_events)
        elif target.service == "s3" and self.state.account.has_bucket(scope, bucket):
            hour = moment(records[0]["event_timestamp"] / 1000)
            path = stream.replace("AWSLogs", f"AWSLogs/{scope.account}", 1).removesuffix(".log")
            key = f"{prefix}/{path}/{hour:%Y/%m/%d/%H}/{next(self._objects):09}.log.gz".lstrip("/")
            content = gzip.compress("".join(json.dumps(record) + "\n" for record in records).encode())
            self.space.backend("s3", scope).put_object(bucket, key, content)
        else:
            self.state.unchecked.add("delivery", arn, "Log records are lost: no log group or bucket is there.")

    def _send_events(self, fact: NodeChanged | CallCompleted) -> None:
        scope = events.scope_of(fact)
        if not (bridge := self.space.existing("events", scope)):
            return
        rules = [rule for rule in bridge.event_buses["default"].rules.values() if rule.state != "DISABLED"]
        for event, rule in product(events.events(fact), rules):
            if rule.event_pattern.get_pattern() and rule.event_pattern.matches_event(event):
                for target in rule.targets:
                    self._send(scope, rule, target, event, fact.time)

    def _send(self, scope: Scope, rule: Any, target: dict[str, Any], event: events.Event, time: float) -> None:
        try:
            if Arn.parse(target["Arn"]).service == "sns":
                self.space.backend("sns", scope).publish(json.dumps(event), arn=target["Arn"])
            else:
                alone = copy.copy(rule)  # moto gives up on the remaining targets when one fails.
                alone.targets = [target]
                alone.send_to_targets({**event, "ingestion-time": moment(int(time))})
        except Exception as error:  # The target is gone, or of a kind that moto does not serve.
            detail = f"The rule {rule.name} could not deliver an event: {type(error).__name__}."
            self.state.unchecked.add("delivery", target["Arn"], detail)
