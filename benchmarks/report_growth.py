"""The cost of reports at one size and at ten times that size."""

import time
from functools import partial

from benchmarks.timing import at_two_sizes
from pcs_emulator import Emulator
from tests.account.support import Inbox, add_rule
from tests.slurm.support import Site
from tests.support import get_cluster


def _alarm(emulator, period, periods):
    """A node comes and goes in each tenth of the window, for two windows."""
    site = Site(emulator).group().queue()
    watch = emulator.client("cloudwatch")
    metric = {"Namespace": "AWS/PCS", "MetricName": "IdleCapacity"}
    metric["Dimensions"] = [{"Name": "ClusterId", "Value": get_cluster(site.pcs)["id"]}]
    rule = {"Statistic": "Average", "Threshold": 0, "ComparisonOperator": "GreaterThanThreshold"}
    watch.put_metric_alarm(AlarmName="idle", Period=period, EvaluationPeriods=periods, **metric, **rule)
    for _ in range(20):
        emulator.scale("compute", 1)
        emulator.advance(period * periods / 10)
    yield
    assert watch.describe_alarms()["MetricAlarms"][0]["StateValue"] != "INSUFFICIENT_DATA"


def alarm_of_many_periods(emulator, count):
    """An alarm over as many periods of an hour"""
    return _alarm(emulator, 3600, count)


def alarm_of_a_long_period(emulator, count):
    """An alarm over one period of as many hours"""
    return _alarm(emulator, 3600 * count, 1)


def _events(emulator, count, way):
    Site(emulator, size="LARGE").group(most=count).queue()
    inbox = Inbox(emulator)
    add_rule(emulator, {"source": ["aws.ec2"]}, getattr(inbox, way))
    sqs = emulator.client("sqs")
    emulator.scale("compute", count)
    emulator.advance(1000)
    yield
    assert len(sqs.receive_message(QueueUrl=inbox.url, MaxNumberOfMessages=10)["Messages"]) == 10
    counted = sqs.get_queue_attributes(QueueUrl=inbox.url, AttributeNames=["All"])["Attributes"]
    assert counted["ApproximateNumberOfMessages"] == str(4 * count - 10)


def events_into_a_queue(emulator, count):
    """Four events for each of as many nodes, into a queue"""
    return _events(emulator, count, "arn")


def events_through_a_topic(emulator, count):
    """The same through a topic"""
    return _events(emulator, count, "topic")


SIZES = {alarm_of_many_periods: 16, alarm_of_a_long_period: 16, events_into_a_queue: 200, events_through_a_topic: 200}


def _milliseconds(work, count):
    """The work prepares up to its `yield`. The rest first looks, and so pays for all."""
    with Emulator() as emulator:
        steps = work(emulator, count)
        next(steps)
        start = time.perf_counter()
        next(steps, None)
        return 1000 * (time.perf_counter() - start)


def ten_times_the_reports():
    for work, count in SIZES.items():
        yield f"{work.__doc__}, ms", at_two_sizes(partial(_milliseconds, work), count, 3)
