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
    statistic = alarm.statistic or alarm.extended_statistic or ""
    is_metric = alarm.metric_name in metrics.METRICS and metrics.is_statistic(statistic)
    has_window = alarm.period and 0 < int(alarm.period) * int(alarm.evaluation_periods or 0) <= 7 * 86_400
    return bool(is_metric and has_window and alarm.threshold is not None and alarm.comparison_operator in _COMPARISONS)


def state_at(alarm: Any, meter: Any, time: float) -> str | None:
    """None to keep the present one."""
    period = int(alarm.period)
    count = int(alarm.evaluation_periods)
    ends = [time + 1 - period * back for back in range(count)]
    periods = [metrics.values(meter, alarm.metric_name, end - period, end, time) for end in ends]
    missing = alarm.treat_missing_data
    if not any(periods) and missing not in ("breaching", "notBreaching"):
        return None if missing == "ignore" else "INSUFFICIENT_DATA"
    compare = _COMPARISONS[alarm.comparison_operator]
    statistic = alarm.statistic or alarm.extended_statistic
    breaches = sum(compare(metrics.statistic(statistic, found), float(alarm.threshold)) for found in periods if found)
    if missing == "breaching":
        breaches += periods.count([])
    return "ALARM" if breaches >= int(alarm.datapoints_to_alarm or count) else "OK"
