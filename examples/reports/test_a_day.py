import json
from pathlib import Path

import boto3
import node_hours
import pytest


def queue(name):
    url = boto3.client("sqs").create_queue(QueueName=name)["QueueUrl"]
    return url, f"arn:aws:sqs:us-east-1:123456789012:{name}"


def listen(cluster):
    """A log delivery, a rule and an alarm. Gives the queues of the last two."""
    logs, events, sns = boto3.client("logs"), boto3.client("events"), boto3.client("sns")
    logs.create_log_group(logGroupName="scaling")
    logs.put_delivery_source(name="scaling", resourceArn=cluster["arn"], logType="PCS_SCALING_LOGS")
    group = {"destinationResourceArn": "arn:aws:logs:us-east-1:123456789012:log-group:scaling"}
    destination = logs.put_delivery_destination(name="scaling", deliveryDestinationConfiguration=group)
    logs.create_delivery(deliverySourceName="scaling", deliveryDestinationArn=destination["deliveryDestination"]["arn"])

    (changes, changes_arn), (alerts, alerts_arn) = queue("changes"), queue("alerts")
    pattern = {"source": ["aws.ec2"], "detail": {"state": ["running", "terminated"]}}
    events.put_rule(Name="changes", EventPattern=json.dumps(pattern))
    events.put_targets(Rule="changes", Targets=[{"Id": "queue", "Arn": changes_arn}])

    topic = sns.create_topic(Name="alerts")["TopicArn"]
    sns.subscribe(TopicArn=topic, Protocol="sqs", Endpoint=alerts_arn, Attributes={"RawMessageDelivery": "true"})
    boto3.client("cloudwatch").put_metric_alarm(
        AlarmName="idle",
        Namespace="AWS/PCS",
        MetricName="IdleCapacity",
        Dimensions=[{"Name": "ClusterId", "Value": cluster["id"]}],
        Statistic="Minimum",
        Period=60,
        EvaluationPeriods=5,
        ComparisonOperator="GreaterThanThreshold",
        Threshold=0,
        AlarmActions=[topic],
    )
    return changes, alerts


@pytest.mark.pcs(timing="manual")
def test_a_day_of_jobs_with_a_shortage_has_the_same_node_hours_three_ways(pcs_emulator, pcs_client):
    pcs_emulator.deploy(Path(__file__).parents[1] / "jobs/cluster.yaml")
    cluster = pcs_client.get_cluster(clusterIdentifier="demo")["cluster"]
    (changes, alerts), start = listen(cluster), pcs_emulator.now()
    for hour in range(0, 24, 4):
        pcs_emulator.limit_capacity("c6i.2xlarge", 1 if hour == 8 else None)
        for _ in range(3):
            pcs_emulator.submit_job("jobs", "sleep 3450", cpus_per_task=4)
        pcs_emulator.advance(4 * 3600)

    # 15 instances boot for 150 s, run one job and idle for 600 s. The one in the shortage runs three.
    expected = pytest.approx((16 * 750 + 18 * 3450) / 3600, abs=0.02)
    assert node_hours.from_the_scaling_log("scaling") == expected
    assert node_hours.from_the_metrics(cluster["id"], start, pcs_emulator.now()) == expected
    assert node_hours.from_ec2_events(changes) == expected
    assert [alert["NewStateValue"] for alert in node_hours.drain(alerts)] == ["ALARM"] * 6
