"""Log records and events on their way to users' deliveries and rules."""

import copy
import datetime
import gzip
import json
import logging
from collections import defaultdict, deque
from itertools import count
from typing import Any

from pcs_emulator.account.mirrors.base import Mirror
from pcs_emulator.account.moto.space import Space
from pcs_emulator.account.reports import events, log_records
from pcs_emulator.kernel.log import log_line
from pcs_emulator.kernel.scope import Scope
from pcs_emulator.kernel.timeline import iso8601
from pcs_emulator.pcs.store.facts import CallCompleted, Fact, JobChanged, NodeChanged
from pcs_emulator.pcs.store.state import State

MAX_WAITING = 200_000


class Outbox(Mirror):
    """Emptied before each call that could make a delivery or a rule, so each gets only what came after it."""

    seen_by = ("events", "firehose", "logs", "s3", "sns", "sqs")

    def __init__(self, state: State, space: Space) -> None:
        super().__init__(state, space)
        self._waiting: deque[NodeChanged | JobChanged | CallCompleted] = deque(maxlen=MAX_WAITING)
        self._cursor = state.journal.follow(self._note)
        self._objects = count(1)

    def _note(self, fact: Fact) -> None:
        if not isinstance(fact, NodeChanged | JobChanged | CallCompleted):
            return
        scope = fact.cluster.region.scope if isinstance(fact, JobChanged) else events.scope_of(fact)
        if self.state.account.has_listeners(scope):
            self._waiting.append(fact)

    def show(self, scope: Scope) -> None:
        self._cursor.catch_up()
        if len(self._waiting) == MAX_WAITING:
            log_line(logging.WARNING, f"Only the last {MAX_WAITING} changes since the last look are reported.")
        waiting, batches = list(self._waiting), defaultdict[tuple[Scope, str, str], list[dict[str, Any]]](list)
        self._waiting.clear()
        for fact in waiting:
            if not isinstance(fact, JobChanged):
                self._send_events(fact)
            if not isinstance(fact, CallCompleted):
                self._sort_records(fact, batches)
        for (place, destination, stream), records in batches.items():
            self._deliver(place, destination, stream, records)

    def _sort_records(self, fact: NodeChanged | JobChanged, batches: dict[tuple[Scope, str, str], list[Any]]) -> None:
        cluster = log_records.cluster_of(fact)
        logs = self.space.existing("logs", cluster.region.scope)
        for delivery in logs.deliveries.values() if logs else ():
            source = logs.delivery_sources.get(delivery.delivery_source_name)
            destination = logs.delivery_destinations.get(delivery.delivery_destination_arn.rpartition(":")[2])
            if source and destination and cluster.view.arn in source.resource_arns:
                arn = destination.delivery_destination_configuration["destinationResourceArn"]
                for record in log_records.records(fact):
                    if record.log_type == source.log_type:
                        batches[cluster.region.scope, arn, record.stream].append(record.fields)

    def _deliver(self, scope: Scope, arn: str, stream: str, records: list[dict[str, Any]]) -> None:
        service, name = arn.split(":")[2], arn.removesuffix(":*").rpartition(":")[2]
        if service == "logs" and (group := self.space.backend("logs", scope).groups.get(name)):
            if stream not in group.streams:
                group.create_log_stream(stream)
            group.streams[stream].put_log_events(
                [{"timestamp": each["event_timestamp"], "message": json.dumps(each)} for each in records]
            )
        elif service == "s3" and self.state.account.has_bucket(scope, name.partition("/")[0]):
            bucket, _, prefix = name.partition("/")
            hour = iso8601(records[0]["event_timestamp"] / 1000)[:13].replace("-", "/").replace("T", "/")
            path = stream.replace("AWSLogs", f"AWSLogs/{scope.account}", 1).removesuffix(".log")
            content = gzip.compress("".join(json.dumps(each) + "\n" for each in records).encode())
            self.space.backend("s3", scope).put_object(
                bucket, f"{prefix}/{path}/{hour}/{next(self._objects):09}.log.gz".lstrip("/"), content
            )
        else:
            log_line(logging.WARNING, f"{len(records)} log records are lost: no log group or bucket is at", arn)

    def _send_events(self, fact: NodeChanged | CallCompleted) -> None:
        bridge = self.space.existing("events", scope := events.scope_of(fact))
        rules = (
            [rule for rule in bridge.event_buses["default"].rules.values() if rule.state != "DISABLED"]
            if bridge
            else []
        )
        for event in events.events(fact) if rules else ():
            for rule in (
                rule for rule in rules if rule.event_pattern.get_pattern() and rule.event_pattern.matches_event(event)
            ):
                for target in rule.targets:
                    self._send(scope, rule, target, event)

    def _send(self, scope: Scope, rule: Any, target: dict[str, Any], event: events.Event) -> None:
        try:
            if target["Arn"].split(":")[2] == "sns":
                self.space.backend("sns", scope).publish(json.dumps(event), arn=target["Arn"])
            else:
                alone = copy.copy(rule)  # moto gives up on the remaining targets when one fails.
                alone.targets = [target]
                alone.send_to_targets(
                    event | {"ingestion-time": datetime.datetime.fromisoformat(event["time"]).replace(tzinfo=None)}
                )
        except Exception as error:  # The target is gone, or of a kind that moto does not serve.
            log_line(logging.WARNING, f"The rule {rule.name} could not deliver to {target['Arn']}:", repr(error))
