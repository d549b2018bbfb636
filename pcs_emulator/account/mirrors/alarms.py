"""The alarms on PCS's metrics, which are evaluated for each minute that has passed."""

import json
from dataclasses import dataclass
from typing import Any, NamedTuple

from pcs_emulator.account.moto import reporting
from pcs_emulator.account.moto.objects import every_backend, kept, moment
from pcs_emulator.account.moto.space import Space
from pcs_emulator.account.reports import metrics
from pcs_emulator.account.reports.alarms import Evaluation
from pcs_emulator.kernel.arn import Arn
from pcs_emulator.kernel.scope import Scope
from pcs_emulator.kernel.timeline import iso8601
from pcs_emulator.pcs.store.state import State

_ACTIONS = {"ALARM": "alarm_actions", "INSUFFICIENT_DATA": "insufficient_data_actions", "OK": "ok_actions"}


@dataclass
class Monitoring:
    evaluation: Evaluation | None = None  # None for an alarm that is not on one of PCS's metrics.


class StateChange(NamedTuple):
    time: float
    alarm: Any
    state: str


def due_changes(state: State, space: Space) -> list[StateChange]:
    """Of every account's alarms, oldest first. Each is given once, and has to be applied."""
    changes = []
    for watch in every_backend(space, "cloudwatch"):
        scope = Scope(watch.account_id, watch.region_name)
        for alarm in watch.alarms.values():
            if evaluation := kept(alarm, Monitoring).evaluation:
                dimensions = {dimension.name: dimension.value for dimension in alarm.dimensions}
                meter = state.meters.get((scope, metrics.cluster_id(alarm.metric_name, dimensions, alarm.unit)))
                changes += [
                    StateChange(time, alarm, new) for time, new in evaluation.changes(meter, state.timeline.now)
                ]
    return sorted(changes, key=lambda change: change.time)


def apply(change: StateChange) -> None:
    alarm = change.alarm
    old = alarm.state_value
    reason = f"{alarm.metric_name} was compared with {alarm.threshold} in {alarm.evaluation_periods} periods."
    alarm.update_state(reason, "{}", change.state)
    alarm.state_updated_timestamp = moment(change.time)
    if alarm.actions_enabled:
        for arn in getattr(alarm, _ACTIONS[change.state]) or ():
            with reporting.delivering(arn, f"A notification of the alarm {alarm.name}"):
                _notify(arn, alarm, old, change.time)


def _notify(arn: str, alarm: Any, old: str, time: float) -> None:
    if Arn.parse(arn).service != "sns":
        raise reporting.NoReceiver("Alarms notify topics alone.")
    message = {
        "AlarmName": alarm.name,
        "AlarmArn": alarm.alarm_arn,
        "AlarmDescription": alarm.description,
        "AWSAccountId": Arn.parse(alarm.alarm_arn).account,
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
    reporting.publish(arn, json.dumps(message), f'{alarm.state_value}: "{alarm.name}"'[:99])
