"""The least policy is enough for the run that it came from, and has little to spare."""

import json
import runpy
from contextlib import suppress

import pytest
from botocore.exceptions import ClientError

from pcs_emulator import ControlError
from pcs_emulator.calls.names import iam_action
from pcs_emulator.policy.actions import is_known
from tests.calls.support import actions_in, as_role, as_user, make_role, policy
from tests.cloudformation.support import CLUSTER, body, setting
from tests.support import SHARED, create_all, needs_shared

MANIFEST = SHARED / "stacks/scenarios.json"
SCENARIOS = json.loads(MANIFEST.read_text())["scenarios"] if MANIFEST.exists() else {"absent": None}
EVERYTHING = policy({"Action": "*"})


def test_it_is_enough_and_none_of_it_is_spare(emulator):
    def run(document):
        emulator.reset()
        emulator.configure(timing="manual")
        client = as_role(emulator, make_role(emulator, document))
        cluster, _, _ = create_all(emulator, client("pcs"), ids=emulator.prerequisites(), tags={"a": "b"})
        client("pcs").get_queue(clusterIdentifier=cluster["id"], queueIdentifier="jobs")
        client("secretsmanager").list_secrets()
        return emulator.least_policy("tester")

    least = run(EVERYTHING)
    assert run(json.dumps(least)) == least
    assert "pcs_" not in json.dumps(least)
    assert "secretsmanager:RotateSecret" in actions_in(least)  # AWS's guide lists it, and it is never demanded.
    for action in actions_in(least) - {"secretsmanager:RotateSecret"}:
        with pytest.raises(ClientError, match=f"perform: {action} "):
            run(json.dumps(least).replace(f'"{action}"', '"s3:ListBucket"'))


def test_a_user_and_a_role_of_one_name_are_two(emulator):
    role = make_role(emulator, EVERYTHING, "ada")
    as_role(emulator, role)("sqs").list_queues()
    as_user(emulator, {"Action": "*"}, name="ada")("sns").list_topics()
    assert actions_in(emulator.least_policy(role)) == {"sqs:ListQueues"}
    assert actions_in(emulator.least_policy("arn:aws:iam::123456789012:user/ada")) == {"sns:ListTopics"}
    with pytest.raises(ControlError, match="ambiguous.*role/ada.*user/ada"):
        emulator.least_policy("ada")


def test_it_has_actions_by_their_own_names(emulator):
    s3 = emulator.client("s3")
    bucket = {"Bucket": "results"}
    s3.create_bucket(**bucket)
    s3.put_bucket_versioning(**bucket, VersioningConfiguration={"Status": "Enabled"})
    version = s3.put_object(**bucket, Key="a")["VersionId"]
    s3.copy_object(**bucket, Key="b", CopySource={**bucket, "Key": "a", "VersionId": version})
    s3.list_object_versions(**bucket)
    s3.delete_objects(**bucket, Delete={"Objects": [{"Key": "a", "VersionId": version}]})
    s3.delete_public_access_block(**bucket)
    s3.delete_bucket_lifecycle(**bucket)
    with suppress(ClientError):  # moto may lack its extra.
        emulator.client("apigateway").get_rest_apis()
    expected = "CreateBucket PutBucketVersioning PutObject GetObjectVersion ListBucketVersions DeleteObjectVersion"
    expected += " PutBucketPublicAccessBlock PutLifecycleConfiguration"
    assert actions_in(emulator.least_policy()) == {"apigateway:GET", *(f"s3:{name}" for name in expected.split())}


@pytest.mark.parametrize("service", ["lambda", "s3", "sns", "sqs"])
def test_each_new_name_is_one_that_iam_has(emulator, service):
    actions = {name: iam_action(service, name) for name in emulator.client(service).meta.service_model.operation_names}
    renamed = [action for name, action in actions.items() if action != f"{service}:{name}"]
    assert renamed
    assert [action for action in renamed if not is_known(action)] == []


def test_it_has_a_stacks_reads_and_dynamic_references(emulator):
    administrator = emulator.client
    administrator("ssm").put_parameter(Name="source", Type="String", Value="v")
    administrator("secretsmanager").create_secret(Name="secret", SecretString="v")
    network = {"Type": "AWS::EC2::VPC", "Properties": {"CidrBlock": "10.0.0.0/16"}}
    values = {"A": setting("{{resolve:ssm:source}}"), "B": setting("{{resolve:secretsmanager:secret}}")}
    emulator.deploy(body({"Vpc": network, **values}))
    assert actions_in(emulator.least_policy()) >= {
        "ec2:DescribeVpcs",
        "secretsmanager:GetSecretValue",
        "ssm:GetParameters",
    }


def test_a_read_that_a_handler_may_need_and_its_role_lacks_is_unchecked(emulator):
    network = {"Type": "AWS::EC2::VPC", "Properties": {"CidrBlock": "10.0.0.0/16"}}
    cfn = as_user(emulator, {"Action": ["cloudformation:*", "ec2:Create*", "ec2:Modify*"]})("cloudformation")
    cfn.create_stack(StackName="stack", TemplateBody=body({"Vpc": network}))
    emulator.settle()
    (entry,) = emulator.unchecked()
    assert (entry.subject, "ec2:DescribeVpcs" in entry.detail) == ("permissions for AWS::EC2::VPC", True)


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
@pytest.mark.pcs(timing="instant", run_custom_resources=True)
@pytest.mark.parametrize("name", SCENARIOS)
def test_a_public_scenario_deploys_and_deletes_under_its_least_policy_and_its_nodes_join(pcs_emulator, name):
    tool = runpy.run_path(str(SHARED / "tools/run-stacks"))
    manifest = json.loads(MANIFEST.read_text())

    class UnderARole(tool["Account"]):
        def prerequisites(self, with_cluster):
            role = make_role(pcs_emulator, self.document)
            key = pcs_emulator.client("sts").assume_role(RoleArn=role, RoleSessionName="test")["Credentials"]
            self.cfn = pcs_emulator.client("cloudformation", self.region, aws_access_key_id=key["AccessKeyId"])
            return super().prerequisites(with_cluster)

        def inventory(self):
            found = super().inventory()
            for cluster in found["clusters"]:
                logins = [node for node in pcs_emulator.nodes(cluster["arn"]) if "login" in node.group]
                assert [(node.state, node.reason) for node in logins] == [("IDLE+CLOUD", None)] * len(logins)
                self.logins = max(self.logins, len(logins))
            return found

    def run(document):
        account = UnderARole(pcs_emulator.endpoint_url, manifest["region"])
        account.document = document
        account.logins = 0
        tool["run"](account, MANIFEST.parent, manifest["buckets"], name, SCENARIOS[name])
        assert bool(account.logins) == (SCENARIOS[name]["expect"]["groups"] > 1)
        return pcs_emulator.least_policy("tester")

    least = run(EVERYTHING)
    assert not any("*" in action for action in actions_in(least))
    assert actions_in(run(json.dumps(least))) == actions_in(least)
    assert [entry for entry in pcs_emulator.unchecked() if entry.subject.startswith("permissions")] == []


def test_it_has_what_tagging_a_new_thing_needs(emulator, ec2):
    tags = [{"Key": "team", "Value": "cfd"}]
    ec2.create_vpc(CidrBlock="10.0.0.0/16", TagSpecifications=[{"ResourceType": "vpc", "Tags": tags}])
    emulator.client("iam").create_user(UserName="ada", Tags=tags)
    emulator.client("sqs").create_queue(QueueName="inbox", tags={"team": "cfd"})
    emulator.client("sns").create_topic(Name="untagged")
    tagging = {action for action in actions_in(emulator.least_policy()) if "Tag" in action}
    assert tagging == {"ec2:CreateTags", "iam:TagUser", "sqs:TagQueue"}


def test_tags_from_a_launch_template_need_the_right_to_tag(emulator, ec2):
    tags = [{"ResourceType": "instance", "Tags": [{"Key": "team", "Value": "cfd"}]}]
    data = {"ImageId": emulator.prerequisites().ami_id, "TagSpecifications": tags}
    ec2.create_launch_template(LaunchTemplateName="tagged", LaunchTemplateData=data)
    assert "ec2:CreateTags" not in actions_in(emulator.least_policy())
    ec2.run_instances(LaunchTemplate={"LaunchTemplateName": "tagged"}, MinCount=1, MaxCount=1)
    assert "ec2:CreateTags" in actions_in(emulator.least_policy())


@pytest.mark.parametrize("way", ["directly", "by a template", "in a stack"])
def test_it_has_the_right_to_pass_an_instances_role(emulator, ec2, way):
    image = {"ImageId": emulator.prerequisites().ami_id}
    data = {**image, "IamInstanceProfile": {"Name": "nodes"}}
    ec2.create_launch_template(LaunchTemplateName="own", LaunchTemplateData=data)
    if way == "in a stack":
        emulator.deploy(
            body({"I": {"Type": "AWS::EC2::Instance", "Properties": {**image, "IamInstanceProfile": "nodes"}}})
        )
    else:
        ec2.run_instances(
            MinCount=1, MaxCount=1, **data if way == "directly" else {"LaunchTemplate": {"LaunchTemplateName": "own"}}
        )
    assert "iam:PassRole" in actions_in(emulator.least_policy())
