"""A type that moto's own stack model makes is never deleted and made again for an update."""

import json

import pytest

from pcs_emulator.account.moto.resources import model_of
from pcs_emulator.cloudformation.providers import moto_updates
from tests.cloudformation.single_resource import GRANT, deploy, unapplied
from tests.cloudformation.support import attribute, ref, resource
from tests.support import SUBNET

ROLE = "arn:aws:iam::123456789012:role/r"


def test_a_bus_that_moto_would_make_anew_keeps_its_rules(emulator):
    events = emulator.client("events")
    deploy(emulator, "Events::EventBus", {"Name": "jobs"})
    events.put_rule(Name="kept", EventBusName="jobs", EventPattern='{"source": ["app"]}')
    deploy(emulator, "Events::EventBus", {"Name": "jobs", "Description": "new"})
    assert (len(events.list_rules(EventBusName="jobs")["Rules"]), unapplied(emulator)) == (1, ["Description"])


def machine(state):
    return json.dumps({"StartAt": state, "States": {state: {"Type": "Succeed"}}})


BALANCER = {
    "Second": resource("EC2::Subnet", VpcId=ref("Vpc"), CidrBlock="10.9.1.0/24"),
    "Vpc": resource("EC2::VPC", CidrBlock="10.9.0.0/16"),
    "Balancer": resource("ElasticLoadBalancingV2::LoadBalancer", Subnets=[ref("Second")]),
}
ANSWER = [{"Type": "fixed-response", "FixedResponseConfig": {"StatusCode": "200", "ContentType": "text/plain"}}]
LISTENER = {"LoadBalancerArn": ref("Balancer"), "Protocol": "HTTP", "Port": 80, "DefaultActions": ANSWER}
FUNCTION = {
    "Role": resource(
        "IAM::Role",
        AssumeRolePolicyDocument={
            "Statement": [
                {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "lambda.amazonaws.com"}}
            ]
        },
    ),
    "Function": resource(
        "Lambda::Function", Role=attribute("Role.Arn"), Runtime="python3.12", Handler="index.f", Code={"ZipFile": "#"}
    ),
    "Queue": resource("SQS::Queue"),
}
TASKS = {
    "Cluster": resource("ECS::Cluster", ClusterName="c"),
    "Task": resource("ECS::TaskDefinition", ContainerDefinitions=[{"Name": "a", "Image": "a", "Memory": 128}]),
}
LAUNCH = {
    "Launch": resource(
        "EC2::LaunchTemplate", LaunchTemplateData={"ImageId": "ami-12c6146b", "InstanceType": "t3.small"}
    )
}
# The properties, their change, the resources beside it, and a call whose reply shows the change.
CHANGES = {
    "AutoScaling::AutoScalingGroup": (
        {
            "MinSize": 1,
            "MaxSize": 1,
            "VPCZoneIdentifier": [SUBNET],
            "LaunchTemplate": {"LaunchTemplateId": ref("Launch"), "Version": "1"},
        },
        {"MaxSize": 77},
        LAUNCH,
        lambda client, _: client("autoscaling").describe_auto_scaling_groups()["AutoScalingGroups"][0]["MaxSize"],
    ),
    "CloudWatch::Dashboard": (
        {"DashboardBody": "{}"},
        {"DashboardBody": '{"widgets": []}'},
        {},
        lambda client, name: client("cloudwatch").get_dashboard(DashboardName=name)["DashboardBody"],
    ),
    "ECS::Service": (
        {"Cluster": attribute("Cluster.Arn"), "TaskDefinition": ref("Task"), "DesiredCount": 1},
        {"DesiredCount": 77},
        TASKS,
        lambda client, arn: client("ecs").describe_services(cluster="c", services=[arn])["services"][0]["desiredCount"],
    ),
    "ElasticLoadBalancingV2::Listener": (
        LISTENER,
        {"Port": 77},
        BALANCER,
        lambda client, arn: client("elbv2").describe_listeners(ListenerArns=[arn])["Listeners"][0]["Port"],
    ),
    "ElasticLoadBalancingV2::ListenerRule": (
        {
            "ListenerArn": ref("Listener"),
            "Priority": 1,
            "Actions": ANSWER,
            "Conditions": [{"Field": "path-pattern", "Values": ["/a"]}],
        },
        {"Conditions": [{"Field": "path-pattern", "Values": ["/b"]}]},
        BALANCER | {"Listener": resource("ElasticLoadBalancingV2::Listener", **LISTENER)},
        lambda client, arn: client("elbv2").describe_rules(RuleArns=[arn])["Rules"][0]["Conditions"],
    ),
    "Events::Archive": (
        {"ArchiveName": "all", "SourceArn": "arn:aws:events:us-east-1:123456789012:event-bus/default"},
        {"Description": "new"},
        {},
        lambda client, _: client("events").describe_archive(ArchiveName="all")["Description"],
    ),
    "IAM::AccessKey": (
        {"UserName": ref("User")},
        {"Status": "Inactive"},
        {"User": resource("IAM::User", UserName="u")},
        lambda client, _: client("iam").list_access_keys(UserName="u")["AccessKeyMetadata"][0]["Status"],
    ),
    "Kinesis::Stream": (
        {"Name": "records", "ShardCount": 1},
        {"RetentionPeriodHours": 77},
        {},
        lambda client, _: client("kinesis").describe_stream(StreamName="records")["StreamDescription"][
            "RetentionPeriodHours"
        ],
    ),
    "Lambda::EventSourceMapping": (
        {"FunctionName": ref("Function"), "EventSourceArn": attribute("Queue.Arn")},
        {"BatchSize": 7},
        FUNCTION,
        lambda client, name: client("lambda").get_event_source_mapping(UUID=name)["BatchSize"],
    ),
    "Logs::ResourcePolicy": (
        {"PolicyName": "p", "PolicyDocument": "{}"},
        {"PolicyDocument": json.dumps(GRANT)},
        {},
        lambda client, _: client("logs").describe_resource_policies()["resourcePolicies"][0]["policyDocument"],
    ),
    "StepFunctions::StateMachine": (
        {"StateMachineName": "m", "RoleArn": ROLE, "DefinitionString": machine("A")},
        {"DefinitionString": machine("B")},
        {},
        lambda client, arn: client("stepfunctions").describe_state_machine(stateMachineArn=arn)["definition"],
    ),
}


@pytest.mark.parametrize("type_name", sorted({*moto_updates.IN_PLACE, *moto_updates.BY_CALL}))
def test_a_type_of_motos_that_can_change_is_the_same_object_afterwards(emulator, monkeypatch, type_name):
    kind = type_name.removeprefix("AWS::")
    properties, change, beside, read = CHANGES[kind]
    physical_id = deploy(emulator, kind, properties, beside)
    before = unapplied(emulator)
    monkeypatch.setattr(model_of(type_name), "create_from_cloudformation_json", None)
    assert deploy(emulator, kind, properties | change, beside) == physical_id
    assert ([read(emulator.client, physical_id)], unapplied(emulator)) == (list(change.values()), before)
