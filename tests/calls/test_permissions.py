"""enforce_iam, the simulator and the least policy."""

import json

import pytest
from botocore.exceptions import ClientError

from pcs_emulator.cloudformation.language.decode import decode
from tests.cloudformation.support import CLUSTER, body, described, given, setting
from tests.support import NO_RETRIES, SHARED, create_all, create_cluster, needs_shared, refused

pytestmark = pytest.mark.pcs(enforce_iam=True)
ROOT = {"AWS": "arn:aws:iam::123456789012:root"}


def policy(*statements):
    return json.dumps(
        {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Resource": "*"} | each for each in statements]}
    )


def make_role(emulator, document, name="tester", trusted=ROOT, **members):
    trust = {
        "Version": "2012-10-17",
        "Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": trusted}],
    }
    arn = emulator.client("iam").create_role(RoleName=name, AssumeRolePolicyDocument=json.dumps(trust), **members)[
        "Role"
    ]["Arn"]
    emulator.client("iam").put_role_policy(RoleName=name, PolicyName="own", PolicyDocument=document)
    return arn


def as_role(emulator, arn, **members):
    key = emulator.client("sts").assume_role(RoleArn=arn, RoleSessionName="test", **members)["Credentials"][
        "AccessKeyId"
    ]
    return lambda service: emulator.client(service, aws_access_key_id=key, config=NO_RETRIES)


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
    assert "no session policy" in refused("AccessDeniedException", narrowed.get_cluster, **get)["message"]
    iam.create_user(UserName="al")
    iam.create_group(GroupName="all")
    iam.add_user_to_group(UserName="al", GroupName="all")
    iam.attach_group_policy(GroupName="all", PolicyArn="arn:aws:iam::aws:policy/AdministratorAccess")
    user = emulator.client("pcs", aws_access_key_id=iam.create_access_key(UserName="al")["AccessKey"]["AccessKeyId"])
    assert user.get_cluster(**get)
    iam.put_user_permissions_boundary(UserName="al", PermissionsBoundary="arn:aws:iam::aws:policy/AmazonS3FullAccess")
    assert "no permissions boundary" in refused("AccessDeniedException", user.get_cluster, **get)["message"]


def test_assuming_a_role_minds_its_trust_policy(emulator):
    sts = as_role(emulator, make_role(emulator, policy({"Action": "sts:AssumeRole"})))("sts")
    assert sts.assume_role(RoleArn=make_role(emulator, policy({"Action": "s3:*"}), "open"), RoleSessionName="me")
    shut = make_role(emulator, policy({"Action": "s3:*"}), "shut", {"Service": "ec2.amazonaws.com"})
    refused("AccessDenied", sts.assume_role, RoleArn=shut, RoleSessionName="me")


def test_a_stack_acts_as_its_role_and_rolls_back_on_a_denial(emulator):
    cfn, role = emulator.client("cloudformation"), make_role(emulator, policy({"Action": "s3:*"}))
    cfn.create_stack(StackName="stack", TemplateBody=body({"A": setting()}), RoleARN=role)
    emulator.settle()
    assert described(cfn)["StackStatus"] == "ROLLBACK_COMPLETE"
    assert "perform: ssm:PutParameter" in emulator.state()["stacks"][0]["first_failure"]


def test_a_node_whose_role_cannot_register_never_joins(emulator, pcs, pcs_prerequisites):
    create_all(emulator, pcs, ids=pcs_prerequisites, least=1)
    emulator.client("iam").detach_role_policy(
        RoleName="AWSPCS-prerequisites-1", PolicyArn="arn:aws:iam::aws:policy/AWSPCSComputeNodePolicy"
    )
    assert emulator.nodes("demo")[0].state == "IDLE+CLOUD"
    emulator.interrupt("compute-1")
    emulator.advance(365 * 86_400)
    assert "POWERING_UP" in emulator.nodes("demo")[0].state


def test_the_least_policy_is_enough_and_none_of_it_is_spare(emulator):
    def run(document=None):
        emulator.reset()
        emulator.configure(timing="manual", strict=True, enforce_iam=bool(document))
        client = as_role(emulator, make_role(emulator, document or policy({"Action": "s3:*"})))
        cluster, _, _ = create_all(emulator, client("pcs"), ids=emulator.prerequisites(), tags={"a": "b"})
        client("pcs").get_queue(clusterIdentifier=cluster["id"], queueIdentifier="jobs")
        client("secretsmanager").list_secrets()
        return emulator.least_policy("tester")

    least = run()
    assert run(json.dumps(least)) == least
    assert "pcs_" not in json.dumps(least)
    for action in [action for statement in least["Statement"] for action in statement["Action"]]:
        with pytest.raises(ClientError, match=f"perform: {action} "):
            run(json.dumps(least).replace(f'"{action}"', '"s3:ListBucket"'))


def test_the_pytest_option_writes_the_policy_of_the_whole_run(pytester):
    pytester.makepyfile("""
        import boto3
        from pcs_emulator import mock_pcs

        def test_a(pcs_client):
            pcs_client.list_clusters()

        @mock_pcs
        def test_b():
            boto3.client("sqs").list_queues()
    """)
    pytester.runpytest_subprocess("-n2", "--pcs-least-policy", "policy.json").assert_outcomes(passed=2)
    assert json.loads((pytester.path / "policy.json").read_text())["Statement"][0]["Action"] == [
        "pcs:ListClusters",
        "sqs:ListQueues",
    ]


def test_check_prints_the_policy_of_a_template(capsys):
    from pcs_emulator.cli.main import main

    assert main(["check", str(CLUSTER), "--least-policy"]) == 0
    actions = {action for each in json.loads(capsys.readouterr().out)["Statement"] for action in each["Action"]}
    assert actions > {"cloudformation:CreateStack", "pcs:DeleteCluster", "iam:PassRole", "ec2:CreateVpc"}


@needs_shared
@pytest.mark.pcs(strict=True, timing="instant")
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
