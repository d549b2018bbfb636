"""CloudWatch's answers for the namespace AWS/PCS."""

import datetime
import logging
from collections.abc import Iterator

from moto.cloudwatch.models import MetricDatum

from pcs_emulator.account.exchange import Exchange, Members
from pcs_emulator.account.reports import metrics
from pcs_emulator.account.reports.alarms import can_evaluate
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.log import log_line
from pcs_emulator.kernel.wire import Reply

_MAX_STATISTICS_POINTS = 1440
_MAX_DATA_POINTS = 100_800


def serve(exchange: Exchange) -> Reply:
    return _ACTIONS.get(exchange.action, Exchange.proceed)(exchange)


def _date(time: float) -> datetime.datetime:
    return datetime.datetime.fromtimestamp(time, datetime.UTC)


def _periods(
    exchange: Exchange, metric: Members, period: int, most: int
) -> Iterator[tuple[datetime.datetime, list[float]]]:
    start, end = (
        time.replace(tzinfo=time.tzinfo or datetime.UTC).timestamp()
        for time in (exchange.members["StartTime"], exchange.members["EndTime"])
    )
    if start >= end:
        raise Refusal("InvalidParameterValue", "The parameter StartTime must be less than the parameter EndTime.")
    if period % 60:
        raise Refusal("InvalidParameterValue", "The parameter Period must be a multiple of 60.")
    if (end - start) / period > most:
        raise Refusal(
            "InvalidParameterCombination",
            f"The request covers more than {most} datapoints. Raise Period or shorten the range.",
        )
    dimensions = {each["Name"]: each["Value"] for each in metric.get("Dimensions", [])}
    meter = exchange.state.meters.get((exchange.scope, dimensions.pop("ClusterId", "")))
    if meter and not dimensions and metric.get("MetricName") in metrics.METRICS:
        for time in range(int(start // 60 * 60), int(end), period):
            if found := metrics.values(meter, metric["MetricName"], time, min(time + period, end), exchange.now):
                yield _date(time), found


def _checked(names: list[str]) -> list[str]:
    if unknown := [name for name in names if not metrics.is_statistic(name)]:
        raise Refusal(
            "InvalidParameterValue", f"The emulator has no statistic {unknown[0]:.100} for {metrics.NAMESPACE}."
        )
    return names


def _statistics(exchange: Exchange) -> Reply:
    if (given := exchange.members)["Namespace"] != metrics.NAMESPACE:
        return exchange.proceed()
    plain, extended = _checked(given.get("Statistics", [])), _checked(given.get("ExtendedStatistics", []))
    points = [
        {"Timestamp": time, "Unit": "Count", **{name: metrics.statistic(name, found) for name in plain}}
        | ({"ExtendedStatistics": {name: metrics.statistic(name, found) for name in extended}} if extended else {})
        for time, found in _periods(exchange, given, given["Period"], _MAX_STATISTICS_POINTS)
    ]
    return exchange.reply(Label=given["MetricName"], Datapoints=points if given.get("Unit", "Count") == "Count" else [])


def _data(exchange: Exchange) -> Reply:
    queries, results = exchange.members["MetricDataQueries"], []
    are_ours = [
        query.get("MetricStat", {}).get("Metric", {}).get("Namespace") == metrics.NAMESPACE for query in queries
    ]
    if not any(are_ours):
        return exchange.proceed()
    if not all(are_ours):
        raise Refusal(
            "NotImplemented", f"Expressions and other namespaces beside {metrics.NAMESPACE} are not implemented."
        )
    for query in (query for query in queries if query.get("ReturnData", True)):
        wanted = query["MetricStat"]
        (name,), points = (
            _checked([wanted["Stat"]]),
            list(_periods(exchange, wanted["Metric"], wanted["Period"], _MAX_DATA_POINTS)),
        )
        points = points if exchange.members.get("ScanBy") == "TimestampAscending" else points[::-1]
        results.append(
            {
                "Id": query["Id"],
                "Label": query.get("Label", wanted["Metric"].get("MetricName")),
                "StatusCode": "Complete",
            }
            | {
                "Timestamps": [time for time, _ in points],
                "Values": [metrics.statistic(name, found) for _, found in points],
            }
        )
    return exchange.reply(MetricDataResults=results, Messages=[])


def _list(exchange: Exchange) -> Reply:
    """moto filters and pages them among its own."""
    watch, ids = (
        exchange.backend("cloudwatch"),
        [cluster_id for scope, cluster_id in exchange.state.meters if scope == exchange.scope],
    )
    own = watch.metric_data
    watch.metric_data = own + [
        MetricDatum(metrics.NAMESPACE, name, 0, [{"Name": "ClusterId", "Value": each}], None, "Count")
        for each in ids
        for name in metrics.METRICS
    ]
    try:
        return exchange.proceed()
    finally:
        watch.metric_data = own


def _put_alarm(exchange: Exchange) -> Reply:
    alarms, name = exchange.backend("cloudwatch").alarms, exchange.members["AlarmName"]
    state = alarms[name].state_value if name in alarms else "INSUFFICIENT_DATA"
    if (reply := exchange.proceed()).status == 200 and alarms[name].namespace == metrics.NAMESPACE:
        if can_evaluate(alarms[name]):
            alarms[name].state_value, alarms[name].evaluated_until = state, exchange.now
        else:
            log_line(
                logging.WARNING,
                f"The alarm {name} is not evaluated: it needs a known metric, a statistic and a fixed threshold.",
            )
    return reply


_ACTIONS = {
    "GetMetricData": _data,
    "GetMetricStatistics": _statistics,
    "ListMetrics": _list,
    "PutMetricAlarm": _put_alarm,
}
