"""The alarms on PCS's metrics, which are evaluated for each minute that has passed."""

import datetime
import json
import logging
from typing import Any

from pcs_emulator.account.mirrors.base import Mirror
from pcs_emulator.account.reports import metrics
from pcs_emulator.account.reports.alarms import state_at
from pcs_emulator.kernel.log import log_line
from pcs_emulator.kernel.scope import Scope
from pcs_emulator.kernel.timeline import iso8601

_ACTIONS = {"ALARM": "alarm_actions", "INSUFFICIENT_DATA": "insufficient_data_actions", "OK": "ok_actions"}


class AlarmMirror(Mirror):
    seen_by = ("monitoring", "sns", "sqs")

    def show(self, scope: Scope) -> None:
        watch = self.space.existing("cloudwatch", scope)
        alarms = [alarm for alarm in watch.alarms.values() if hasattr(alarm, "evaluated_until")] if watch else []
        changes = [(time, alarm, old, new) for alarm in alarms for time, old, new in self._evaluate(scope, alarm)]
        for time, alarm, old, new in sorted(changes, key=lambda change: change[0]):
            reason = f"{alarm.metric_name} was compared with {alarm.threshold} in {alarm.evaluation_periods} periods."
            alarm.update_state(reason, "{}", new)
            alarm.state_updated_timestamp = datetime.datetime.fromtimestamp(time, datetime.UTC).replace(tzinfo=None)
            for arn in getattr(alarm, _ACTIONS[new]) or () if alarm.actions_enabled else ():
                self._notify(scope, arn, alarm, old, time)

    def _evaluate(self, scope: Scope, alarm: Any) -> list[tuple[float, str, str]]:
        now, state = self.state.timeline.now, alarm.state_value
        changes: list[tuple[float, str, str]] = []
        meter = self.state.meters.get(
            (scope, next((each.value for each in alarm.dimensions if each.name == "ClusterId"), ""))
        )
        time, window = metrics.next_minute(alarm.evaluated_until + 1), int(alarm.period) * int(alarm.evaluation_periods)
        while meter and time <= now:
            if (new := state_at(alarm, meter, time) or state) != state:
                changes.append((time, state, state := new))
            # While nothing in its window changes, neither does an alarm.
            change = meter.next_change(time - window - 60)
            time = max(time + 60, metrics.next_minute(now + 1 if change is None else change))
        alarm.evaluated_until = now // 60 * 60
        return changes

    def _notify(self, scope: Scope, arn: str, alarm: Any, old: str, time: float) -> None:
        sns = self.space.existing("sns", scope)
        if not (sns and arn in sns.topics):
            log_line(logging.WARNING, f"The alarm {alarm.name} notifies topics alone, and there is none at", arn)
            return
        trigger = {"MetricName": alarm.metric_name, "Namespace": alarm.namespace, "Threshold": alarm.threshold}
        trigger |= {"Dimensions": [{"name": each.name, "value": each.value} for each in alarm.dimensions]}
        message = {
            "AlarmName": alarm.name,
            "AlarmArn": alarm.alarm_arn,
            "AlarmDescription": alarm.description,
            "AWSAccountId": scope.account,
            "NewStateValue": alarm.state_value,
            "NewStateReason": alarm.state_reason,
            "OldStateValue": old,
            "StateChangeTime": f"{iso8601(time, 3)[:-1]}+0000",
            "Trigger": trigger | {"ComparisonOperator": alarm.comparison_operator, "Period": alarm.period},
        }
        sns.publish(json.dumps(message), arn=arn, subject=f'{alarm.state_value}: "{alarm.name}"'[:99])
