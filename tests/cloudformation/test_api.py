import json

import pytest

from tests.cloudformation.support import CLUSTER, IAM, body, described, given, lone_cluster, setting
from tests.support import refused, statuses


def changes(cfn, name="next", **members):
    members = {"UsePreviousTemplate": "TemplateBody" not in members, "Capabilities": IAM} | members
    change_set = cfn.create_change_set(StackName="stack", ChangeSetName=name, **members)
    listed = [change["ResourceChange"] for change in cfn.describe_change_set(ChangeSetName=change_set["Id"])["Changes"]]
    return {change["LogicalResourceId"]: change.get("Replacement", change["Action"]) for change in listed}


def test_a_stack_can_be_created_through_a_change_set(emulator, cfn):
    assert changes(cfn, ChangeSetType="CREATE", TemplateBody=body({"Cluster": lone_cluster()})) == {"Cluster": "Add"}
    assert (described(cfn)["StackStatus"], statuses(emulator)) == ("REVIEW_IN_PROGRESS", {})
    cfn.execute_change_set(StackName="stack", ChangeSetName="next")
    emulator.settle()
    assert described(cfn)["StackStatus"] == "CREATE_COMPLETE"
    assert cfn.describe_change_set(StackName="stack", ChangeSetName="next")["ExecutionStatus"] == "EXECUTE_COMPLETE"
    refused("InvalidChangeSetStatus", cfn.execute_change_set, StackName="stack", ChangeSetName="next")
    assert changes(cfn, "swap", TemplateBody=body({"A": setting()})) == {"A": "Add", "Cluster": "Remove"}


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({"Version": "26.05"}, {"Cluster": "False"}),
        ({"Greeting": "hi"}, {"Launch": "False", "Group": "False"}),
        ({"InstanceType": "c7i.large"}, {"Group": "True", "Queue": "False"}),
        ({"Size": "LARGE"}, {"Cluster": "True", "Group": "True", "Queue": "True"}),
    ],
)
def test_a_change_set_reports_replacement_and_changes_nothing(emulator, cfn, parameters, expected):
    emulator.deploy(CLUSTER)
    before = emulator.state()
    assert changes(cfn, Parameters=given(**parameters)) == expected
    assert emulator.state() == before


def test_an_empty_change_set_fails_in_the_words_that_the_cli_looks_for(emulator, cfn):
    emulator.deploy(CLUSTER)
    assert changes(cfn) == {}
    (summary,) = cfn.list_change_sets(StackName="stack")["Summaries"]
    assert (summary["Status"], "didn't contain changes" in summary["StatusReason"]) == ("FAILED", True)
    cfn.delete_change_set(StackName="stack", ChangeSetName="next")
    refused("ChangeSetNotFound", cfn.describe_change_set, StackName="stack", ChangeSetName="next")


def test_an_update_makes_waiting_change_sets_obsolete(emulator, cfn):
    emulator.deploy(CLUSTER)
    changes(cfn, Parameters=given(Nodes=2))
    emulator.deploy(CLUSTER, {"Nodes": 3})
    refused("InvalidChangeSetStatus", cfn.execute_change_set, StackName="stack", ChangeSetName="next")


def test_resources_and_templates_can_be_read_back(emulator, cfn):
    stack = emulator.deploy(CLUSTER)
    arn = stack.resources["Queue"].physical_id
    detail = cfn.describe_stack_resource(StackName=stack.id, LogicalResourceId="Queue")["StackResourceDetail"]
    assert detail["PhysicalResourceId"] == arn
    assert len(cfn.describe_stack_resources(PhysicalResourceId=arn)["StackResources"]) == 10
    assert len(cfn.list_stack_resources(StackName="stack")["StackResourceSummaries"]) == 10
    assert cfn.get_template(StackName="stack")["TemplateBody"] == CLUSTER.read_text()
    assert "AWS::PCS::Queue" in cfn.get_template_summary(StackName="stack")["ResourceTypes"]
    validated = cfn.validate_template(TemplateBody=CLUSTER.read_text())
    assert (validated["Capabilities"], validated["Parameters"][1]["DefaultValue"]) == (IAM, "25.11")
    assert described(cfn)["Parameters"][-1]["ResolvedValue"].startswith("ami-")


def test_hidden_parameters_are_masked_and_previous_values_can_be_kept(emulator, cfn):
    declared = {"Password": {"Type": "String", "NoEcho": True}, "Note": {"Type": "String"}}
    stack = emulator.deploy(
        body({"A": setting({"Fn::Sub": "${Password} ${Note}"})}, Parameters=declared),
        {"Password": "hunter2", "Note": 1},
    )
    kept = {"ParameterKey": "Password", "UsePreviousValue": True}
    cfn.update_stack(StackName="stack", UsePreviousTemplate=True, Parameters=[kept, *given(Note=2)])
    stored = emulator.client("ssm").get_parameter(Name=stack.resources["A"].physical_id)["Parameter"]
    assert stored["Value"] == "hunter2 2"
    assert "hunter2" not in str((described(cfn), cfn.describe_stack_events(StackName="stack"), emulator.state()))


def test_capabilities_must_be_acknowledged(cfn):
    def needs(template, **members):
        request = {"StackName": "a", "TemplateBody": template, **members}
        return refused("InsufficientCapabilitiesException", cfn.create_stack, **request)["message"]

    assert needs(CLUSTER.read_text()) == "Requires capabilities : [CAPABILITY_IAM]"
    assert "NAMED_IAM" in needs(CLUSTER.read_text().replace("Path: /aws-pcs/", "RoleName: AWSPCS"), Capabilities=IAM)
    assert "AUTO_EXPAND" in needs(body({"A": setting()}, Transform="AWS::LanguageExtensions"))


def test_names_are_unique_in_a_region_and_a_retry_is_no_clash(emulator, cfn):
    request = {"StackName": "stack", "TemplateBody": body({"A": setting()})}
    first = cfn.create_stack(**request, ClientRequestToken="once")
    assert cfn.create_stack(**request, ClientRequestToken="once")["StackId"] == first["StackId"]
    refused("AlreadyExistsException", cfn.create_stack, **request)
    assert ":eu-west-1:" in emulator.client("cloudformation", "eu-west-1").create_stack(**request)["StackId"]
    refused("ValidationError", cfn.create_stack, **request | {"StackName": "under_score"})


def test_a_retry_may_name_its_stack_by_id_but_no_other_action_may_use_its_token(emulator, cfn):
    stack = emulator.deploy(body({"A": setting()}))
    request = {"TemplateBody": body({"A": setting("new")}), "ClientRequestToken": "once"}
    first = cfn.update_stack(StackName="stack", **request)
    assert cfn.update_stack(StackName=stack.id, **request)["OperationId"] == first["OperationId"]
    refused("TokenAlreadyExistsException", cfn.create_stack, StackName="stack", **request)


@pytest.mark.parametrize(
    ("members", "constraint"),
    [
        ({"StackName": "a" * 129}, "have length less than or equal to 128"),
        ({"ClientRequestToken": "a b"}, "satisfy regular expression pattern: [a-zA-Z0-9][-a-zA-Z0-9]*"),
        ({"OnFailure": "PANIC"}, "satisfy enum value set: [DO_NOTHING, ROLLBACK, DELETE]"),
        ({"NotificationARNs": ["topic"] * 6}, "have length less than or equal to 5"),
        ({"RollbackConfiguration": {"MonitoringTimeInMinutes": 181}}, "have value less than or equal to 180"),
    ],
)
def test_a_member_is_held_to_the_limits_of_the_model(cfn, members, constraint):
    request = {"StackName": "stack", "TemplateBody": body({"A": setting()}), **members}
    assert refused("ValidationError", cfn.create_stack, **request)["message"].endswith(f"Member must {constraint}")
    assert cfn.list_stacks()["StackSummaries"] == []


def test_describe_type_gives_the_registry_schema(cfn):
    schema = json.loads(cfn.describe_type(Type="RESOURCE", TypeName="AWS::PCS::Cluster")["Schema"])
    assert "/properties/Size" in schema["createOnlyProperties"]
    refused("TypeNotFoundException", cfn.describe_type, Type="RESOURCE", TypeName="AWS::PCS::Job")


def test_other_operations_say_that_they_are_not_implemented(cfn):
    error = refused("NotImplemented", cfn.detect_stack_drift, StackName="a")
    assert "DetectStackDrift is not implemented" in error["message"]


def test_a_change_sets_name_is_taken_only_while_it_can_be_executed(emulator, cfn):
    emulator.deploy(CLUSTER)
    assert changes(cfn) == {}
    assert changes(cfn, Parameters=given(Nodes=2)) == {"Group": "False"}
    refused("AlreadyExistsException", changes, cfn)
