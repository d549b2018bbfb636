import json

import boto3
import pytest

from pcs_emulator import DeployError, Emulator, mock_pcs
from tests.cloudformation.support import (
    CLUSTER,
    IAM,
    body,
    cluster_template,
    described,
    details,
    given,
    in_order,
    lone_cluster,
    setting,
    story,
)
from tests.support import create_queue, refused, running_instances, statuses

trusting = pytest.mark.pcs(strict=False)


def failure(emulator, *arguments, **options):
    with pytest.raises(DeployError) as caught:
        emulator.deploy(*arguments, **options)
    return caught.value


def create(cfn, **members):
    return cfn.create_stack(StackName="stack", TemplateBody=CLUSTER.read_text(), Capabilities=IAM, **members)["StackId"]


def physical_ids(stack):
    return {name: resource.physical_id for name, resource in stack.resources.items()}


def delete(emulator, cfn, name="stack", **members):
    stack_id = described(cfn, name)["StackId"]
    cfn.delete_stack(StackName=name, **members)
    emulator.settle()
    return described(cfn, stack_id)


def test_creation_waits_for_each_pcs_resource_on_the_emulators_clock(emulator, cfn):
    create(cfn)
    for seconds, last in ((299, "Cluster"), (1, "Group"), (300, "Queue"), (59, "Queue")):
        emulator.advance(seconds)
        assert f"{last} CREATE_IN_PROGRESS" in story(cfn)
        assert f"{last} CREATE_COMPLETE" not in story(cfn)
    emulator.advance(1)
    cfn.get_waiter("stack_create_complete").wait(StackName="stack", WaiterConfig={"MaxAttempts": 1})
    assert list(statuses(emulator).values()) == ["ACTIVE"] * 3


def test_deletion_goes_in_reverse_and_leaves_nothing(emulator, cfn, ec2):
    vpcs = ec2.describe_vpcs()["Vpcs"]
    emulator.deploy(CLUSTER)
    deleted = delete(emulator, cfn)
    order = [f"{name} DELETE_COMPLETE" for name in ("Queue", "Group", "Cluster", "Subnet", "Vpc", "stack")]
    assert in_order(story(cfn, deleted["StackId"]), *order)
    assert (statuses(emulator), ec2.describe_vpcs()["Vpcs"]) == ({}, vpcs)
    assert "does not exist" in refused("ValidationError", described, cfn)["message"]
    assert cfn.list_stacks(StackStatusFilter=["DELETE_COMPLETE"])["StackSummaries"][0]["StackName"] == "stack"


def test_deploy_gives_outputs_and_resources_also_when_connected_or_mocked(emulator):
    stack = Emulator.connect(emulator.endpoint_url).deploy(str(CLUSTER), {"Nodes": 3})
    assert stack.resources["Cluster"].physical_id.endswith(stack.outputs["ClusterId"])
    assert details(emulator, "ComputeNodeGroup")[0]["scalingConfiguration"]["maxInstanceCount"] == 3
    with mock_pcs(timing="instant"):
        cfn = boto3.client("cloudformation")
        cfn.create_stack(StackName="mocked", TemplateBody=CLUSTER.read_text(), Capabilities=IAM)
        assert described(cfn, "mocked")["StackStatus"] == "CREATE_COMPLETE"
        assert len(boto3.client("ec2").describe_vpcs()["Vpcs"]) == 2


@trusting
def test_two_clusters_take_turns_and_get_generated_names(emulator):
    start = emulator.now()
    emulator.deploy({"Resources": {"One": lone_cluster(), "A" * 255: lone_cluster()}}, name="long-" * 20 + "name")
    assert ((emulator.now() - start).seconds, list(statuses(emulator).values())) == (600, ["ACTIVE"] * 2)


@trusting
def test_stack_tags_and_system_tags_reach_pcs_and_follow_updates(emulator, pcs):
    stack = emulator.deploy({"Resources": {"Cluster": lone_cluster(Tags={"Own": "1", "gone": ""})}}, tags={"team": "a"})
    emulator.deploy({"Resources": {"Cluster": lone_cluster(Tags={"Own": "2"})}}, tags={"Team": "b"})
    assert pcs.list_tags_for_resource(resourceArn=stack.resources["Cluster"].physical_id)["tags"] == {
        "Own": "2",
        "Team": "b",
        "aws:cloudformation:logical-id": "Cluster",
        "aws:cloudformation:stack-id": stack.id,
        "aws:cloudformation:stack-name": "stack",
    }
    assert "UpdateCluster" not in [call.operation for call in emulator.calls()]


def test_a_refusal_fails_the_resource_with_pcss_reason_and_rolls_back(emulator, cfn):
    error = failure(emulator, CLUSTER, {"Nodes": 33})
    assert str(error).startswith("Group (AWS::PCS::ComputeNodeGroup) CREATE_FAILED")
    assert "SMALL cluster allows 32" in str(error)
    assert (error.stack.status, statuses(emulator)) == ("ROLLBACK_COMPLETE", {})
    refusal = refused("ValidationError", cfn.update_stack, StackName="stack", UsePreviousTemplate=True)
    assert "ROLLBACK_COMPLETE state" in refusal["message"]


@pytest.mark.parametrize(
    ("option", "status", "left"),
    [
        ({}, "ROLLBACK_COMPLETE", 0),
        ({"DisableRollback": True}, "CREATE_FAILED", 2),
        ({"OnFailure": "DELETE"}, "DELETE_COMPLETE", 0),
    ],
)
def test_an_asked_for_failure_ends_as_the_caller_chose(emulator, cfn, option, status, left):
    emulator.fail_next("CreateComputeNodeGroup", code="NoCapacity", message="Sold out.")
    stack_id = create(cfn, **option)
    emulator.settle()
    assert (described(cfn, stack_id)["StackStatus"], len(statuses(emulator))) == (status, left)
    assert "NoCapacity: Sold out." in str(cfn.describe_stack_events(StackName=stack_id))


def test_a_stack_that_was_left_failed_can_be_finished_by_an_update(emulator, cfn):
    emulator.fail_next("CreateComputeNodeGroup")
    create(cfn, DisableRollback=True)
    emulator.settle()
    cfn.update_stack(StackName="stack", UsePreviousTemplate=True, Capabilities=IAM, DisableRollback=True)
    emulator.settle()
    assert (described(cfn)["StackStatus"], list(statuses(emulator).values())) == ("UPDATE_COMPLETE", ["ACTIVE"] * 3)


@trusting
@pytest.mark.parametrize(("times", "made"), [(2, 1), (3, 0)])
def test_throttling_is_retried_twice(emulator, cfn, times, made):
    emulator.inject_error("CreateCluster", "ThrottlingException", times=times)
    cfn.create_stack(StackName="stack", TemplateBody=body({"Cluster": lone_cluster()}))
    emulator.settle()
    assert len(statuses(emulator)) == made


def test_a_new_launch_template_version_reaches_its_group(emulator):
    before = emulator.deploy(CLUSTER)
    (old,) = running_instances(emulator.client("ec2"))
    assert emulator.deploy(CLUSTER, {"Greeting": "bonjour"}).outputs == before.outputs
    assert details(emulator, "ComputeNodeGroup")[0]["customLaunchTemplate"]["version"] == "2"
    assert running_instances(emulator.client("ec2"))[0]["InstanceId"] != old["InstanceId"]


def test_a_replacement_makes_the_new_repoints_and_then_removes_the_old(emulator, cfn):
    before = emulator.deploy(CLUSTER)
    after = emulator.deploy(CLUSTER, {"InstanceType": "c7i.xlarge"})
    order = ["Group UPDATE_COMPLETE", "Queue UPDATE_COMPLETE", "stack UPDATE_COMPLETE_CLEANUP_IN_PROGRESS"]
    assert in_order(story(cfn, since=len(before.events)), *order, "Group DELETE_COMPLETE", "stack UPDATE_COMPLETE")
    assert [group["id"] for group in details(emulator, "ComputeNodeGroup")] == [after.outputs["GroupId"]]
    assert after.outputs["GroupId"] != before.outputs["GroupId"]
    assert after.outputs["ClusterId"] == before.outputs["ClusterId"]


def test_replacing_a_cluster_replaces_its_children_whose_names_are_free_in_the_new_one(emulator):
    before = emulator.deploy(CLUSTER)
    after = emulator.deploy(CLUSTER, {"Size": "MEDIUM"})
    assert after.resources["Queue"].physical_id != before.resources["Queue"].physical_id
    assert [cluster["size"] for cluster in details(emulator, "Cluster")] == ["MEDIUM"]


def test_a_resource_that_cannot_exist_twice_is_deleted_before_it_is_replaced(emulator, cfn, ec2):
    made = emulator.prerequisites()

    def associating(table):
        properties = {"SubnetId": made.subnet_id, "RouteTableId": table}
        return body({"Link": {"Type": "AWS::EC2::SubnetRouteTableAssociation", "Properties": properties}})

    old, new = (ec2.create_route_table(VpcId=made.vpc_id)["RouteTable"]["RouteTableId"] for _ in range(2))
    before = emulator.deploy(associating(old))
    emulator.deploy(associating(new))
    in_use = ec2.describe_route_tables(Filters=[{"Name": "association.subnet-id", "Values": [made.subnet_id]}])
    assert [table["RouteTableId"] for table in in_use["RouteTables"]] == [new]
    assert "Link DELETE_IN_PROGRESS" not in story(cfn, since=len(before.events))


@trusting
def test_a_custom_named_resource_cannot_be_replaced(emulator):
    emulator.deploy({"Resources": {"Cluster": lone_cluster(Name="mine")}})
    error = failure(emulator, {"Resources": {"Cluster": lone_cluster(Name="mine", Size="LARGE")}})
    assert "custom-named resource requires replacing. Rename mine" in str(error)
    assert (error.stack.status, statuses(emulator)) == ("UPDATE_ROLLBACK_COMPLETE", {"mine": "ACTIVE"})


@pytest.mark.parametrize(
    ("change", "failing"),
    [
        ({"Greeting": "hi", "Nodes": 2}, "UpdateComputeNodeGroup"),
        ({"InstanceType": "c7i.xlarge"}, "UpdateQueue"),
        ({"InstanceType": "c7i.xlarge"}, "CreateComputeNodeGroup"),
        ({"Size": "LARGE"}, "CreateQueue"),
    ],
)
def test_a_failed_update_rolls_back_to_the_same_resources(emulator, cfn, change, failing):
    before = emulator.deploy(CLUSTER)
    emulator.fail_next(failing)
    after = failure(emulator, CLUSTER, change).stack
    assert (after.status, after.outputs) == ("UPDATE_ROLLBACK_COMPLETE", before.outputs)
    assert physical_ids(after) == physical_ids(before)
    assert list(statuses(emulator).values()) == ["ACTIVE"] * 3
    assert details(emulator, "ComputeNodeGroup")[0]["scalingConfiguration"]["maxInstanceCount"] == 1
    assert details(emulator, "Queue")[0]["computeNodeGroupConfigurations"] == [
        {"computeNodeGroupId": before.outputs["GroupId"]}
    ]
    assert delete(emulator, cfn)["StackStatus"] == "DELETE_COMPLETE"


def test_a_version_upgrade_cannot_be_rolled_back_but_can_be_skipped(emulator, cfn):
    emulator.deploy(CLUSTER)
    assert failure(emulator, CLUSTER, {"Version": "26.05", "Nodes": 40}).stack.status == "UPDATE_ROLLBACK_FAILED"
    cfn.continue_update_rollback(StackName="stack", ResourcesToSkip=["Cluster"])
    emulator.settle()
    assert described(cfn)["StackStatus"] == "UPDATE_ROLLBACK_COMPLETE"


def test_only_a_resource_whose_rollback_failed_can_be_skipped_and_force_skips_them_all(emulator, cfn):
    emulator.deploy(CLUSTER)
    failure(emulator, CLUSTER, {"Version": "26.05", "Nodes": 40})
    error = refused("ValidationError", cfn.continue_update_rollback, StackName="stack", ResourcesToSkip=["Vpc"])
    assert error["message"] == "ResourcesToSkip must be in the UPDATE_FAILED state: [Vpc]"
    cfn.continue_update_rollback(StackName="stack", ForceRollback=True)
    emulator.settle()
    assert described(cfn)["StackStatus"] == "UPDATE_ROLLBACK_COMPLETE"


def test_an_update_that_was_left_failed_can_be_rolled_back(emulator, cfn):
    emulator.deploy(CLUSTER)
    too_many = {"UsePreviousTemplate": True, "Parameters": given(Nodes=40), "Capabilities": IAM}
    cfn.update_stack(StackName="stack", DisableRollback=True, **too_many)
    emulator.settle()
    assert described(cfn)["StackStatus"] == "UPDATE_FAILED"
    cfn.rollback_stack(StackName="stack")
    emulator.settle()
    assert described(cfn)["StackStatus"] == "UPDATE_ROLLBACK_COMPLETE"


def test_another_stacks_output_is_sought_in_the_account_of_the_role(emulator):
    def reading(role_arn):
        source = {"StackName": "stack", "OutputName": "O", "RoleArn": role_arn}
        return body({"A": setting({"Fn::GetStackOutput": source})})

    emulator.deploy(body({"A": setting()}, Outputs={"O": {"Value": "v"}}))
    assert emulator.deploy(reading("arn:aws:iam::123456789012:role/reader"), name="user").status == "CREATE_COMPLETE"
    for name, role_arn in (("foreign", "arn:aws:iam::111111111111:role/reader"), ("malformed", "reader")):
        assert "Stack with id stack does not exist" in str(failure(emulator, reading(role_arn), name=name))


def test_an_update_can_be_cancelled(emulator, cfn):
    before = emulator.deploy(CLUSTER)
    cfn.update_stack(StackName="stack", UsePreviousTemplate=True, Parameters=given(Size="LARGE"), Capabilities=IAM)
    refused("ValidationError", cfn.delete_stack, StackName="stack")
    cfn.cancel_update_stack(StackName="stack")
    emulator.settle()
    assert described(cfn)["StackStatus"] == "UPDATE_ROLLBACK_COMPLETE"
    assert [cluster["id"] for cluster in details(emulator, "Cluster")] == [before.outputs["ClusterId"]]


def test_a_property_that_is_removed_is_cleared(emulator):
    full = cluster_template()
    custom = {"SlurmCustomSettings": [{"ParameterName": "OverTimeLimit", "ParameterValue": 5}]}
    changes = {
        "Cluster": {
            "SlurmConfiguration": {"ScaleDownIdleTimeInSeconds": 5, "SlurmRest": {"Mode": "STANDARD"}, **custom}
        },
        "Queue": {"SlurmConfiguration": custom},
        "Group": {
            "AmiId": {"Ref": "Image"},
            "PurchaseOption": "SPOT",
            "SlurmConfiguration": {"ScaleDownIdleTimeInSeconds": 5, "GresCustomSettings": [{"AutoDetect": "nvml"}]},
        },
    }
    for name, properties in changes.items():
        full["Resources"][name]["Properties"] |= properties
    emulator.deploy(full)
    assert details(emulator, "ComputeNodeGroup")[0]["slurmConfiguration"]["gresCustomSettings"] == [
        {"AutoDetect": "nvml"}
    ]
    emulator.deploy(cluster_template())
    cluster, group, queue = (resource["details"] for resource in emulator.state()["resources"])
    del cluster["slurmConfiguration"]["authKey"]
    assert cluster["slurmConfiguration"] == {"scaleDownIdleTimeInSeconds": 600, "slurmRest": {"mode": "NONE"}}
    assert group["purchaseOption"] == "ONDEMAND"
    assert not {"amiId", "slurmConfiguration"} & (group.keys() | queue.keys())


def test_no_change_is_no_update(emulator, cfn):
    emulator.deploy(CLUSTER)
    template = json.dumps(cluster_template() | {"Description": "Only the words differ"})
    error = refused("ValidationError", cfn.update_stack, StackName="stack", TemplateBody=template, Capabilities=IAM)
    assert error["message"] == "No updates are to be performed."
    assert emulator.deploy(CLUSTER).status == "CREATE_COMPLETE"


@trusting
def test_a_failed_deletion_can_retain_what_is_in_the_way(emulator, cfn, pcs):
    emulator.deploy({"Resources": {"Cluster": lone_cluster(Name="demo")}})
    create_queue(pcs)
    refused("ValidationError", cfn.delete_stack, StackName="stack", RetainResources=["Cluster"])
    failed = delete(emulator, cfn)
    assert failed["StackStatus"] == "DELETE_FAILED"
    assert failed["StackStatusReason"] == "The following resource(s) failed to delete: [Cluster]. "
    assert delete(emulator, cfn, RetainResources=["Cluster"])["StackStatus"] == "DELETE_COMPLETE"
    assert statuses(emulator)["demo"] == "ACTIVE"


def test_termination_protection(emulator, cfn):
    cfn.create_stack(StackName="stack", TemplateBody=body({"A": setting()}), EnableTerminationProtection=True)
    assert "TerminationProtection" in refused("ValidationError", cfn.delete_stack, StackName="stack")["message"]
    cfn.update_termination_protection(StackName="stack", EnableTerminationProtection=False)
    assert delete(emulator, cfn)["StackStatus"] == "DELETE_COMPLETE"


@trusting
def test_retain_policies_keep_replaced_and_deleted_resources(emulator, cfn):
    policies = {"DeletionPolicy": "RetainExceptOnCreate", "UpdateReplacePolicy": "Retain"}
    for size in ("SMALL", "LARGE"):
        emulator.deploy({"Resources": {"Cluster": lone_cluster(Size=size) | policies}})
    delete(emulator, cfn)
    assert len(statuses(emulator)) == 2
    broken = setting({"Fn::ImportValue": "absent"}, DependsOn="Cluster")
    assert "No export named absent" in str(
        failure(emulator, {"Resources": {"Cluster": lone_cluster() | policies, "Broken": broken}})
    )
    assert len(statuses(emulator)) == 2


@pytest.mark.parametrize("interruption", ["deletion", "timeout"])
def test_a_creation_can_be_cut_short(emulator, cfn, interruption):
    limit = {"TimeoutInMinutes": 2} if interruption == "timeout" else {}
    stack_id = create(cfn, **limit)
    emulator.advance(100)
    if interruption == "deletion":
        cfn.delete_stack(StackName="stack")
    emulator.settle()
    assert described(cfn, stack_id)["StackStatus"] == ("ROLLBACK_COMPLETE" if limit else "DELETE_COMPLETE")
    assert (statuses(emulator), "Group CREATE_IN_PROGRESS" in story(cfn, stack_id)) == ({}, False)


def test_an_export_in_use_can_be_neither_changed_nor_deleted_nor_claimed(emulator, cfn):
    def exporting(value):
        return {"Resources": {"A": setting()}, "Outputs": {"Out": {"Value": value, "Export": {"Name": "shared"}}}}

    emulator.deploy(exporting("one"))
    user = {
        "Resources": {"A": setting({"Fn::ImportValue": "shared"})},
        "Outputs": {"Got": {"Value": {"Fn::GetAtt": "A.Value"}}},
    }
    assert emulator.deploy(user, name="user").outputs == {"Got": "one"}
    assert cfn.list_exports()["Exports"][0]["Value"] == "one"
    assert cfn.list_imports(ExportName="shared")["Imports"] == ["user"]
    assert "already exported by stack stack" in str(failure(emulator, exporting("one"), name="rival"))
    assert "Cannot update export shared as it is in use by user" in str(failure(emulator, exporting("two")))
    kept = delete(emulator, cfn)
    assert (kept["StackStatus"], "in use by user" in kept["StackStatusReason"]) == ("UPDATE_ROLLBACK_COMPLETE", True)
    delete(emulator, cfn, "user")
    assert (delete(emulator, cfn)["StackStatus"], cfn.list_exports()["Exports"]) == ("DELETE_COMPLETE", [])
