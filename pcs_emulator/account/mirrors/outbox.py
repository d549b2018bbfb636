"""Log records, events and alarms' notifications, in the order in which they happened."""

import heapq
from collections import deque

from pcs_emulator.account.mirrors import alarms
from pcs_emulator.account.mirrors.base import Mirror
from pcs_emulator.account.mirrors.log_deliveries import LogDeliveries
from pcs_emulator.account.moto import reporting
from pcs_emulator.account.moto.objects import every_backend, moment
from pcs_emulator.account.moto.space import Space
from pcs_emulator.account.reports import events
from pcs_emulator.kernel.scope import Scope
from pcs_emulator.pcs.store.facts import CallCompleted, Fact, JobChanged, NodeChanged
from pcs_emulator.pcs.store.state import State

MAX_WAITING = 200_000


class Outbox(Mirror):
    """Emptied before each call that could make or read a receiver, so each gets only what came after it."""

    seen_by = ("events", "firehose", "kinesis", "logs", "monitoring", "s3", "sns", "sqs")

    def __init__(self, state: State, space: Space) -> None:
        super().__init__(state, space)
        self._waiting: deque[events.Reported] = deque(maxlen=MAX_WAITING)
        self._cursor = state.journal.follow(self._note)
        self._logs = LogDeliveries(space)

    def _note(self, fact: Fact) -> None:
        if isinstance(fact, events.Reported) and self.state.account.has_listeners(events.scope_of(fact)):
            self._waiting.append(fact)

    def has_outside_receivers(self) -> bool:
        """Those that get their reports over HTTP, and so never make the call that would empty the outbox."""
        for sns in every_backend(self.space, "sns"):
            if any(subscription.protocol in ("http", "https") for subscription in sns.subscriptions.values()):
                return True
        for firehose in every_backend(self.space, "firehose"):
            if any("HttpEndpoint" in stream.destinations[0] for stream in firehose.delivery_streams.values()):
                return True
        return any(bridge.destinations for bridge in every_backend(self.space, "events"))

    def show(self, scope: Scope) -> None:
        self.empty()

    def empty(self) -> None:
        """For every account and region, since a receiver may be in another."""
        self._cursor.catch_up()
        if len(self._waiting) == MAX_WAITING:
            detail = f"Only the last {MAX_WAITING} changes since the last look are reported."
            self.state.unchecked.add("delivery", "logs and events", detail)
        facts = list(self._waiting)
        self._waiting.clear()
        changes = alarms.due_changes(self.state, self.space)
        reports: list[list[alarms.StateChange] | list[events.Reported]] = [changes, facts]
        for report in heapq.merge(*reports, key=lambda report: report.time):
            with reporting.as_of(report.time):
                self._send(report)
        self._logs.flush()

    def _send(self, report: alarms.StateChange | events.Reported) -> None:
        if isinstance(report, alarms.StateChange):
            alarms.apply(report)
        if isinstance(report, NodeChanged | CallCompleted):
            self._send_events(report)
        if isinstance(report, NodeChanged | JobChanged):
            self._logs.take(report)

    def _send_events(self, fact: NodeChanged | CallCompleted) -> None:
        if not (bridge := self.space.existing("events", events.scope_of(fact))):
            return
        for event in events.events(fact):
            for rule in bridge.event_buses["default"].rules.values():
                rule.send_to_targets({**event, "ingestion-time": moment(fact.time)})
