"""The alarms on PCS's metrics, which are evaluated for each minute that has passed."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from pcs_emulator.account.mirrors.base import Mirror
from pcs_emulator.account.moto.objects import kept, moment
from pcs_emulator.account.reports import metrics
from pcs_emulator.account.reports.alarms import state_at
from pcs_emulator.kernel.scope import Scope
from pcs_emulator.kernel.timeline import iso8601

_ACTIONS = {"ALARM": "alarm_actions", "INSUFFICIENT_DATA": "insufficient_data_actions", "OK": "ok_actions"}


@dataclass
class Evaluation:
    until: float | None = None  # None for an alarm that is not on one of PCS's metrics.


class _StateChange(NamedTuple):
    time: float
    alarm: Any
    state: str


class AlarmMirror(Mirror):
    seen_by = ("monitoring", "sns", "sqs")

    def show(self, scope: Scope) -> None:
        if not (watch := self.space.existing("cloudwatch", scope)):
            return
        changes = [change for alarm in watch.alarms.values() for change in self._evaluate(scope, alarm)]
        for time, alarm, new in sorted(changes, key=lambda change: change.time):
            old = alarm.state_value
            reason = f"{alarm.metric_name} was compared with {alarm.threshold} in {alarm.evaluation_periods} periods."
            alarm.update_state(reason, "{}", new)
            alarm.state_updated_timestamp = moment(time)
            if alarm.actions_enabled:
                for arn in getattr(alarm, _ACTIONS[new]) or ():
                    self._notify(scope, arn, alarm, old, time)

    def _evaluate(self, scope: Scope, alarm: Any) -> Iterator[_StateChange]:
        evaluation = kept(alarm, Evaluation)
        if evaluation.until is None:
            return
        now = self.state.timeline.now
        state = alarm.state_value
        cluster_id = next((dimension.value for dimension in alarm.dimensions if dimension.name == "ClusterId"), "")
        meter = self.state.meters.get((scope, cluster_id))
        window = int(alarm.period) * int(alarm.evaluation_periods)
        time = metrics.next_minute(evaluation.until + 1)
        while meter and time <= now:
            new = state_at(alarm, meter, time)
            if new and new != state:
                state = new
                yield _StateChange(time, alarm, state)
            # While nothing in its window changes, neither does an alarm.
            next_change = meter.next_change(time - window - 60)
            time = max(time + 60, metrics.next_minute(now + 1 if next_change is None else next_change))
        evaluation.until = now // 60 * 60

    def _notify(self, scope: Scope, arn: str, alarm: Any, old: str, time: float) -> None:
        sns = self.space.existing("sns", scope)
        if not (sns and arn in sns.topics):
            self.state.unchecked.add(
                "delivery", arn, f"The alarm {alarm.name} notifies topics alone, and this is none."
            )
            return
        message = {
            "AlarmName": alarm.name,
            "AlarmArn": alarm.alarm_arn,
            "AlarmDescription": alarm.description,
            "AWSAccountId": scope.account,
            "NewStateValue": alarm.state_value,
            "NewStateReason": alarm.state_reason,
            "OldStateValue": old,
            "StateChangeTime": f"{iso8601(time, 3)[:-1]}+0000",
            "Trigger": {
                "MetricName": alarm.metric_name,
                "Namespace": alarm.namespace,
                "Threshold": alarm.threshold,
                "Dimensions": [{"name": dimension.name, "value": dimension.value} for dimension in alarm.dimensions],
                "ComparisonOperator": alarm.comparison_operator,
                "Period": alarm.period,
            },
        }
        sns.publish(json.dumps(message), arn=arn, subject=f'{alarm.state_value}: "{alarm.name}"'[:99])
