"""The state that an alarm on one of PCS's metrics has at a given minute."""

import operator
from typing import Any

from pcs_emulator.account.reports import metrics

_COMPARISONS = {
    "GreaterThanOrEqualToThreshold": operator.ge,
    "GreaterThanThreshold": operator.gt,
    "LessThanOrEqualToThreshold": operator.le,
    "LessThanThreshold": operator.lt,
}


def can_evaluate(alarm: Any) -> bool:
    is_metric = alarm.metric_name in metrics.METRICS and metrics.is_statistic(
        alarm.statistic or alarm.extended_statistic or ""
    )
    has_window = alarm.period and 0 < int(alarm.period) * int(alarm.evaluation_periods or 0) <= 7 * 86_400
    return bool(is_metric and has_window and alarm.threshold is not None and alarm.comparison_operator in _COMPARISONS)


def state_at(alarm: Any, meter: Any, time: float) -> str | None:
    """None to keep the present one."""
    period, count, compare = int(alarm.period), int(alarm.evaluation_periods), _COMPARISONS[alarm.comparison_operator]
    periods = [
        metrics.values(meter, alarm.metric_name, time + 1 - period * (n + 1), time + 1 - period * n, time)
        for n in range(count)
    ]
    name, missing = alarm.statistic or alarm.extended_statistic, alarm.treat_missing_data
    breaching = sum(
        compare(metrics.statistic(name, each), float(alarm.threshold)) if each else missing == "breaching"
        for each in periods
    )
    if not any(periods) and missing not in ("breaching", "notBreaching"):
        return None if missing == "ignore" else "INSUFFICIENT_DATA"
    return "ALARM" if breaching >= int(alarm.datapoints_to_alarm or count) else "OK"
