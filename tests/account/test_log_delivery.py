"""A cluster's logs in log groups, buckets and Firehose."""

import datetime
import gzip
import json
import re

import pytest

from tests.account.support import ARN
from tests.slurm.support import Site
from tests.support import create_all, get_cluster, listed, refused

BUCKET = "arn:aws:s3:::logs"


@pytest.fixture
def site(emulator):
    emulator.client("s3").create_bucket(Bucket="logs")
    return Site(emulator).group(least=1, most=2).queue()


def deliver(emulator, log_type, destination, **members):
    logs = emulator.client("logs")
    logs.put_delivery_source(name=log_type, resourceArn=get_cluster(emulator.client())["arn"], logType=log_type)
    place = {"destinationResourceArn": destination}
    arn = logs.put_delivery_destination(name=log_type, deliveryDestinationConfiguration=place)["deliveryDestination"][
        "arn"
    ]
    return logs.create_delivery(deliverySourceName=log_type, deliveryDestinationArn=arn, **members)["delivery"]


def stored(emulator, unpack=gzip.decompress):
    """Each record in the bucket, after its key."""
    s3 = emulator.client("s3")
    keys = [item["Key"] for item in s3.list_objects_v2(Bucket="logs").get("Contents", [])]
    bodies = {key: unpack(s3.get_object(Bucket="logs", Key=key)["Body"].read()) for key in keys}
    return [(key, json.loads(line)) for key, body in bodies.items() for line in body.splitlines()]


def hour_of(record):
    return f"{datetime.datetime.fromtimestamp(record['event_timestamp'] / 1000, datetime.UTC):%Y/%m/%d/%H}"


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


@pytest.mark.parametrize(
    "log_type, place, count",
    [
        ("SCALING", "node_lifecycle/HOUR/PCS_ID_node_lifecycle_STAMP_", 4),
        ("SCHEDULER", "slurmctld/25.11/HOUR/PCS_slurmctld_25.11_STAMP_ID_", 3),
        ("SCHEDULER_AUDIT", "scheduler_audit/slurmctld/HOUR/PCS_slurmctld_25.11_audit_STAMP_ID_", 1),
        ("JOBCOMP", "jobcomp/25.11/HOUR/PCS_jobcomp_25.11_STAMP_ID_", 1),
    ],
)
def test_records_lie_at_their_keys_with_the_fields_that_the_delivery_names(emulator, site, log_type, place, count):
    delivery = deliver(emulator, f"PCS_{log_type}_LOGS", f"{BUCKET}/team")
    emulator.submit_job("jobs", "exit 2", required_nodes=["compute-2"])
    emulator.advance(7200)
    records = stored(emulator)
    assert (len(records), delivery["s3DeliveryConfiguration"]) == (count, {"enableHiveCompatiblePath": False})
    for key, record in records:
        start = f"team/AWSLogs/123456789012/PCS/us-east-1/ID/{place}".replace("ID", record["resource_id"])
        start = start.replace("HOUR", hour_of(record)).replace("STAMP", hour_of(record).replace("/", "-"))
        assert re.fullmatch(rf"{re.escape(start)}\w+\.log\.gz", key)
        assert list(record) == delivery["recordFields"]


def test_a_completion_has_the_exit_code_and_the_instance(emulator, site):
    deliver(emulator, "PCS_JOBCOMP_LOGS", BUCKET)
    emulator.submit_job("jobs", "exit 2")
    emulator.settle(jobs=True)
    ((_, record),) = stored(emulator)
    assert record["fields"]["exit_code_status"] == 2
    assert record["fields"]["node_details"][0]["instance_id"] == emulator.nodes("demo")[0].instance_id


@pytest.mark.parametrize("looks_often", [False, True])
@pytest.mark.parametrize("through_firehose", [False, True])
def test_each_record_is_in_the_folder_of_its_own_hour(emulator, site, looks_often, through_firehose):
    destination = BUCKET
    if through_firehose:
        bucket = {"BucketARN": BUCKET, "RoleARN": "arn:aws:iam::123456789012:role/firehose"}
        made = emulator.client("firehose").create_delivery_stream(
            DeliveryStreamName="f", ExtendedS3DestinationConfiguration=bucket
        )
        destination = made["DeliveryStreamARN"]
    deliver(emulator, "PCS_JOBCOMP_LOGS", destination)
    for _ in range(3):
        emulator.submit_job("jobs", "sleep 10")
        emulator.advance(40_000)
        if looks_often:
            emulator.client("s3").list_buckets()
    records = stored(emulator, bytes if through_firehose else gzip.decompress)
    assert [(hour_of(record) in key, record["fields"]["job_id"]) for key, record in records] == [
        (True, 1),
        (True, 2),
        (True, 3),
    ]
    assert listed(emulator) == []


def test_a_delivery_has_only_the_fields_that_it_asks_for(emulator, site):
    deliver(emulator, "PCS_SCALING_LOGS", BUCKET, recordFields=["description", "colour"])
    emulator.scale("compute", 2)
    assert stored(emulator)[0][1] == {"description": "An instance was launched at the scheduler's request."}
    assert listed(emulator) == [("field", "the record field colour of the delivery from PCS_SCALING_LOGS")]


def test_before_25_11_audit_lines_are_in_the_schedulers_log(emulator, pcs):
    emulator.client("s3").create_bucket(Bucket="logs")
    create_all(emulator, pcs, version="25.05")
    deliver(emulator, "PCS_SCHEDULER_LOGS", BUCKET)
    emulator.submit_job("jobs")
    assert re.fullmatch(r"\[[-\d]{10}T[:.\d]{12}\+00:00\] AUDIT_RPCS: .*\n", stored(emulator)[0][1]["message"])


@pytest.mark.parametrize(
    "absent", [f"{BUCKET}-gone", ARN.format("logs", "log-group:gone"), ARN.format("firehose", "deliverystream/gone")]
)
def test_records_for_a_receiver_that_is_gone_are_listed(emulator, site, absent):
    deliver(emulator, "PCS_SCALING_LOGS", absent)
    emulator.scale("compute", 2)
    assert listed(emulator) == [("delivery", absent)]


def test_a_metric_filter_is_listed(emulator, site):
    logs = emulator.client("logs")
    logs.create_log_group(logGroupName="pcs")
    count = {"metricName": "Steps", "metricNamespace": "Own", "metricValue": "1"}
    logs.put_metric_filter(
        logGroupName="pcs", filterName="steps", filterPattern="ACTIVE", metricTransformations=[count]
    )
    deliver(emulator, "PCS_SCALING_LOGS", ARN.format("logs", "log-group:pcs"))
    emulator.scale("compute", 2)
    assert listed(emulator) == [("setting", "metric filter steps")]


def test_the_ends_of_a_delivery_stay_until_it_is_deleted(emulator, site):
    logs = emulator.client("logs")
    delivery = deliver(emulator, "PCS_SCALING_LOGS", BUCKET)
    deletions = (logs.delete_delivery_source, logs.delete_delivery_destination)
    for delete in deletions:
        refused("ConflictException", delete, name="PCS_SCALING_LOGS")
    logs.delete_delivery(id=delivery["id"])
    for delete in deletions:
        delete(name="PCS_SCALING_LOGS")
    assert logs.describe_delivery_sources()["deliverySources"] == []
