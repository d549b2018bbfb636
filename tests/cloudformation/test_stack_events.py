"""The order and the times of a stack's events."""

from itertools import pairwise

import pytest

from pcs_emulator import DeployError
from tests.cloudformation.support import body, described, ref, resource, setting

HANDLE = {"Type": "AWS::CloudFormation::WaitConditionHandle"}


def events(cfn, name="stack"):
    return list(cfn.get_paginator("describe_stack_events").paginate(StackName=name).search("StackEvents"))[::-1]


@pytest.mark.parametrize("timing", ["fast", "instant", "manual"])
def test_times_rise_through_every_operation_and_no_nested_stack_shares_one(emulator, cfn, timing):
    emulator.configure(timing=timing)
    s3 = emulator.client("s3")
    s3.create_bucket(Bucket="templates")
    s3.put_object(Bucket="templates", Key="t", Body=body({"A": setting()}))
    nested = {"Nested": resource("CloudFormation::Stack", TemplateURL="https://templates.s3.amazonaws.com/t")}
    child = emulator.deploy(body({"A": setting(), **nested})).resources["Nested"].physical_id
    first_ended = events(cfn)[-1]["Timestamp"]
    with pytest.raises(DeployError):
        emulator.deploy(body({"A": setting("{{resolve:ssm:/absent}}"), **nested}))
    times = [event["Timestamp"] for event in events(cfn)]
    assert all(earlier < later for earlier, later in pairwise(times))
    assert not {event["Timestamp"] for event in events(cfn, child)} & set(times)
    assert described(cfn)["CreationTime"] <= times[0]
    assert first_ended < described(cfn)["LastUpdatedTime"] < times[-1]


def test_a_change_set_is_dated_after_the_events_before_it(emulator, cfn):
    """The CDK prints the events from that time on."""
    emulator.deploy(body({"A": setting()}))
    made = cfn.create_change_set(StackName="stack", ChangeSetName="c", TemplateBody=body({"A": setting("new")}))
    assert cfn.describe_change_set(ChangeSetName=made["Id"])["CreationTime"] > events(cfn)[-1]["Timestamp"]


def test_a_cancelled_update_turns_back_before_its_resources_stop(emulator, cfn):
    before = len(emulator.deploy(body({"Handle": HANDLE})).events)
    gate = resource("CloudFormation::WaitCondition", Handle=ref("Handle"), Timeout="900")
    cfn.update_stack(StackName="stack", TemplateBody=body({"Handle": HANDLE, "Gate": gate}))
    cfn.cancel_update_stack(StackName="stack")
    emulator.settle()
    assert [event["ResourceStatus"] for event in events(cfn)[before:]] == [
        "UPDATE_IN_PROGRESS",
        *["CREATE_IN_PROGRESS"] * 2,
        "UPDATE_ROLLBACK_IN_PROGRESS",
        "CREATE_FAILED",
        "UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS",
        "DELETE_IN_PROGRESS",
        "DELETE_COMPLETE",
        "UPDATE_ROLLBACK_COMPLETE",
    ]
