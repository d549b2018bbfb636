"""A cluster's metrics, and the alarms on them."""

import datetime
import random

import pytest

from tests.account.support import Inbox, add_rule
from tests.slurm.support import Site
from tests.support import get_cluster, listed, refused

HOUR = datetime.timedelta(hours=1)


@pytest.fixture
def site(emulator):
    return Site(emulator).group(least=1, most=4).queue()


@pytest.fixture
def watch(emulator):
    return emulator.client("cloudwatch")


def metric(emulator, name):
    dimensions = [{"Name": "ClusterId", "Value": get_cluster(emulator.client())["id"]}]
    return {"Namespace": "AWS/PCS", "MetricName": name, "Dimensions": dimensions}


def put_alarm(emulator, name="idle", **changes):
    rule = {"Statistic": "Maximum", "Period": 60, "EvaluationPeriods": 1, "Threshold": 0}
    members = metric(emulator, "IdleCapacity") | rule | {"ComparisonOperator": "GreaterThanThreshold"} | changes
    emulator.client("cloudwatch").put_metric_alarm(AlarmName=name, **members)


def states(watch):
    return [alarm["StateValue"] for alarm in watch.describe_alarms()["MetricAlarms"]]


def test_a_month_of_metrics_can_be_listed_and_read(emulator, site):
    watch, start = emulator.client("cloudwatch"), emulator.now()
    emulator.submit_job("jobs", "sleep 1d")
    emulator.advance(30 * 86_400)
    listed = watch.list_metrics(Namespace="AWS/PCS")["Metrics"]
    queries = [
        {"Id": f"m{n}", "MetricStat": {"Metric": metric, "Period": 60, "Stat": "Sum"}}
        for n, metric in enumerate(listed)
    ]
    results = watch.get_metric_data(
        MetricDataQueries=queries,
        StartTime=start + datetime.timedelta(days=0.5),
        EndTime=start + datetime.timedelta(days=1.5),
    )
    assert {each["Label"]: (each["Values"][-1], each["Values"][0]) for each in results["MetricDataResults"]} == {
        "ActualCapacity": (1, 1),
        "CapacityUtilization": (1, 0),
        "DesiredCapacity": (1, 1),
        "IdleCapacity": (0, 1),
        "UtilizedCapacity": (1, 0),
    }


@pytest.mark.parametrize("timing", ["fast", "instant", "manual", "realistic"])
@pytest.mark.parametrize("script", ["sleep 2", "sleep 3600"])
def test_a_job_that_ran_shows_in_the_metrics_and_to_an_alarm(emulator, site, watch, timing, script):
    inbox = Inbox(emulator)
    emulator.advance(70 - emulator.now().second)
    put_alarm(emulator, MetricName="UtilizedCapacity", AlarmActions=[inbox.topic])
    emulator.configure(timing=timing)
    start = emulator.now()
    emulator.submit_job("jobs", script)
    emulator.settle(jobs=True)
    asked = metric(emulator, "UtilizedCapacity") | {"Period": 7200, "Statistics": ["Maximum"], "StartTime": start}
    for _ in range(2):
        points = watch.get_metric_statistics(**asked, EndTime=start + 2 * HOUR)["Datapoints"]
        assert max(point["Maximum"] for point in points) == 1
        emulator.advance(600)
    assert (len(inbox.messages()), states(watch)) == (1, ["OK"])


def test_short_jobs_do_not_hide_that_a_node_is_idle(emulator, site, watch):
    emulator.advance(70 - emulator.now().second)
    put_alarm(emulator, Statistic="Minimum", EvaluationPeriods=5)
    for _ in range(10):
        emulator.submit_job("jobs", "sleep 1")
        emulator.advance(60)
    assert states(watch) == ["ALARM"]


def test_statistics_are_plain_or_extended(emulator, site, watch):
    asked = metric(emulator, "IdleCapacity") | {
        "Period": 7200,
        "StartTime": emulator.now() - HOUR,
        "EndTime": emulator.now(),
    }
    for both_or_none in ({}, {"Statistics": ["Sum"], "ExtendedStatistics": ["p50"]}):
        refused("InvalidParameterCombination", watch.get_metric_statistics, **asked, **both_or_none)
    (point,) = watch.get_metric_statistics(**asked, ExtendedStatistics=["p0", "p100"])["Datapoints"]
    assert point["ExtendedStatistics"] == {"p0": 0, "p100": 1}


def test_metric_data_comes_in_pages(emulator, site, watch):
    start = emulator.now()
    emulator.advance(3600)
    wanted = {"Metric": metric(emulator, "IdleCapacity"), "Period": 600, "Stat": "Average"}
    asked = {"MetricDataQueries": [{"Id": name, "MetricStat": wanted} for name in "ab"], "StartTime": start}
    asked["EndTime"] = start + datetime.timedelta(minutes=29)
    pages = [
        page["MetricDataResults"] for page in watch.get_paginator("get_metric_data").paginate(**asked, MaxDatapoints=4)
    ]
    assert [[(len(result["Values"]), result["StatusCode"]) for result in page] for page in pages] == [
        [(3, "Complete"), (1, "PartialData")],
        [(0, "Complete"), (2, "Complete")],
    ]


@pytest.mark.parametrize(
    "missing, state",
    [("missing", "INSUFFICIENT_DATA"), ("breaching", "ALARM"), ("notBreaching", "OK"), ("ignore", "INSUFFICIENT_DATA")],
)
@pytest.mark.parametrize(
    "slip", ["another dimension", "no dimension", "a name for the id", "another name", "another unit"]
)
def test_an_alarm_on_a_metric_that_nobody_reports_treats_it_as_missing(emulator, site, watch, missing, state, slip):
    own = metric(emulator, "IdleCapacity")["Dimensions"]
    changes = {
        "another dimension": {"Dimensions": [*own, {"Name": "QueueName", "Value": "jobs"}]},
        "no dimension": {"Dimensions": []},
        "a name for the id": {"Dimensions": [{"Name": "ClusterId", "Value": "demo"}]},
        "another name": {"MetricName": "IdleInstances"},
        "another unit": {"Unit": "Percent"},
    }[slip]
    put_alarm(emulator, TreatMissingData=missing, **changes)
    emulator.advance(600)
    assert states(watch) == [state]


def test_an_action_that_fails_is_listed_and_spoils_nothing_else(emulator, site, watch):
    inbox = Inbox(emulator)
    ordered = emulator.client("sns").create_topic(Name="a.fifo", Attributes={"FifoTopic": "true"})["TopicArn"]
    put_alarm(emulator, "first", AlarmActions=[ordered, f"{inbox.topic}-gone", inbox.topic])
    put_alarm(emulator, "second", AlarmActions=[inbox.topic])
    emulator.advance(600)
    assert (states(watch), len(inbox.messages())) == (["ALARM", "ALARM"], 2)
    assert listed(emulator) == [("delivery", ordered), ("delivery", f"{inbox.topic}-gone")]


def test_alarms_and_events_reach_a_queue_in_the_order_of_their_times(emulator, site):
    inbox = Inbox(emulator)
    put_alarm(emulator, Threshold=1, AlarmActions=[inbox.topic])
    add_rule(emulator, {"detail": {"state": ["running", "terminated"]}}, inbox.arn)
    emulator.scale("compute", 2)
    emulator.advance(3600)
    shown = [message.get("NewStateValue") or message["detail"]["state"] for message in inbox.messages()]
    assert shown == ["running", "ALARM", "terminated"]


@pytest.mark.parametrize("seed", range(6))
def test_an_alarms_changes_are_those_that_its_metric_gives_whenever_anybody_looks(emulator, site, watch, seed):
    """Against the plain reading: every period of the window worked out anew, for every minute."""
    chance = random.Random(seed)
    minutes = chance.choice([1, 2, 5])
    count = chance.randint(1, 4)
    needed = chance.randint(1, count)
    inbox = Inbox(emulator)
    emulator.advance(3600)
    start = emulator.now()
    window = {"Period": 60 * minutes, "EvaluationPeriods": count, "DatapointsToAlarm": needed}
    put_alarm(
        emulator, Statistic="Average", Threshold=1.5, AlarmActions=[inbox.topic], OKActions=[inbox.topic], **window
    )
    for _ in range(12):
        emulator.scale("compute", chance.randint(2, 4))
        emulator.advance(chance.choice([100, 700, 900, 5000]))
        if chance.random() < 0.5:
            watch.describe_alarms()
    span = {"StartTime": start - HOUR, "EndTime": emulator.now() + datetime.timedelta(seconds=1)}
    points = watch.get_metric_statistics(**metric(emulator, "IdleCapacity"), **span, Period=60, Statistics=["Sum"])[
        "Datapoints"
    ]
    expected = []
    for place, point in enumerate(points):
        periods = (points[place + 1 - minutes * (back + 1) : place + 1 - minutes * back] for back in range(count))
        breaches = sum(sum(part["Sum"] for part in period) / minutes > 1.5 for period in periods)
        state = "ALARM" if breaches >= needed else "OK"
        if point["Timestamp"] > start and (not expected or expected[-1][1] != state):
            expected.append((point["Timestamp"], state))
    heard = [
        (datetime.datetime.fromisoformat(message["StateChangeTime"]), message["NewStateValue"])
        for message in inbox.messages()
    ]
    assert (heard, len(expected) > 2) == (expected, True)
