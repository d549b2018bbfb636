"""Made-up ids are refused, and the refusal's own hint makes them real."""

import re
import shlex

import pytest

from pcs_emulator import ControlError, DeployError
from tests.cloudformation.support import body, lone_cluster, setting
from tests.pcs.support import UP, states
from tests.support import SUBNET, create_all, create_cluster, create_group, listed, refused, run_cli

MADE_UP = {"subnetIds": ["subnet-0aaaaaaaa"], "securityGroupIds": ["sg-0aaaaaaaa"]}


def follow(hint, emulator):
    assert "strict=False" in hint
    eval(re.search(r"`(pcs_emulator\..*?)`", hint)[1], {"pcs_emulator": emulator})


@pytest.mark.parametrize("region, account", [("us-east-1", "123456789012"), ("eu-west-1", "111122223333")])
def test_one_hint_each_takes_a_program_of_made_up_ids_to_a_node_that_joins(emulator, region, account):
    pcs = emulator.client("pcs", region, aws_access_key_id=account)
    error = refused("ValidationException", create_cluster, pcs, networking=MADE_UP)
    assert error["message"] == "AWS PCS couldn't find 1 or more of the subnets you provided."
    follow(emulator.calls()[-1].reason, emulator)
    create_cluster(pcs, networking=MADE_UP)
    emulator.settle()
    group = {
        "subnetIds": ["subnet-0bbbbbbbb"],
        "customLaunchTemplate": {"id": "lt-0bbbbbbbb", "version": "1"},
        "iamInstanceProfileArn": f"arn:aws:iam::{account}:instance-profile/teams/cfd",
        "securityGroupIds": ["sg-0bbbbbbbb"],
        "amiId": "ami-0bbbbbbbb",
        "sshKeyName": 'ada\'s "key"',
        "instanceConfigs": [{"instanceType": "c7g.large"}],
    }
    refused("ValidationException", create_group, pcs, least=1, **group)
    follow(emulator.calls()[-1].reason, emulator)
    create_group(pcs, least=1, **group)
    emulator.settle()
    assert (states(emulator)[0], listed(emulator)) == (UP, [])


def test_the_hint_has_the_line_for_a_shell_too(emulator, pcs):
    refused("ValidationException", create_cluster, pcs, networking=MADE_UP)
    _, *arguments = shlex.split(re.search(r"`(pcs-emulator .*?)`", emulator.calls()[-1].reason)[1])
    assert run_cli(*arguments, "--url", emulator.endpoint_url).returncode == 0
    assert create_cluster(pcs, networking=MADE_UP)["status"] == "CREATING"


@pytest.mark.parametrize(
    "resource",
    [
        lone_cluster(Networking={"SubnetIds": ["subnet-0aaaaaaaa"], "SecurityGroupIds": ["sg-0aaaaaaaa"]}),
        {"Type": "AWS::EC2::SecurityGroup", "Properties": {"GroupDescription": "d", "VpcId": "vpc-0aaaaaaaa"}},
        {
            "Type": "AWS::EC2::Instance",
            "Properties": {"ImageId": "ami-0aaaaaaaa", "KeyName": "ada", "SubnetId": SUBNET},
        },
    ],
    ids=lambda resource: resource["Type"],
)
def test_a_stacks_failure_has_the_hint_and_its_events_do_not(emulator, resource):
    with pytest.raises(DeployError) as failure:
        emulator.deploy(body({"Made": resource}), name="first")
    events = emulator.client("cloudformation").describe_stack_events(StackName="first")["StackEvents"]
    assert "prerequisites" not in str(events)
    follow(str(failure.value), emulator)
    assert emulator.deploy(body({"Made": resource})).status == "CREATE_COMPLETE"


def test_a_stacks_parameters_are_made_together_and_a_hidden_one_stays_hidden(emulator):
    declared = {"Vpc": {"Type": "AWS::EC2::VPC::Id"}, "Subnets": {"Type": "List<AWS::EC2::Subnet::Id>"}}
    given = {"Vpc": "vpc-0aaaaaaaa", "Subnets": ["subnet-0aaaaaaaa", "subnet-0bbbbbbbb"]}
    for _ in given["Subnets"]:
        with pytest.raises(ControlError) as refusal:
            emulator.deploy(body({"A": setting()}, Parameters=declared), given)
        follow(str(refusal.value), emulator)
    assert emulator.deploy(body({"A": setting()}, Parameters=declared), given).status == "CREATE_COMPLETE"
    subnets = emulator.client("ec2").describe_subnets(SubnetIds=given["Subnets"])["Subnets"]
    assert {(subnet["VpcId"], subnet["AvailabilityZone"][-1]) for subnet in subnets} == {
        (given["Vpc"], zone) for zone in "ab"
    }
    hidden = {"Key": {"Type": "AWS::EC2::KeyPair::KeyName", "NoEcho": True}}
    with pytest.raises(ControlError) as refusal:
        emulator.deploy(body({"A": setting()}, Parameters=hidden), {"Key": "classified"}, name="other")
    assert "classified" not in str(refusal.value)


@pytest.mark.parametrize(
    ("call", "members", "code"),
    [
        ("ec2 create_network_interface", {"SubnetId": SUBNET, "Groups": ["sg-0aaaaaaaa"]}, "InvalidGroup.NotFound"),
        (
            "ec2 create_security_group",
            {"GroupName": "a", "Description": "a", "VpcId": "vpc-0a"},
            "InvalidVpcID.NotFound",
        ),
        ("ec2 run_instances", {"ImageId": "ami-0aaaaaaaa", "MinCount": 1, "MaxCount": 1}, "InvalidAMIID.NotFound"),
        (
            "fsx create_file_system",
            {"FileSystemType": "LUSTRE", "StorageCapacity": 1200, "SubnetIds": ["subnet-0aaaaaaaa"]},
            "InvalidNetworkSettings",
        ),
    ],
)
@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")  # moto's, of the image that it does not know.
def test_the_calls_around_pcs_refuse_made_up_ids_or_without_strict_list_them(emulator, call, members, code):
    service, operation = call.split()
    send = getattr(emulator.client(service), operation)
    refused(code, send, **members)
    emulator.configure(strict=False)
    send(**members)
    assert [kind for kind, _ in listed(emulator)] == ["id"]


def test_a_second_call_adds_only_what_is_missing(emulator, ec2):
    first = emulator.prerequisites(subnet_id=SUBNET)
    assert emulator.prerequisites(**vars(first)) == emulator.prerequisites(vpc_id=first.vpc_id) == first
    second = emulator.prerequisites(vpc_id=first.vpc_id, subnet_id="subnet-0bbbbbbbb")
    assert vars(second) == vars(first) | {"subnet_id": "subnet-0bbbbbbbb"}


def test_it_completes_a_users_own_vpc(emulator, pcs, ec2):
    vpc_id = ec2.create_vpc(CidrBlock="192.168.0.0/23")["Vpc"]["VpcId"]
    ec2.create_subnet(VpcId=vpc_id, CidrBlock="192.168.0.0/24")
    create_all(emulator, pcs, ids=emulator.prerequisites(vpc_id=vpc_id), least=1)
    assert states(emulator)[0] == UP
    with pytest.raises(ControlError, match="no room"):
        emulator.prerequisites(vpc_id=vpc_id, subnet_id="subnet-0bbbbbbbb")


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ({"vpc_id": "vpc-0bbbbbbbb", "subnet_id": SUBNET}, "exists already, in vpc-"),
        ({"instance_profile_arn": "arn:aws:iam::111122223333:instance-profile/nodes"}, "not of the account"),
        ({"instance_profile_arn": "arn:aws:iam::123456789012:role/nodes"}, "should match pattern"),
    ],
)
def test_ids_that_cannot_be_are_refused_and_nothing_is_made(emulator, ec2, arguments, text):
    before = ec2.describe_vpcs()["Vpcs"]
    with pytest.raises(ControlError, match=text):
        emulator.prerequisites(**arguments)
    assert ec2.describe_vpcs()["Vpcs"] == before


def test_its_role_may_register_and_use_ssm(emulator):
    actions = ["pcs:RegisterComputeNodeGroupInstance", "ssm:UpdateInstanceInformation"]
    role = "arn:aws:iam::123456789012:role/AWSPCS-prerequisites-1"
    results = emulator.client("iam").simulate_principal_policy(PolicySourceArn=role, ActionNames=actions)
    assert [result["EvalDecision"] for result in results["EvaluationResults"]] == ["allowed"] * 2


def test_the_hints_for_a_stack_with_a_group_of_its_own_keep_to_one_vpc(emulator):
    firewall = {"Type": "AWS::EC2::SecurityGroup", "Properties": {"GroupDescription": "d", "VpcId": "vpc-0aaaaaaaa"}}
    cluster = lone_cluster(Networking={"SubnetIds": ["subnet-0aaaaaaaa"], "SecurityGroupIds": [{"Ref": "Firewall"}]})
    template = body({"Firewall": firewall, "Cluster": cluster})
    for name in ("first", "second"):
        with pytest.raises(DeployError) as failure:
            emulator.deploy(template, name=name)
        follow(str(failure.value), emulator)
    assert emulator.deploy(template).status == "CREATE_COMPLETE"


def test_the_hint_of_a_control_keeps_to_the_clusters_vpc(emulator, pcs):
    create_all(emulator, pcs)
    with pytest.raises(ControlError) as refusal:
        emulator.limit_capacity("c6i.xlarge", 0, "subnet-0bbbbbbbb")
    follow(str(refusal.value), emulator)
    assert create_group(pcs, "second", subnetIds=["subnet-0bbbbbbbb"])["status"] == "CREATING"


def test_a_profile_of_another_account_is_called_so(emulator, pcs):
    create_all(emulator, pcs)
    refused(
        "ValidationException",
        create_group,
        pcs,
        "second",
        iamInstanceProfileArn="arn:aws:iam::111122223333:instance-profile/a",
    )
    assert "with the access key 111122223333" in emulator.calls()[-1].reason


def test_an_instances_template_is_checked_too(ec2):
    ec2.create_launch_template(LaunchTemplateName="stale", LaunchTemplateData={"ImageId": "ami-0aaaaaaaa"})
    refused(
        "InvalidAMIID.NotFound",
        ec2.run_instances,
        LaunchTemplate={"LaunchTemplateName": "stale"},
        MinCount=1,
        MaxCount=1,
    )
