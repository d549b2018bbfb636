"""How policies are judged. The contract suite has the rules that need no control."""

import json

import pytest
from botocore.exceptions import ClientError

from pcs_emulator.cloudformation.language.decode import decode
from tests.calls.support import STACKS, as_role, as_user, make_role, policy
from tests.cloudformation.support import body, described, given, setting
from tests.support import SHARED, create_cluster, listed, needs_shared, refused


def test_pcs_star_is_not_enough_and_a_denial_changes_nothing(emulator, pcs):
    client = as_role(emulator, make_role(emulator, policy({"Action": "pcs:*"})))
    assert refused("AccessDeniedException", create_cluster, client("pcs"))["message"] == (
        "User: arn:aws:sts::123456789012:assumed-role/tester/test is not authorized to perform: "
        "ec2:CreateNetworkInterface "
        "on resource: * because no identity-based policy allows the ec2:CreateNetworkInterface action"
    )
    assert client("pcs").list_clusters()["clusters"] == []
    for service, call, code in [
        ("ec2", "describe_vpcs", "UnauthorizedOperation"),
        ("s3", "list_buckets", "AccessDenied"),
        ("cloudformation", "list_stacks", "AccessDenied"),
        ("secretsmanager", "list_secrets", "AccessDeniedException"),
        ("efs", "describe_file_systems", "AccessDeniedException"),
        ("cloudwatch", "list_metrics", "AccessDeniedException"),
    ]:
        assert "is not authorized" in refused(code, getattr(client(service), call))["message"]


def test_tags_boundaries_sessions_and_groups_count(emulator, pcs):
    create_cluster(pcs, tags={"team": "a"})
    iam, get = emulator.client("iam"), {"clusterIdentifier": "demo"}
    own_team = policy(
        {"Action": "pcs:*", "Condition": {"StringEquals": {"aws:ResourceTag/team": "${aws:PrincipalTag/team}"}}}
    )
    arn = make_role(emulator, own_team)
    assert as_role(emulator, arn, Tags=[{"Key": "team", "Value": "a"}])("pcs").get_cluster(**get)
    refused(
        "AccessDeniedException", as_role(emulator, arn, Tags=[{"Key": "team", "Value": "b"}])("pcs").get_cluster, **get
    )
    narrowed = as_role(emulator, arn, Tags=[{"Key": "team", "Value": "a"}], Policy=policy({"Action": "s3:*"}))("pcs")
    refused("AccessDeniedException", narrowed.get_cluster, **get)
    assert "no session policy" in emulator.calls()[-1].reason
    iam.create_user(UserName="al")
    iam.create_group(GroupName="all")
    iam.add_user_to_group(UserName="al", GroupName="all")
    iam.attach_group_policy(GroupName="all", PolicyArn="arn:aws:iam::aws:policy/AdministratorAccess")
    user = emulator.client("pcs", aws_access_key_id=iam.create_access_key(UserName="al")["AccessKey"]["AccessKeyId"])
    assert user.get_cluster(**get)
    iam.put_user_permissions_boundary(UserName="al", PermissionsBoundary="arn:aws:iam::aws:policy/AmazonS3FullAccess")
    refused("AccessDeniedException", user.get_cluster, **get)
    assert "no permissions boundary" in emulator.calls()[-1].reason


def test_assuming_a_role_minds_its_trust_policy(emulator):
    sts = as_role(emulator, make_role(emulator, policy({"Action": "sts:AssumeRole"})))("sts")
    assert sts.assume_role(RoleArn=make_role(emulator, policy({"Action": "s3:*"}), "open"), RoleSessionName="me")
    shut = make_role(emulator, policy({"Action": "s3:*"}), "shut", {"Service": "ec2.amazonaws.com"})
    refused("AccessDenied", sts.assume_role, RoleArn=shut, RoleSessionName="me")


def test_a_stack_acts_as_its_role_and_rolls_back_on_a_denial(emulator):
    cfn, role = emulator.client("cloudformation"), make_role(emulator, policy({"Action": "s3:*"}), trusted=STACKS)
    cfn.create_stack(StackName="stack", TemplateBody=body({"A": setting()}), RoleARN=role)
    emulator.settle()
    assert described(cfn)["StackStatus"] == "ROLLBACK_COMPLETE"
    assert "perform: ssm:PutParameter" in emulator.state()["stacks"][0]["first_failure"]


def test_a_trust_policy_can_ask_for_mfa_and_for_tags(emulator):
    sts = as_user(emulator, {"Action": "sts:*"})("sts")
    condition = {"Bool": {"aws:MultiFactorAuthPresent": "true"}, "StringEquals": {"aws:RequestTag/team": "cfd"}}
    role = make_role(
        emulator, policy({"Action": "pcs:*"}), Action=["sts:AssumeRole", "sts:TagSession"], Condition=condition
    )
    request = {"RoleArn": role, "RoleSessionName": "me"}
    mfa = {"SerialNumber": "arn:aws:iam::123456789012:mfa/ada", "TokenCode": "123456"}
    tags = {"Tags": [{"Key": "team", "Value": "cfd"}]}
    assert sts.assume_role(**request, **mfa, **tags)["Credentials"]
    refused("AccessDenied", sts.assume_role, **request, **mfa)
    refused("AccessDenied", sts.assume_role, **request, **tags)


@pytest.mark.parametrize("key", ["aws:SourceIp", "aws:SourceVpce", "aws:PrincipalOrgID", "aws:UserAgent", "pcs:NewKey"])
@pytest.mark.parametrize("service, call", [("pcs", "list_clusters"), ("s3", "list_buckets"), ("ec2", "describe_vpcs")])
def test_a_key_that_we_do_not_know_denies_nothing_and_is_unchecked(emulator, key, service, call):
    only_if = {"Action": "*", "Condition": {"StringEquals": {key: "x"}}}
    unless = {"Effect": "Deny", "Action": "*", "Condition": {"StringNotEquals": {key: "x"}}}
    for name, statements in {"first": [only_if], "second": [{"Action": "*"}, unless]}.items():
        getattr(as_user(emulator, *statements, name=name)(service), call)()
    assert listed(emulator) == [("field", f"{key} of the policy own")]


def test_a_sure_decision_leaves_nothing_unchecked(emulator):
    doubtful = {"Action": "*", "Condition": {"IpAddress": {"aws:SourceIp": "192.0.2.0/24"}}}
    as_user(emulator, doubtful, {"Action": "pcs:*"})("pcs").list_clusters()
    assert listed(emulator) == []


def test_a_resource_that_we_cannot_name_counts_in_the_callers_favour_and_is_unchecked(emulator):
    ssm = as_user(emulator, {"Action": "ssm:*", "Resource": "arn:aws:ssm:*:*:parameter/other"})("ssm")
    ssm.put_parameter(Name="mine", Type="String", Value="v")
    assert listed(emulator) == [("field", "Resource of the policy own")]


@pytest.mark.parametrize(
    ("statements", "is_allowed"),
    [
        ([], False),
        ([{"Action": "s3:*"}], False),
        ([{"Action": "*"}, {"Effect": "Deny", "Action": "*"}], False),
        ([{"Action": "*"}, {"Effect": "Deny", "Action": "dynamodb:*"}], False),
        ([{"Action": "dynamodb:PartiQLSelect"}], True),
        ([{"Action": "*"}, {"Effect": "Deny", "Action": "dynamodb:DeleteTable"}], True),
    ],
)
def test_an_operation_whose_action_we_cannot_name_may_be_any_of_its_services(emulator, statements, is_allowed):
    with pytest.raises(ClientError) as raised:  # There is no such table.
        as_user(emulator, *statements)("dynamodb").execute_statement(Statement="SELECT * FROM absent")
    assert (raised.value.response["Error"]["Code"] != "AccessDeniedException") == is_allowed


def test_giving_a_service_a_role_needs_the_right_to_pass_it(emulator):
    role = make_role(emulator, policy({"Action": "*"}), trusted=STACKS)
    request = {"StackName": "stack", "TemplateBody": body({"A": setting()}), "RoleARN": role}
    error = refused(
        "AccessDenied", as_user(emulator, {"Action": "cloudformation:*"})("cloudformation").create_stack, **request
    )
    assert f"iam:PassRole on resource: {role}" in error["message"]
    passing = {"Action": "iam:PassRole", "Resource": role}
    assert as_user(emulator, {"Action": "cloudformation:*"}, passing, name="bo")("cloudformation").create_stack(
        **request
    )


def test_a_stacks_role_has_to_trust_cloudformation(emulator):
    request = {
        "StackName": "stack",
        "TemplateBody": body({"A": setting()}),
        "RoleARN": make_role(emulator, policy({"Action": "*"})),
    }
    error = refused("ValidationError", emulator.client("cloudformation").create_stack, **request)
    assert error["message"].endswith("is invalid or cannot be assumed")


@pytest.mark.parametrize("rights, status", [(["ssm:*"], "CREATE_COMPLETE"), (["ssm:Put*", "ssm:Add*"], "refused")])
def test_a_stack_resolves_parameters_as_its_role_and_not_as_its_caller(emulator, rights, status):
    emulator.client("ssm").put_parameter(Name="source", Type="String", Value="v")
    declared = {"Source": {"Type": "AWS::SSM::Parameter::Value<String>", "Default": "source"}}
    template = body({"A": setting({"Ref": "Source"}), "B": setting("{{resolve:ssm:source}}")}, Parameters=declared)
    cfn = as_user(emulator, {"Action": ["cloudformation:*", "iam:PassRole"]})("cloudformation")
    request = {
        "StackName": "stack",
        "TemplateBody": template,
        "RoleARN": make_role(emulator, policy({"Action": rights}), trusted=STACKS),
    }
    if status == "refused":
        assert "perform: ssm:GetParameters" in refused("ValidationError", cfn.create_stack, **request)["message"]
    else:
        cfn.create_stack(**request)
        emulator.settle()
        assert described(cfn)["StackStatus"] == status


def test_with_the_setting_off_nobody_is_judged(emulator):
    emulator.configure(enforce_iam=False)
    assert as_user(emulator)("pcs").list_clusters()["clusters"] == []
    assert as_role(emulator, "arn:aws:iam::123456789012:role/absent")("pcs").list_clusters()["clusters"] == []


@needs_shared
@pytest.mark.pcs(timing="instant")
@pytest.mark.parametrize("lacking", [None, "fsx:CreateFileSystem"])
def test_a_policy_that_sufficed_on_a_real_account_suffices_and_no_less_does(emulator, lacking):
    folder, s3, cfn = SHARED / "stacks/awsome-distributed-ai", emulator.client("s3"), emulator.client("cloudformation")
    s3.create_bucket(Bucket="awsome-distributed-ai")
    for path in folder.glob("*.yaml"):
        s3.put_object(Bucket="awsome-distributed-ai", Key=f"templates/aws-pcs/{path.name}", Body=path.read_bytes())
    core = decode((folder / "cluster-admin-iam.yaml").read_text())["Resources"]["PCSClusterAdminPolicy"]["Properties"][
        "PolicyDocument"
    ]
    admin = as_role(emulator, make_role(emulator, json.dumps(core).replace(lacking or "fsx:Nothing", "fsx:Other")))(
        "cloudformation"
    )
    stack_id = admin.create_stack(
        StackName="pcs-iam-test",
        TemplateURL="https://awsome-distributed-ai.s3.amazonaws.com/templates/aws-pcs/pcs-ml-cluster-deploy-all.yaml",
        Parameters=given(PrimarySubnetAZ="us-east-1a"),
        Capabilities=["CAPABILITY_NAMED_IAM", "CAPABILITY_AUTO_EXPAND"],
    )["StackId"]
    emulator.settle()
    failure = emulator.state()["stacks"][0]["first_failure"]
    assert f"perform: {lacking} " in failure if lacking else failure is None
    admin.delete_stack(StackName=stack_id)
    emulator.settle()
    assert described(cfn, stack_id)["StackStatus"] == "DELETE_COMPLETE"


def test_a_stack_whose_role_is_gone_can_be_neither_updated_nor_deleted(emulator):
    cfn = emulator.client("cloudformation")
    role = make_role(emulator, policy({"Action": "ssm:*"}), trusted=STACKS)
    cfn.create_stack(StackName="stack", TemplateBody=body({"A": setting()}), RoleARN=role)
    emulator.settle()
    emulator.client("iam").delete_role_policy(RoleName="tester", PolicyName="own")
    emulator.client("iam").delete_role(RoleName="tester")
    refused("ValidationError", cfn.update_stack, StackName="stack", TemplateBody=body({"B": setting()}))
    refused("ValidationError", cfn.delete_stack, StackName="stack")
