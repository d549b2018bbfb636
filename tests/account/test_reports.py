"""Logs, metrics, events and the trail."""

import datetime
import gzip
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from pcs_emulator.kernel.outside import OutsideWork
from tests.slurm.support import Site
from tests.support import create_cluster, get_cluster, refused

ARN = "arn:aws:{}:us-east-1:123456789012:{}"


@pytest.fixture
def site(emulator):
    return Site(emulator).group(least=1, most=2).queue()


def deliver(emulator, log_type, destination):
    logs = emulator.client("logs")
    logs.put_delivery_source(name=log_type, resourceArn=get_cluster(emulator.client())["arn"], logType=log_type)
    made = logs.put_delivery_destination(
        name=log_type, deliveryDestinationConfiguration={"destinationResourceArn": destination}
    )
    logs.create_delivery(deliverySourceName=log_type, deliveryDestinationArn=made["deliveryDestination"]["arn"])


def rule_to_a_queue(emulator, pattern):
    url = emulator.client("sqs").create_queue(QueueName="inbox")["QueueUrl"]
    emulator.client("events").put_rule(Name="all", EventPattern=json.dumps(pattern))
    emulator.client("events").put_targets(Rule="all", Targets=[{"Id": "a", "Arn": ARN.format("sqs", "inbox")}])
    return url


@pytest.mark.parametrize("looks_often", [False, True])
def test_each_record_arrives_once_and_in_order_from_the_delivery_on(emulator, site, looks_often):
    logs = emulator.client("logs")
    logs.create_log_group(logGroupName="pcs")
    deliver(emulator, "PCS_SCALING_LOGS", ARN.format("logs", "log-group:pcs:*"))
    emulator.limit_capacity("c6i.2xlarge", 0)
    for step in (
        lambda: emulator.interrupt("compute-1", "health"),
        lambda: emulator.limit_capacity("c6i.2xlarge", None),
        emulator.settle,
    ):
        step()
        if looks_often:
            logs.describe_log_groups()
    stream = f"AWSLogs/PCS/{get_cluster(site.pcs)['id']}/node_lifecycle.log"
    events = logs.get_log_events(logGroupName="pcs", logStreamName=stream)["events"]
    assert ["{status_code} {reason_code}".format(**json.loads(event["message"])) for event in events] == [
        "PENDING_REPLACEMENT EC2_HEALTH_CHECK_FAILED",
        "TERMINATED UNHEALTHY_NODE",
        "LAUNCH_FAILED INSUFFICIENT_CAPACITY",
        "LAUNCHED MAINTAIN_MIN_CAPACITY",
        "REGISTERED REGISTER_SUCCESS",
        "ACTIVE BOOTSTRAP_SUCCESS",
    ]
    assert events[-1]["timestamp"] == int(emulator.now().timestamp() * 1000)


def test_a_jobs_records_reach_a_bucket(emulator, site):
    s3 = emulator.client("s3")
    s3.create_bucket(Bucket="logs")
    for log_type in ("PCS_JOBCOMP_LOGS", "PCS_SCHEDULER_LOGS", "PCS_SCHEDULER_AUDIT_LOGS"):
        deliver(emulator, log_type, "arn:aws:s3:::logs")
    emulator.submit_job("jobs", "exit 2")
    emulator.settle(jobs=True)
    keys = [each["Key"] for each in s3.list_objects_v2(Bucket="logs")["Contents"]]
    files = {
        key.split("/")[4]: gzip.decompress(s3.get_object(Bucket="logs", Key=key)["Body"].read()).splitlines()
        for key in keys
    }
    assert {name: len(lines) for name, lines in files.items()} == {
        "jobcomp_25.11": 1,
        "slurmctld_25.11": 3,
        "slurmctld_25.11_audit": 1,
    }
    fields = json.loads(files["jobcomp_25.11"][0])["fields"]
    assert (fields["exit_code_status"], fields["node_details"][0]["instance_id"]) == (
        2,
        emulator.nodes("demo")[0].instance_id,
    )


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


def test_rules_get_spot_warnings_state_changes_and_changing_calls(emulator, site):
    url = rule_to_a_queue(emulator, {"source": ["aws.ec2", "aws.pcs"]})
    emulator.interrupt("compute-1")
    site.pcs.tag_resource(resourceArn=get_cluster(site.pcs)["arn"], tags={"a": "b"})
    messages = emulator.client("sqs").receive_message(QueueUrl=url, MaxNumberOfMessages=10)["Messages"]
    details = [json.loads(message["Body"])["detail"] for message in messages]
    shown = [each.get("instance-action") or each.get("state") or each["eventName"] for each in details]
    assert shown == ["terminate", "shutting-down", "terminated", "pending", "running", "TagResource"]


def test_a_long_poll_wakes_when_a_deadline_makes_a_message(emulator, site, monkeypatch):
    is_waiting = threading.Event()
    unlocked = OutsideWork.unlocked
    monkeypatch.setattr(OutsideWork, "unlocked", lambda outside: is_waiting.set() or unlocked(outside))
    emulator.scale("compute", 2)
    url = rule_to_a_queue(emulator, {"detail": {"state": ["terminated"]}})
    with ThreadPoolExecutor() as pool:
        poll = pool.submit(emulator.client("sqs").receive_message, QueueUrl=url, WaitTimeSeconds=20)
        assert is_waiting.wait(60)
        emulator.advance(600)
        assert len(poll.result()["Messages"]) == 1


def test_the_trail_has_callers_replies_and_errors_in_pages_and_no_secret(emulator, site):
    node = emulator.client("pcs", aws_access_key_id=emulator.nodes("demo")[0].instance_id)
    secret = node.register_compute_node_group_instance(clusterIdentifier="demo", bootstrapId="1")["sharedSecret"]
    refused("ConflictException", create_cluster, site.pcs)
    lookup = emulator.client("cloudtrail").get_paginator("lookup_events")
    pages = lookup.paginate(LookupAttributes=[{"AttributeKey": "ReadOnly", "AttributeValue": "false"}], MaxResults=2)
    failed, registered, *_, created = records = [json.loads(text) for text in pages.search("Events[].CloudTrailEvent")]
    assert (len(records), failed["errorCode"], registered["userIdentity"]["type"]) == (
        5,
        "ConflictException",
        "AssumedRole",
    )
    assert (created["responseElements"]["cluster"]["name"], secret in json.dumps(records)) == ("demo", False)
