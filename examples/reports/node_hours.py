"""Three ways to work out a cluster's node-hours from what it reports. Nothing here knows of the emulator."""

import datetime
import json

import boto3


def _hours(changes):
    """Of pairs of a time in seconds and whether an instance started or ended then. Every instance has ended."""
    return sum(-time if has_started else time for time, has_started in changes) / 3600


def from_the_scaling_log(log_group):
    pages = boto3.client("logs").get_paginator("filter_log_events").paginate(logGroupName=log_group)
    records = [json.loads(message) for message in pages.search("events[].message")]
    return _hours(
        (record["event_timestamp"] / 1000, record["status_code"] == "LAUNCHED")
        for record in records
        if record["status_code"] in ("LAUNCHED", "TERMINATED")
    )


def from_the_metrics(cluster_id, start, end):
    points = boto3.client("cloudwatch").get_metric_statistics(
        Namespace="AWS/PCS",
        MetricName="ActualCapacity",
        Dimensions=[{"Name": "ClusterId", "Value": cluster_id}],
        StartTime=start,
        EndTime=end,
        Period=3600,
        Statistics=["Sum"],
    )["Datapoints"]
    return sum(point["Sum"] for point in points) / 60


def from_ec2_events(queue_url):
    return _hours(
        (datetime.datetime.fromisoformat(event["time"]).timestamp(), event["detail"]["state"] == "running")
        for event in drain(queue_url)
    )


def drain(queue_url):
    sqs = boto3.client("sqs")
    while messages := sqs.receive_message(QueueUrl=queue_url, MaxNumberOfMessages=10).get("Messages"):
        for message in messages:
            yield json.loads(message["Body"])
            sqs.delete_message(QueueUrl=queue_url, ReceiptHandle=message["ReceiptHandle"])
