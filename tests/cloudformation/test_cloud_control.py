import json

import pytest

from tests.cloudformation.support import lone_cluster
from tests.support import NO_RETRIES, PROFILE, SUBNET, TEMPLATE, refused, statuses

CLUSTER = {"TypeName": "AWS::PCS::Cluster"}


@pytest.fixture
def control(emulator):
    return emulator.client("cloudcontrol", config=NO_RETRIES)


@pytest.fixture
def finished(emulator, control):
    def finished(reply):
        assert reply["ProgressEvent"]["OperationStatus"] == "IN_PROGRESS"
        emulator.settle()
        return control.get_resource_request_status(RequestToken=reply["ProgressEvent"]["RequestToken"])["ProgressEvent"]

    return finished


def state(**properties):
    return json.dumps(lone_cluster(**properties)["Properties"])


@pytest.fixture
def cluster(control, finished):
    made = finished(control.create_resource(**CLUSTER, DesiredState=state(Tags={"keepCase": "1"})))
    return CLUSTER | {"Identifier": made["Identifier"]}


def read(control, resource):
    text = control.get_resource(**resource)["ResourceDescription"]["Properties"]
    assert "null" not in text
    return json.loads(text)


def patch(*steps):
    return json.dumps([dict(zip(("op", "path", "value"), step, strict=False)) for step in steps])


def test_the_three_types_live_through_cloud_control(emulator, control, finished, cluster):
    inside = {"ClusterId": read(control, cluster)["Id"]}
    group = inside | {
        "Name": "compute",
        "SubnetIds": [SUBNET],
        "IamInstanceProfileArn": PROFILE,
        "CustomLaunchTemplate": {"TemplateId": TEMPLATE, "Version": "1"},
        "InstanceConfigs": [{"InstanceType": "g5.xlarge"}],
        "ScalingConfiguration": {"MinInstanceCount": 0, "MaxInstanceCount": 1},
        "SlurmConfiguration": {"GresCustomSettings": [{"AutoDetect": "nvml"}]},
    }
    made = [cluster]
    for kind, desired in (("AWS::PCS::ComputeNodeGroup", group), ("AWS::PCS::Queue", inside)):
        arn = finished(control.create_resource(TypeName=kind, DesiredState=json.dumps(desired)))["Identifier"]
        made.append({"TypeName": kind, "Identifier": arn})
        assert desired.items() <= read(control, made[-1]).items()
        listed = control.list_resources(TypeName=kind, ResourceModel=json.dumps(inside))["ResourceDescriptions"]
        assert [found["Identifier"] for found in listed] == [arn]
        refused("InvalidRequestException", control.list_resources, TypeName=kind)
        refused("ResourceNotFoundException", control.get_resource, **CLUSTER, Identifier=arn)
    assert finished(control.delete_resource(**cluster))["ErrorCode"] == "ResourceConflict"
    for resource in reversed(made):
        assert finished(control.delete_resource(**resource))["OperationStatus"] == "SUCCESS"
        refused("ResourceNotFoundException", control.get_resource, **resource)
    assert (finished(control.delete_resource(**cluster))["ErrorCode"], statuses(emulator)) == ("NotFound", {})


def test_a_patch_works_by_index_and_may_drop_outputs(control, finished, cluster):
    settings = "/SlurmConfiguration/SlurmCustomSettings"
    entry = {"ParameterName": "KillWait", "ParameterValue": "1"}
    for steps in (
        [("add", f"{settings}/0", entry), ("remove", "/Status"), ("remove", "/SlurmConfiguration/AuthKey")],
        [("replace", f"{settings}/0/ParameterValue", "2"), ("remove", "/Tags/keepCase"), ("add", "/Tags/New", "2")],
    ):
        assert finished(control.update_resource(**cluster, PatchDocument=patch(*steps)))["OperationStatus"] == "SUCCESS"
    model = read(control, cluster)
    assert model["SlurmConfiguration"]["SlurmCustomSettings"] == [entry | {"ParameterValue": "2"}]
    assert model["Tags"] == {"New": "2"}


@pytest.mark.parametrize(
    ("document", "code"),
    [
        (patch(("replace", "/Size", "LARGE")), "NotUpdatableException"),
        (patch(("add", "/Networking/SubnetIds/-", "subnet-00000001")), "NotUpdatableException"),
        (patch(("replace", "/Id", "pcs_0")), "ValidationException"),
        (patch(("add", "/Colour", "red")), "ValidationException"),
        (patch(("remove", "/Absent")), "ValidationException"),
        (patch(("replace", "", 1)), "ValidationException"),
        ("[1]", "ValidationException"),
        ("{}", "ValidationException"),
    ],
)
def test_a_wrong_patch_is_refused(control, cluster, document, code):
    refused(code, control.update_resource, **cluster, PatchDocument=document)


def test_failures_are_progress_events_that_can_be_listed(emulator, control, finished):
    emulator.fail_next("CreateCluster", message="Sold out.")
    assert "Sold out." in finished(control.create_resource(**CLUSTER, DesiredState=state(Name="demo")))["StatusMessage"]
    assert finished(control.create_resource(**CLUSTER, DesiredState=state(Name="demo")))["ErrorCode"] == "AlreadyExists"
    refused("ValidationException", control.create_resource, **CLUSTER, DesiredState=state(Size="HUGE"))
    for status, count in (("FAILED", 2), ("SUCCESS", 0)):
        listed = control.list_resource_requests(ResourceRequestStatusFilter={"OperationStatuses": [status]})
        assert len(listed["ResourceRequestStatusSummaries"]) == count


def test_client_tokens_and_concurrent_requests(control):
    request = {**CLUSTER, "DesiredState": state(), "ClientToken": "once"}
    first = control.create_resource(**request)["ProgressEvent"]
    again = control.create_resource(**request)["ProgressEvent"]
    assert first["RequestToken"] == again["RequestToken"]
    refused("ClientTokenConflictException", control.create_resource, **request | {"DesiredState": state(Size="LARGE")})
    refused("ConcurrentOperationException", control.delete_resource, **CLUSTER, Identifier=again["Identifier"])
    assert len(control.list_resources(**CLUSTER)["ResourceDescriptions"]) == 1


def test_requests_come_in_pages_and_a_made_up_token_is_refused(control):
    events = [control.create_resource(**CLUSTER, DesiredState=state())["ProgressEvent"] for _ in range(3)]
    pages = control.get_paginator("list_resource_requests").paginate(PaginationConfig={"PageSize": 1})
    listed = [[event["RequestToken"] for event in page["ResourceRequestStatusSummaries"]] for page in pages]
    assert listed == [[event["RequestToken"]] for event in events]
    error = refused("ValidationException", control.list_resource_requests, NextToken="made-up")
    assert error["message"] == "made-up is not a valid NextToken"


def test_wrong_types_states_and_tokens_are_refused(control):
    refused("TypeNotFoundException", control.list_resources, TypeName="AWS::PCS::Job")
    refused("UnsupportedActionException", control.list_resources, TypeName="AWS::ImageBuilder::Image")
    refused("RequestTokenNotFoundException", control.get_resource_request_status, RequestToken="none")
    for desired in ("{", "{}", state(Arn="mine")):
        refused("ValidationException", control.create_resource, **CLUSTER, DesiredState=desired)
