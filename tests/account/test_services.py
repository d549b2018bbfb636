import importlib.metadata
import importlib.util
import json
import re

import pytest

from tests.support import (
    create_all,
    refused,
    running_instances,
)

DEEP = "/aws/service/deeplearning"


def test_a_node_is_known_to_sts_by_its_role(emulator, pcs, ec2):
    create_all(emulator, pcs, least=1)
    instance_id = running_instances(ec2)[0]["InstanceId"]
    arn = emulator.client("sts", aws_access_key_id=instance_id).get_caller_identity()["Arn"]
    assert arn == f"arn:aws:sts::123456789012:assumed-role/AWSPCS-prerequisites-1/{instance_id}"


@pytest.mark.parametrize("region", ["us-east-2", "ap-southeast-6"])
def test_every_public_image_parameter_names_an_image_that_exists(emulator, region):
    ssm, ec2 = emulator.client("ssm", region), emulator.client("ec2", region)
    parameters = {}
    for path in ("/aws/service/ami-amazon-linux-latest", "/aws/service/canonical", "/aws/service/pcs", DEEP):
        for page in ssm.get_paginator("get_parameters_by_path").paginate(Path=path, Recursive=True):
            parameters |= {parameter["Name"]: parameter["Value"] for parameter in page["Parameters"]}
    assert "/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-arm64" in parameters
    assert "/aws/service/pcs/ami/dlami-base-ubuntu2404/arm64/latest/ami-id" in parameters
    assert f"{DEEP}/ami/arm64/base-oss-nvidia-driver-gpu-ubuntu-24.04/latest/ami-id" in parameters
    assert len(ec2.describe_images(ImageIds=list(set(parameters.values())))["Images"]) == len(set(parameters.values()))


def test_sample_images_and_motos_own_are_listed(ec2):
    filters = [{"Name": "name", "Values": ["aws-pcs-sample_ami-al2023-arm64-slurm-25.11*"]}]
    (image,) = ec2.describe_images(Owners=["amazon"], Filters=filters)["Images"]
    assert image["Architecture"] == "arm64"
    assert ec2.describe_images(ImageIds=["ami-12c6146b"])["Images"]


def test_aws_managed_policies_are_there(emulator):
    iam = emulator.client("iam")
    assert iam.get_policy(PolicyArn="arn:aws:iam::aws:policy/AWSPCSComputeNodePolicy")["Policy"]
    refused("NoSuchEntity", iam.get_policy, PolicyArn="arn:aws:iam::aws:policy/Misspelt")
    assert len(iam.list_policies(Scope="AWS")["Policies"]) == 100


def test_placement_groups_can_be_made_found_and_deleted(ec2):
    tags = [{"ResourceType": "placement-group", "Tags": [{"Key": "team", "Value": "hpc"}]}]
    made = ec2.create_placement_group(GroupName="near", Strategy="cluster", TagSpecifications=tags)["PlacementGroup"]
    ec2.create_placement_group(GroupName="far", Strategy="spread")
    refused("InvalidPlacementGroup.Duplicate", ec2.create_placement_group, GroupName="near")
    for query in ({"GroupNames": ["near"]}, {"Filters": [{"Name": "tag:team", "Values": ["h*"]}]}):
        assert ec2.describe_placement_groups(**query)["PlacementGroups"] == [made]
    ec2.delete_placement_group(GroupName="near")
    refused("InvalidPlacementGroup.Unknown", ec2.describe_placement_groups, GroupIds=[made["GroupId"]])


def test_instance_type_offerings_take_wildcards(emulator):
    filters = [{"Name": "instance-type", "Values": ["hpc*"]}]
    offerings = emulator.client("ec2", "us-east-2").describe_instance_type_offerings(Filters=filters)
    assert {offering["InstanceType"][:3] for offering in offerings["InstanceTypeOfferings"]} == {"hpc"}


def test_a_bucket_policy_that_insists_on_tls_does_not_block_uploads(emulator):
    s3 = emulator.client("s3")
    s3.create_bucket(Bucket="assets")
    statement = {"Effect": "Deny", "Principal": "*", "Action": "s3:*", "Resource": "arn:aws:s3:::assets/*"}
    statement["Condition"] = {"Bool": {"aws:SecureTransport": "false"}}
    s3.put_bucket_policy(Bucket="assets", Policy=json.dumps({"Statement": [statement]}))
    s3.put_object(Bucket="assets", Key="a", Body=b"1")
    assert s3.get_object(Bucket="assets", Key="a")["Body"].read() == b"1"


def test_a_policy_may_have_booleans_and_numbers_in_its_conditions(emulator):
    condition = {"Bool": {"aws:SecureTransport": True}, "NumericLessThan": {"s3:max-keys": 5}}
    statement = {"Effect": "Allow", "Action": "s3:*", "Resource": "*", "Condition": condition}
    document = json.dumps({"Version": "2012-10-17", "Statement": [statement]})
    create = emulator.client("iam").create_policy
    assert create(PolicyName="tls", PolicyDocument=document)["Policy"]
    refused("MalformedPolicyDocument", create, PolicyName="typo", PolicyDocument=document.replace("Bool", "Bol"))


def test_a_roles_own_policies_may_lack_a_version(emulator):
    iam = emulator.client("iam")
    trust = {
        "Statement": [{"Effect": "Allow", "Principal": {"Service": "ec2.amazonaws.com"}, "Action": "sts:AssumeRole"}]
    }
    inline = {"Statement": [{"Effect": "Allow", "Action": "s3:*", "Resource": "*"}]}
    iam.create_role(RoleName="node", AssumeRolePolicyDocument="{}")
    iam.update_assume_role_policy(RoleName="node", PolicyDocument=json.dumps(trust))
    iam.put_role_policy(RoleName="node", PolicyName="s3", PolicyDocument=json.dumps(inline))
    assert iam.get_role(RoleName="node")["Role"]["AssumeRolePolicyDocument"] == trust
    assert iam.get_role_policy(RoleName="node", PolicyName="s3")["PolicyDocument"] == inline


@pytest.mark.parametrize(
    "service, call, members, module",
    [
        ("cognito-idp", "list_user_pools", {"MaxResults": 1}, "joserfc"),
        ("apigateway", "get_rest_apis", {}, "openapi_spec_validator"),
    ],
)
def test_the_hint_for_a_lacking_module_names_an_extra_that_brings_it(emulator, service, call, members, module):
    if importlib.util.find_spec(module):
        pytest.skip(f"{module} is installed")
    message = refused("InvalidRequest", getattr(emulator.client(service), call), **members)["message"]
    lacking, extra = re.search(r"moto needs (\w+) .*moto\[(.+)\]", message).groups()
    brought = [line for line in importlib.metadata.requires("moto") if line.endswith(f'extra == "{extra}"')]
    assert any(line.startswith(lacking.replace("_", "-")) for line in brought)


@pytest.mark.parametrize("principal", ["111111111111", "arn:aws:iam::111111111111:root"])
def test_a_bucket_that_denies_one_account_denies_no_other(emulator, principal):
    s3 = emulator.client("s3")
    s3.create_bucket(Bucket="files")
    denial = {
        "Effect": "Deny",
        "Principal": {"AWS": principal},
        "Action": "s3:*Object",
        "Resource": "arn:aws:s3:::files/*",
    }
    s3.put_bucket_policy(Bucket="files", Policy=json.dumps({"Version": "2012-10-17", "Statement": [denial]}))
    assert s3.put_object(Bucket="files", Key="a", Body=b"a")["ETag"]
    denied = emulator.client("s3", aws_access_key_id="111111111111")
    refused("403", denied.put_object, Bucket="files", Key="a", Body=b"b")
