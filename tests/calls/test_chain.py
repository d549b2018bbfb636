"""Every kind of call is authorized, can be made to fail, and is recorded."""

import json
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from botocore import xform_name
from botocore.exceptions import ClientError

from pcs_emulator import ControlError, DeployError
from tests.cloudformation.support import body, setting
from tests.support import NO_RETRIES, refused


@pytest.mark.parametrize(
    ("service", "operation", "method"),
    [
        ("ec2", "DescribeVpcs", "describe_vpcs"),
        ("iam", "ListRoles", "list_roles"),
        ("s3", "ListBuckets", "list_buckets"),
        ("fsx", "DescribeFileSystems", "describe_file_systems"),
        ("efs", "DescribeFileSystems", "describe_file_systems"),
        ("cloudwatch", "ListMetrics", "list_metrics"),
        ("cloudformation", "ListStacks", "list_stacks"),
        ("route53", "ListHostedZones", "list_hosted_zones"),
    ],
)
def test_any_services_call_can_fail_once_and_is_seen(emulator, service, operation, method):
    call = getattr(emulator.client(service, config=NO_RETRIES), method)
    emulator.inject_error(f"{service}:{operation}", "Trouble", message="As asked.")
    assert refused("Trouble", call)["message"] == "As asked."
    call()
    assert [(each.operation, each.outcome) for each in emulator.calls(service)] == [
        (operation, "Trouble"),
        (operation, "OK"),
    ]
    assert emulator.calls() == []


def test_a_stacks_call_can_fail_and_is_marked(emulator):
    emulator.inject_error("ssm:PutParameter", "ParameterLimitExceeded")
    with pytest.raises(DeployError, match="was injected"):
        emulator.deploy(body({"A": setting()}))
    assert [(call.stack, call.parameters) for call in emulator.calls("*") if call.reason] == [("stack", {})]
    with pytest.raises(ControlError, match="Did you mean PutParameter"):
        emulator.inject_error("ssm:PutParamter", "Trouble")


def role(emulator, *actions):
    iam = emulator.client("iam")
    statement = {
        "Effect": "Allow",
        "Action": "sts:AssumeRole",
        "Principal": {"Service": "cloudformation.amazonaws.com"},
    }
    name = f"deployer{len(iam.list_roles()['Roles'])}"
    arn = iam.create_role(RoleName=name, AssumeRolePolicyDocument=json.dumps({"Statement": [statement]}))["Role"]["Arn"]
    if actions:
        policy = {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": actions, "Resource": "*"}]}
        iam.put_role_policy(RoleName=name, PolicyName="own", PolicyDocument=json.dumps(policy))
    return arn


def run_stack(emulator, verb, role_arn, resource=None):
    """The status in which the operation ends, and the reasons of its events."""
    cfn = emulator.client("cloudformation")
    template = {"TemplateBody": body({"Made": resource})} if resource else {}
    getattr(cfn, f"{verb}_stack")(StackName="s", RoleARN=role_arn, **template)
    emulator.settle()
    stack = cfn.list_stacks()["StackSummaries"][0]
    events = cfn.describe_stack_events(StackName=stack["StackId"])["StackEvents"]
    return stack["StackStatus"], " ".join(event.get("ResourceStatusReason", "") for event in events)


def resource(kind, **properties):
    return {"Type": f"AWS::{kind}", "Properties": properties}


TABLE = {
    "KeySchema": [{"AttributeName": "id", "KeyType": "HASH"}],
    "AttributeDefinitions": [{"AttributeName": "id", "AttributeType": "S"}],
    "BillingMode": "PAY_PER_REQUEST",
}
WITHOUT_A_PROVIDER = {
    "a queue": (resource("SQS::Queue"), "sqs:CreateQueue", "sqs:DeleteQueue"),
    "a topic": (resource("SNS::Topic"), "sns:CreateTopic", "sns:DeleteTopic"),
    "a key": (resource("KMS::Key", KeyPolicy={}), "kms:CreateKey", "kms:ScheduleKeyDeletion"),
    "a table": (resource("DynamoDB::Table", **TABLE), "dynamodb:CreateTable", "dynamodb:DeleteTable"),
    "a dashboard": (
        resource("CloudWatch::Dashboard", DashboardBody="{}"),
        "cloudwatch:PutDashboard",
        "cloudwatch:DeleteDashboards",
    ),
    "a placeholder": (resource("Cognito::UserPool"), "cognito-idp:CreateUserPool", "cognito-idp:DeleteUserPool"),
}
each_type = pytest.mark.parametrize(("made", "create", "delete"), WITHOUT_A_PROVIDER.values(), ids=WITHOUT_A_PROVIDER)


@each_type
def test_a_stack_needs_the_right_to_make_and_delete_any_type(emulator, made, create, delete):
    status, reasons = run_stack(emulator, "create", role(emulator, delete), made)
    assert (status, f"perform: {create} " in reasons) == ("ROLLBACK_COMPLETE", True)
    run_stack(emulator, "delete", role(emulator))
    creator = role(emulator, create)
    assert run_stack(emulator, "create", creator, made)[0] == "CREATE_COMPLETE"
    status, reasons = run_stack(emulator, "delete", creator)
    assert (status, f"perform: {delete} " in reasons) == ("DELETE_FAILED", True)
    assert run_stack(emulator, "delete", role(emulator, delete))[0] == "DELETE_COMPLETE"


@each_type
def test_any_types_creation_can_fail_and_is_in_the_log_and_the_least_policy(emulator, made, create, delete):
    emulator.inject_error(create, "LimitExceeded", message="No more.")
    with pytest.raises(DeployError, match="No more"):
        emulator.deploy(body({"Made": made}), name="first")
    emulator.deploy(body({"Made": made}), name="second")
    service, operation = create.split(":")
    seen = [(call.stack, call.outcome) for call in emulator.calls(service) if call.operation == operation]
    assert seen == [("first", "LimitExceeded"), ("second", "OK")]
    (statement,) = emulator.least_policy()["Statement"]
    assert [action for action in statement["Action"] if not re.search(":(Describe|Get|List)", action)] == [create]


@pytest.mark.parametrize(
    ("change", "enough", "too_little"),
    [
        ({"VisibilityTimeout": 5}, "sqs:SetQueueAttributes", "sqs:TagQueue"),
        ({"Tags": [{"Key": "team", "Value": "cfd"}]}, "sqs:TagQueue", "sqs:SetQueueAttributes"),
    ],
)
def test_an_update_needs_a_right_that_fits_the_change(emulator, change, enough, too_little):
    emulator.deploy(body({"Made": resource("SQS::Queue")}), name="s")
    changed = resource("SQS::Queue", **change)
    assert f"perform: {enough} " in run_stack(emulator, "update", role(emulator, too_little), changed)[1]
    emulator.client("cloudformation").delete_stack(StackName="s", RoleARN=role(emulator, "sqs:*"))
    emulator.settle()
    emulator.deploy(body({"Made": resource("SQS::Queue")}), name="s")
    assert run_stack(emulator, "update", role(emulator, enough), changed)[0] == "UPDATE_COMPLETE"


def test_a_custom_resources_function_is_invoked_through_the_chain(emulator):
    emulator.answer_custom_resource("Custom::Lookup")
    token = "arn:aws:lambda:us-east-1:123456789012:function:lookup"
    made = {"Type": "Custom::Lookup", "Properties": {"ServiceToken": token}}
    assert "perform: lambda:InvokeFunction " in run_stack(emulator, "create", role(emulator), made)[1]
    run_stack(emulator, "delete", role(emulator))
    assert run_stack(emulator, "create", role(emulator, "lambda:InvokeFunction"), made)[0] == "CREATE_COMPLETE"
    emulator.inject_error("lambda:Invoke", "TooManyRequestsException", resource="lookup")
    with pytest.raises(DeployError, match="TooManyRequestsException"):
        emulator.deploy(body({"Made": made}))


@pytest.mark.parametrize("named", ["/app/a", "arn:aws:ssm:us-east-1:123456789012:parameter/app/a"])
def test_an_error_is_for_what_a_call_is_about_and_not_for_any_of_its_text(emulator, named):
    ssm = emulator.client("ssm", config=NO_RETRIES)
    emulator.inject_error("ssm:PutParameter", "ParameterLimitExceeded", resource="String")
    emulator.inject_error("ssm:PutParameter", "TooManyUpdates", resource=named)
    ssm.put_parameter(Name="/app/ab", Type="String", Value="/app/a", Description="/app/a")
    refused("TooManyUpdates", ssm.put_parameter, Name="/app/a", Type="String", Value="v")


@pytest.mark.parametrize("spelling", ["name", "url", "arn"])
def test_a_queue_is_the_same_resource_by_name_url_and_arn(emulator, spelling):
    sqs = emulator.client("sqs", config=NO_RETRIES)
    url, other = (sqs.create_queue(QueueName=name)["QueueUrl"] for name in ("inbox", "inbox2"))
    named = {"name": "inbox", "url": url, "arn": "arn:aws:sqs:us-east-1:123456789012:inbox"}[spelling]
    emulator.inject_error("sqs:SendMessage", "OverLimit", resource=named)
    sqs.send_message(QueueUrl=other, MessageBody="inbox")
    refused("OverLimit", sqs.send_message, QueueUrl=url, MessageBody="hello")


def test_subjects_are_read_from_paths_and_lists_too(emulator, ec2):
    s3 = emulator.client("s3", config=NO_RETRIES)
    s3.create_bucket(Bucket="results")
    emulator.inject_error("s3:PutObject", "AccessDenied", resource="arn:aws:s3:::results/a.txt")
    s3.put_object(Bucket="results", Key="a.txt.bak", Body=b"a.txt")
    refused("AccessDenied", s3.put_object, Bucket="results", Key="a.txt", Body=b"")
    subnet_id = emulator.prerequisites().subnet_id
    emulator.inject_error("ec2:*", "Unavailable", resource=subnet_id)
    ec2.describe_subnets()
    refused("Unavailable", ec2.describe_subnets, SubnetIds=[subnet_id])


@pytest.mark.parametrize(
    ("service", "operation", "members"),
    [
        ("ec2", "describe_subnets", {"SubnetIds": ["subnet-<x>"]}),
        ("iam", "get_role", {"RoleName": "a&b"}),
        ("s3", "get_object", {"Bucket": "absent", "Key": "k"}),
        ("s3", "head_bucket", {"Bucket": "absent"}),
        ("ssm", "get_parameter", {"Name": 'with"quote'}),
        ("sqs", "get_queue_url", {"QueueName": "absent"}),
        ("efs", "delete_file_system", {"FileSystemId": "fs-0123abcd"}),
        ("cloudwatch", "get_dashboard", {"DashboardName": "absent"}),
    ],
)
def test_the_log_has_motos_error_as_the_client_reads_it(emulator, service, operation, members):
    with pytest.raises(ClientError) as raised:
        getattr(emulator.client(service), operation)(**members)
    error = raised.value.response["Error"]
    (call,) = emulator.calls(service)
    assert (call.outcome, call.reason) == (error["Code"], error["Message"])


def test_a_call_that_moto_refuses_keeps_its_own_error_and_spends_none(emulator):
    ssm = emulator.client("ssm", config=NO_RETRIES)
    emulator.inject_error("ssm:DeleteParameter", "TooManyUpdates", after_commit=True)
    refused("ParameterNotFound", ssm.delete_parameter, Name="absent")
    assert len(emulator.state()["errors"]) == 1


def test_a_long_poll_is_one_call(emulator):
    sqs = emulator.client("sqs")
    url = sqs.create_queue(QueueName="inbox")["QueueUrl"]
    sqs.send_message(QueueUrl=url, MessageBody="late", DelaySeconds=1)
    assert sqs.receive_message(QueueUrl=url, WaitTimeSeconds=20)["Messages"][0]["Body"] == "late"
    assert [call.operation for call in emulator.calls("sqs")].count("ReceiveMessage") == 1


def test_a_blocking_service_is_recorded_under_the_lock(emulator):
    swf = emulator.client("swf", config=NO_RETRIES)
    emulator.inject_error("swf:ListDomains", "OperationNotPermittedFault", times=10)

    def call(_):
        with suppress(ClientError):
            swf.list_domains(registrationStatus="REGISTERED")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(call, range(40)))
    assert Counter(call.outcome for call in emulator.calls("swf")) == {"OperationNotPermittedFault": 10, "OK": 30}


SECRET = "arn:aws:secretsmanager:us-east-1:123456789012:secret:db-AbCd12"


@pytest.mark.parametrize(
    ("operation", "named", "members"),
    [
        ("secretsmanager:GetSecretValue", "db", {"SecretId": SECRET}),
        ("secretsmanager:GetSecretValue", SECRET, {"SecretId": "db"}),
        ("cloudcontrol:GetResource", "x1", {"TypeName": "AWS::S3::Bucket", "Identifier": "x1"}),
        ("elbv2:DescribeTargetGroups", "tg", {"Names": ["tg"]}),
        ("elbv2:DescribeLoadBalancers", "lb", {"Names": ["lb"]}),
        ("elb:DescribeLoadBalancers", "lb", {"LoadBalancerNames": ["lb"]}),
        ("sesv2:GetContactList", "team", {"ContactListName": "team"}),
        ("events:ListTargetsByRule", "nightly", {"Rule": "nightly"}),
        ("batch:ListJobs", "jobs", {"jobQueue": "jobs"}),
        ("ssm:GetParametersByPath", "/app", {"Path": "/app"}),
        ("ssm:GetParameter", "arn:aws:ssm:us-east-1:123456789012:parameter/p", {"Name": "/p"}),
    ],
)
def test_a_resource_is_found_however_its_service_names_it(emulator, operation, named, members):
    service, action = operation.split(":")
    emulator.inject_error(operation, "Injected", resource=named)
    refused("Injected", getattr(emulator.client(service, config=NO_RETRIES), xform_name(action)), **members)


def test_an_error_can_be_for_a_placeholder_by_its_name(emulator):
    emulator.inject_error("cognito-idp:CreateUserPool", "LimitExceededException", resource="staff")
    emulator.deploy(body({"Made": resource("Cognito::UserPool", UserPoolName="guests")}), name="other")
    with pytest.raises(DeployError, match="LimitExceededException"):
        emulator.deploy(body({"Made": resource("Cognito::UserPool", UserPoolName="staff")}))


TAGGED = {"Tags": [{"Key": "team", "Value": "cfd"}]}
KEY_POLICY = {"KeyPolicy": {"Statement": []}}


@pytest.mark.parametrize(
    ("kind", "before", "after", "needed"),
    [
        ("KMS::Key", KEY_POLICY, KEY_POLICY | {"Description": "new"}, {"kms:UpdateKeyDescription"}),
        (
            "KMS::Key",
            KEY_POLICY,
            {"KeyPolicy": {"Id": "2"}, "Description": "new"},
            {"kms:PutKeyPolicy", "kms:UpdateKeyDescription"},
        ),
        ("SQS::Queue", TAGGED, {}, {"sqs:UntagQueue"}),
    ],
)
def test_an_update_needs_the_actions_that_are_named_for_what_changes(emulator, kind, before, after, needed):
    def actions():
        return {action for statement in emulator.least_policy()["Statement"] for action in statement["Action"]}

    emulator.deploy(body({"Made": resource(kind, **before)}))
    to_create = actions()
    emulator.deploy(body({"Made": resource(kind, **after)}))
    assert actions() - to_create == needed


def test_a_right_that_the_handler_only_may_need_is_not_enough(emulator):
    emulator.deploy(body({"Made": resource("SNS::Topic")}), name="s")
    reasons = run_stack(emulator, "update", role(emulator, "sns:Subscribe"), resource("SNS::Topic", DisplayName="new"))[
        1
    ]
    assert "perform: sns:SetTopicAttributes " in reasons


def test_a_type_that_no_service_has_makes_no_call(emulator):
    emulator.deploy(body({"Made": resource("CDK::Metadata")}))
    assert emulator.calls("*") == []


def test_a_nested_stack_needs_the_right_to_create_a_stack(emulator):
    s3 = emulator.client("s3")
    s3.create_bucket(Bucket="templates")
    s3.put_object(
        Bucket="templates", Key="child", Body=body({"Handle": resource("CloudFormation::WaitConditionHandle")})
    )
    nested = resource("CloudFormation::Stack", TemplateURL="https://templates.s3.amazonaws.com/child")
    assert "perform: cloudformation:CreateStack " in run_stack(emulator, "create", role(emulator), nested)[1]
    run_stack(emulator, "delete", role(emulator))
    assert run_stack(emulator, "create", role(emulator, "cloudformation:CreateStack"), nested)[0] == "CREATE_COMPLETE"
