"""Events, their targets, and the trail."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from pcs_emulator.kernel.outside import OutsideWork
from tests.account.support import ARN, Inbox, add_rule, subscriber
from tests.cloudformation.support import body
from tests.slurm.support import Site
from tests.support import create_cluster, create_group, get_cluster, listed, refused


@pytest.fixture
def site(emulator):
    return Site(emulator).group(least=1, most=2).queue()


def rule_to_a_queue(emulator, pattern):
    inbox = Inbox(emulator)
    add_rule(emulator, pattern, inbox.arn)
    return inbox.url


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


RUNNING = {"detail": {"state": ["running"]}}
PATHS = {"state": "$.detail.state", "all": "$.detail", "gone": "$.detail.absent", "kind": "$.detail-type"}


def shaped(template):
    return {"InputTransformer": {"InputPathsMap": PATHS, "InputTemplate": template}}


@pytest.mark.parametrize("way", ["arn", "topic"])
@pytest.mark.parametrize(
    "shape, text",
    [
        ({"Input": '{"fixed": 1}'}, '{"fixed": 1}'),
        ({"InputPath": "$.detail"}, '{"instance-id": "ID", "state": "running"}'),
        ({"InputPath": "$.account"}, '"123456789012"'),
        (shaped('{"a": <state>, "b": "is <state>", "c": <gone>}'), '{"a": "running", "b": "is running", "c": ""}'),
        (shaped('{"a": "\\"", "b": <all>}'), '{"a": "\\"", "b": {"instance-id":"ID","state":"running"}}'),
        (shaped('"<all> by <aws.events.rule-name>"'), '"{instance-id:ID,state:running} by all"'),
        (shaped("[!] <kind>: <state> <b>"), "[!] EC2 Instance State-change Notification: running <b>"),
    ],
)
def test_a_target_gets_the_input_that_it_asks_for(emulator, site, way, shape, text):
    inbox = Inbox(emulator)
    add_rule(emulator, RUNNING, {"Arn": getattr(inbox, way)} | shape)
    emulator.scale("compute", 2)
    assert inbox.texts() == [text.replace("ID", emulator.nodes("demo")[1].instance_id)]


def test_a_target_may_shape_its_input_in_one_way(emulator):
    target = {"Arn": Inbox(emulator).arn, "Input": "{}", "InputPath": "$.detail"}
    refused("ValidationException", add_rule, emulator, RUNNING, target)


def test_an_event_is_whole_in_a_queue_a_topic_a_log_group_and_on_another_bus(emulator, site):
    events = emulator.client("events")
    logs = emulator.client("logs")
    inbox = Inbox(emulator)
    logs.create_log_group(logGroupName="/aws/events/all")
    bus = events.create_event_bus(Name="other")["EventBusArn"]
    events.put_rule(Name="on", EventBusName="other", EventPattern=json.dumps(RUNNING))
    events.put_targets(Rule="on", EventBusName="other", Targets=[{"Id": "a", "Arn": inbox.arn}])
    add_rule(emulator, RUNNING, inbox.arn, inbox.topic, ARN.format("logs", "log-group:/aws/events/all"), bus)
    emulator.scale("compute", 2)
    when = emulator.now()
    emulator.advance(86_400)
    first, *others = inbox.messages()
    (logged,) = logs.filter_log_events(logGroupName="/aws/events/all")["events"]
    assert [*others, json.loads(logged["message"])] == [first] * 3
    assert list(first) == ["version", "id", "account", "region", "detail-type", "source", "time", "resources", "detail"]
    assert (first["account"], logged["timestamp"] // 1000) == ("123456789012", int(when.timestamp()))


def test_a_users_own_event_is_treated_alike(emulator):
    inbox = Inbox(emulator)
    add_rule(emulator, {"source": ["app"]}, inbox.topic)
    emulator.client("events").put_events(Entries=[{"Source": "app", "DetailType": "done", "Detail": "{}"}])
    (event,) = inbox.messages()
    assert (event["account"], event["time"][-1], "ingestion-time" in event) == ("123456789012", "Z", False)


def test_a_receiver_that_refuses_is_listed_and_the_others_get_theirs(emulator, site):
    sns = emulator.client("sns")
    gone = ARN.format("sqs", "gone")
    sns.subscribe(TopicArn=sns.create_topic(Name="inbox")["TopicArn"], Protocol="sqs", Endpoint=gone)
    inbox = Inbox(emulator)
    sns.subscribe(TopicArn=inbox.topic, Protocol="email", Endpoint="a@example.invalid")
    ordered = sns.create_topic(Name="a.fifo", Attributes={"FifoTopic": "true"})["TopicArn"]
    function = ARN.format("lambda", "function:f")
    add_rule(emulator, RUNNING, ordered, function, {"Arn": inbox.arn, "InputPath": "$.["}, inbox.topic)
    emulator.scale("compute", 2)
    assert len(inbox.messages()) == 1
    assert listed(emulator) == [("delivery", arn) for arn in (ordered, function, inbox.arn, gone, "a@example.invalid")]


@pytest.mark.parametrize("step", ["interrupt", "advance", "settle", "call"])
def test_an_http_subscriber_has_heard_when_the_step_that_caused_it_returns(emulator, site, step):
    emulator.scale("compute", 2)
    emulator.settle()
    group = {"clusterIdentifier": "demo", "computeNodeGroupIdentifier": "compute"}
    with subscriber(emulator) as (topic, heard):
        add_rule(emulator, {"detail": {"state": ["terminated"]}}, topic)
        if step == "interrupt":
            emulator.interrupt("compute-1")
        elif step == "advance":
            emulator.advance(600)
        elif step == "call":
            emulator.client("ec2").terminate_instances(InstanceIds=[emulator.nodes("demo")[0].instance_id])
        else:
            site.pcs.delete_queue(clusterIdentifier="demo", queueIdentifier="jobs")
            emulator.settle()
            site.pcs.delete_compute_node_group(**group)
            emulator.settle()
        notification = heard.get_nowait()
    assert notification["Timestamp"][:19] == json.loads(notification["Message"])["time"][:19]


def test_a_subscriber_that_calls_back_hears_all_in_order(emulator, site):
    def tag_the_cluster():
        site.pcs.tag_resource(resourceArn=get_cluster(site.pcs)["arn"], tags={"heard": "yes"})

    with subscriber(emulator, tag_the_cluster) as (topic, heard):
        add_rule(emulator, {"detail-type": ["EC2 Instance State-change Notification"]}, topic)
        emulator.interrupt("compute-1")
        states = [json.loads(heard.get_nowait()["Message"])["detail"]["state"] for _ in range(4)]
    assert (states, listed(emulator)) == (["shutting-down", "terminated", "pending", "running"], [])


@pytest.mark.pcs(timing="fast")
def test_an_http_subscriber_hears_of_what_the_wall_clock_brings_about(emulator):
    site = Site(emulator)
    with subscriber(emulator) as (topic, heard):
        add_rule(emulator, RUNNING, topic)
        create_group(site.pcs, least=1)
        assert json.loads(heard.get(timeout=60)["Message"])["detail"]["state"] == "running"
    *_, ticker = [thread for thread in threading.enumerate() if thread.name == "pcs-ticker"]
    emulator.reset()
    ticker.join(60)
    assert not ticker.is_alive()


@pytest.mark.pcs(timing="fast")
def test_it_hears_while_a_custom_resource_is_at_work(emulator):
    site = Site(emulator)
    with subscriber(emulator) as (topic, heard):
        add_rule(emulator, RUNNING, topic)
        has_heard = threading.Event()
        emulator.register_custom_resource("Custom::Slow", lambda event: {"Heard": has_heard.wait(60)})
        template = body({"Slow": {"Type": "Custom::Slow", "Properties": {"ServiceToken": "unused"}}})
        emulator.client("cloudformation").create_stack(StackName="slow", TemplateBody=template)
        create_group(site.pcs, least=1)
        assert heard.get(timeout=30)
        has_heard.set()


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
