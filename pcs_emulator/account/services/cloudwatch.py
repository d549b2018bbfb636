"""CloudWatch's answers for the namespace AWS/PCS."""

import datetime
from typing import NamedTuple

from pcs_emulator.account.exchange import Actions, Exchange, Members
from pcs_emulator.account.mirrors.alarms import Monitoring
from pcs_emulator.account.moto.objects import cluster_metric, kept, moment, timestamp
from pcs_emulator.account.reports import metrics
from pcs_emulator.account.reports.alarms import Evaluation, can_evaluate
from pcs_emulator.account.reports.metrics import NAMESPACE
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply

_MAX_STATISTICS_POINTS = 1440
_MAX_DATA_POINTS = 100_800


class _Point(NamedTuple):
    query: int  # Its place in the request.
    time: datetime.datetime
    value: float


def _periods(exchange: Exchange, metric: Members, asked: Members, most: int) -> dict[datetime.datetime, metrics.Tally]:
    """The values in each period that has any, by its start. `asked` has the period and the unit."""
    period = asked["Period"]
    start = timestamp(exchange.members["StartTime"])
    end = timestamp(exchange.members["EndTime"])
    if start >= end:
        raise Refusal("InvalidParameterValue", "The parameter StartTime must be less than the parameter EndTime.")
    if period % 60:
        raise Refusal("InvalidParameterValue", "The parameter Period must be a multiple of 60.")
    if (end - start) / period > most:
        message = f"The request covers more than {most} datapoints. Raise Period or shorten the range."
        raise Refusal("InvalidParameterCombination", message)
    dimensions = {dimension["Name"]: dimension["Value"] for dimension in metric.get("Dimensions", [])}
    cluster_id = metrics.cluster_id(metric.get("MetricName"), dimensions, asked.get("Unit"))
    periods = {}
    if meter := exchange.state.meters.get((exchange.scope, cluster_id)):
        for time in range(int(start // 60 * 60), int(end), period):
            if values := metrics.values(meter, metric["MetricName"], time, min(time + period, end), exchange.now):
                periods[moment(time)] = values
    return periods


def _check_statistics(*names: str) -> None:
    for name in names:
        if not metrics.is_statistic(name):
            raise Refusal("InvalidParameterValue", f"The emulator has no statistic {name:.100} for {NAMESPACE}.")


def _statistics(exchange: Exchange) -> Reply | None:
    given = exchange.members
    if given["Namespace"] != NAMESPACE:
        return None
    plain = given.get("Statistics", [])
    extended = given.get("ExtendedStatistics", [])
    if bool(plain) == bool(extended):
        raise Refusal("InvalidParameterCombination", "Give either Statistics or ExtendedStatistics, but not both.")
    _check_statistics(*plain, *extended)
    points = []
    for time, values in _periods(exchange, given, given, _MAX_STATISTICS_POINTS).items():
        point = {"Timestamp": time, "Unit": metrics.UNIT, **{name: metrics.statistic(name, values) for name in plain}}
        point["ExtendedStatistics"] = {name: metrics.statistic(name, values) for name in extended} or None
        points.append(point)
    return exchange.reply(Label=given["MetricName"], Datapoints=points)


def _data(exchange: Exchange) -> Reply | None:
    queries = exchange.members["MetricDataQueries"]
    namespaces = {query.get("MetricStat", {}).get("Metric", {}).get("Namespace") for query in queries}
    if NAMESPACE not in namespaces:
        return None
    if len(namespaces) > 1:
        raise Refusal("NotImplemented", f"Expressions and other namespaces beside {NAMESPACE} are not implemented.")
    queries = [query for query in queries if query.get("ReturnData", True)]
    points = [point for place, query in enumerate(queries) for point in _points(exchange, place, query["MetricStat"])]
    size = exchange.members.get("MaxDatapoints") or _MAX_DATA_POINTS
    page = exchange.page(points, exchange.members.get("NextToken"), size, "InvalidNextToken")
    results = [_result(query) for query in queries]
    for point in page.items:
        results[point.query]["Timestamps"].append(point.time)
        results[point.query]["Values"].append(point.value)
    if page.token:
        for point in points[points.index(page.items[-1]) + 1 :]:
            results[point.query]["StatusCode"] = "PartialData"
    return exchange.reply(MetricDataResults=results, Messages=[], NextToken=page.token)


def _points(exchange: Exchange, place: int, wanted: Members) -> list[_Point]:
    _check_statistics(wanted["Stat"])
    periods = _periods(exchange, wanted["Metric"], wanted, _MAX_DATA_POINTS)
    times = sorted(periods, reverse=exchange.members.get("ScanBy") != "TimestampAscending")
    return [_Point(place, time, metrics.statistic(wanted["Stat"], periods[time])) for time in times]


def _result(query: Members) -> Members:
    label = query.get("Label", query["MetricStat"]["Metric"].get("MetricName"))
    return {"Id": query["Id"], "Label": label, "StatusCode": "Complete", "Timestamps": [], "Values": []}


def _list(exchange: Exchange) -> Reply:
    """moto filters and pages them among its own."""
    watch = exchange.backend("cloudwatch")
    cluster_ids = [cluster_id for scope, cluster_id in exchange.state.meters if scope == exchange.scope]
    ours = [cluster_metric(NAMESPACE, name, cluster_id) for cluster_id in cluster_ids for name in metrics.METRICS]
    motos = watch.metric_data
    watch.metric_data = motos + ours
    try:
        return exchange.proceed()
    finally:
        watch.metric_data = motos


def _put_alarm(exchange: Exchange) -> Reply:
    alarms = exchange.backend("cloudwatch").alarms
    name = exchange.members["AlarmName"]
    state = alarms[name].state_value if name in alarms else "INSUFFICIENT_DATA"
    reply = exchange.proceed()
    if reply.status != 200:
        return reply
    if can_evaluate(alarms[name]):
        alarms[name].state_value = state
        kept(alarms[name], Monitoring).evaluation = Evaluation(alarms[name], exchange.now)
    else:
        detail = f"It is never evaluated. That takes one metric of {NAMESPACE}, whole minutes and a fixed threshold."
        exchange.state.unchecked.add("setting", f"alarm {name}", detail)
    return reply


ACTIONS: Actions = {
    "GetMetricData": _data,
    "GetMetricStatistics": _statistics,
    "ListMetrics": _list,
    "PutMetricAlarm": _put_alarm,
}
