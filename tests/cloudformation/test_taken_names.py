"""A name that is taken fails the second stack, though the service's own call would not mind."""

import json

import pytest

from pcs_emulator import DeployError
from tests.cloudformation.support import TABLE, body, described, remove, resource

GRANT = {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "s3:*", "Resource": "*"}]}
FOR_BUCKET = {
    "Statement": [{"Effect": "Allow", "Principal": "*", "Action": "s3:*", "Resource": "arn:aws:s3:::there/*"}]
}
ROLE = "arn:aws:iam::123456789012:role/there"
TOPIC = "arn:aws:sns:us-east-1:123456789012:there"
MACHINE = json.dumps({"StartAt": "A", "States": {"A": {"Type": "Succeed"}}})
NAMED = {
    "SQS::Queue": {"QueueName": "one"},
    "SNS::Topic": {"TopicName": "one"},
    "SNS::Subscription": {"TopicArn": TOPIC, "Protocol": "email", "Endpoint": "one@example.invalid"},
    "DynamoDB::Table": TABLE | {"TableName": "one"},
    "Events::Rule": {"Name": "one", "ScheduleExpression": "rate(1 day)"},
    "CloudWatch::Dashboard": {"DashboardName": "one", "DashboardBody": "{}"},
    "ECS::Cluster": {"ClusterName": "one"},
    "IAM::Policy": {"PolicyName": "one", "Roles": ["there"], "PolicyDocument": GRANT},
    "IAM::RolePolicy": {"PolicyName": "one", "RoleName": "there", "PolicyDocument": GRANT},
    "Logs::ResourcePolicy": {"PolicyName": "one", "PolicyDocument": "{}"},
    "S3::BucketPolicy": {"Bucket": "there", "PolicyDocument": FOR_BUCKET},
    "StepFunctions::StateMachine": {"StateMachineName": "one", "RoleArn": ROLE, "DefinitionString": MACHINE},
    "Athena::WorkGroup": {"Name": "one"},
    "ImageBuilder::Component": {"Name": "one", "Version": "1.0.0", "Platform": "Linux"},
    "ImageBuilder::InfrastructureConfiguration": {"Name": "one", "InstanceProfileName": "nodes"},
}
ONLY_IN_STACKS = ("SNS::Subscription", "IAM::Policy", "Athena::", "ImageBuilder::")


@pytest.fixture(autouse=True)
def holders(emulator):
    emulator.client("iam").create_role(RoleName="there", AssumeRolePolicyDocument="{}")
    emulator.client("sns").create_topic(Name="there")
    emulator.client("s3").create_bucket(Bucket="there")


@pytest.mark.parametrize("kind", NAMED)
def test_the_second_stack_fails_until_the_first_has_gone(emulator, cfn, kind):
    template = body({"It": resource(kind, **NAMED[kind])})
    emulator.deploy(template, name="first")
    with pytest.raises(DeployError, match=r"already exists\. The stack first has it"):
        emulator.deploy(template, name="second")
    assert (remove(emulator, "second"), remove(emulator, "first")) == ("DELETE_COMPLETE",) * 2
    assert emulator.deploy(template, name="second").status == "CREATE_COMPLETE"


@pytest.mark.parametrize("kind", [kind for kind in NAMED if not kind.startswith(ONLY_IN_STACKS)])
def test_a_resource_that_no_stack_has_takes_its_name_too(emulator, kind):
    template = body({"It": resource(kind, **NAMED[kind]) | {"DeletionPolicy": "Retain"}})
    emulator.deploy(template, name="first")
    remove(emulator, "first")
    with pytest.raises(DeployError, match="already exists"):
        emulator.deploy(template, name="second")


@pytest.mark.parametrize("validates", [False, True])
def test_the_first_stacks_rule_is_as_it_was(emulator, cfn, validates):
    emulator.deploy(body({"It": resource("Events::Rule", Name="one", ScheduleExpression="rate(1 day)")}), name="first")
    other = resource("Events::Rule", Name="one", EventBusName="default", ScheduleExpression="rate(2 days)")
    cfn.create_stack(StackName="second", TemplateBody=body({"It": other}), DisableValidation=not validates)
    emulator.settle()
    assert described(cfn, "second")["StackStatus"] == "ROLLBACK_COMPLETE"
    assert emulator.client("events").describe_rule(Name="one")["ScheduleExpression"] == "rate(1 day)"


def test_two_resources_of_one_stack_clash(emulator):
    with pytest.raises(DeployError, match="already exists"):
        emulator.deploy(body(dict.fromkeys("AB", resource("Athena::WorkGroup", Name="one"))))


@pytest.mark.parametrize(
    "kind, first, change",
    [
        (
            "Events::Rule",
            NAMED["Events::Rule"] | {"EventPattern": {"source": ["a"]}, "ScheduleExpression": None},
            {"EventBusName": "other"},
        ),
        ("ImageBuilder::Component", NAMED["ImageBuilder::Component"], {"Version": "2.0.0"}),
        ("Route53::HostedZone", {"Name": "hpc.invalid."}, {}),
        ("Cognito::UserPool", {"UserPoolName": "one"}, {}),
        ("IAM::Policy", NAMED["IAM::Policy"], {"PolicyName": "two"}),
    ],
)
def test_a_name_may_be_shared_where_aws_lets_it(emulator, kind, first, change):
    emulator.client("events").create_event_bus(Name="other")
    first = {name: value for name, value in first.items() if value}
    emulator.deploy(body({"It": resource(kind, **first)}), name="first")
    assert emulator.deploy(body({"It": resource(kind, **first | change)}), name="second").status == "CREATE_COMPLETE"
