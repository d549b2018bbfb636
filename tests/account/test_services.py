import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import (
    NO_RETRIES,
    SECURITY_GROUP,
    SUBNET,
    create_all,
    create_cluster,
    create_group,
    get_cluster,
    refused,
    running_instances,
    scaling,
    statuses,
)

GROUP = {"clusterIdentifier": "demo", "computeNodeGroupIdentifier": "compute"}


@pytest.fixture
def ec2(emulator):
    return emulator.client("ec2", config=NO_RETRIES)


def test_pcs_alone_never_loads_moto_or_flask_and_answers_the_same():
    program = """
import sys
from pcs_emulator import Emulator
from tests.support import create_all, create_group, refused
with Emulator() as emulator:
    pcs = emulator.client("pcs")
    create_all(emulator, pcs, least=2)
    types = [{"instanceType": "c6i.large"}, {"instanceType": "c7g.large"}]
    refused("ValidationException", create_group, pcs, "mixed", instanceConfigs=types)
    emulator.reset()
print("moto" in sys.modules, "flask" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False False\n"


@pytest.mark.pcs(strict=True)
@pytest.mark.parametrize("region", ["us-east-1", "eu-west-2", "us-gov-west-1"])
def test_prerequisites_pass_under_strict_and_can_be_made_twice(emulator, region):
    first, ids = emulator.prerequisites(region), emulator.prerequisites(region)
    create_all(emulator, emulator.client("pcs", region), ids=ids, least=1)
    (instance,) = running_instances(emulator.client("ec2", region))
    assert (instance["ImageId"], instance["VpcId"]) == (ids.ami_id, ids.vpc_id)
    assert first.vpc_id != ids.vpc_id


def test_what_exists_is_checked_in_full_without_strict(emulator, pcs):
    one, other = emulator.prerequisites(), emulator.prerequisites()
    create_all(emulator, pcs, ids=one)
    assert one.vpc_id in refused("ValidationException", create_group, pcs, "abroad", ids=other)["message"]
    assert create_group(pcs, "trusted")["status"] == "CREATING"


def test_trusted_ids_show_on_the_traces_without_coming_to_exist(emulator, pcs, ec2):
    create_all(emulator, pcs, least=2, amiId="ami-0abc", securityGroupIds=[SECURITY_GROUP])
    instances = running_instances(ec2)
    assert [(i["SubnetId"], i["ImageId"], i["SecurityGroups"][0]["GroupId"]) for i in instances] == [
        (SUBNET, "ami-0abc", SECURITY_GROUP)
    ] * 2
    addresses = {interface["PrivateIpAddress"] for interface in ec2.describe_network_interfaces()["NetworkInterfaces"]}
    assert get_cluster(pcs)["endpoints"][0]["privateIpAddress"] in addresses
    assert len(addresses) == 3
    refused("InvalidSubnetID.NotFound", ec2.describe_subnets, SubnetIds=[SUBNET])
    refused("InvalidGroup.NotFound", ec2.describe_security_groups, GroupIds=[SECURITY_GROUP])


def test_a_trace_that_is_due_shows_without_a_call_to_pcs(emulator, pcs, ec2, pcs_virtual_time):
    emulator.configure(timing="realistic")
    create_cluster(pcs)
    pcs_virtual_time.tick(300)
    create_group(pcs, least=1)
    assert running_instances(ec2) == []
    pcs_virtual_time.tick(300)
    assert len(running_instances(ec2)) == 1


def test_scaled_nodes_go_after_the_idle_time_and_are_not_replaced(emulator, pcs, ec2):
    create_all(emulator, pcs, least=1, slurmConfiguration={"scaleDownIdleTimeInSeconds": 100})
    (static,) = running_instances(ec2)
    emulator.scale("compute", 4)
    emulator.settle()
    ec2.terminate_instances(InstanceIds=[running_instances(ec2)[-1]["InstanceId"]])
    emulator.advance(50)
    emulator.scale("compute", 2)
    for seconds, left in ((49, 3), (1, 2), (50, 1)):
        emulator.advance(seconds)
        assert len(running_instances(ec2)) == left
    assert running_instances(ec2) == [static]


def test_instances_follow_a_new_template_version_and_suspension(emulator, pcs, ec2, pcs_prerequisites):
    create_all(emulator, pcs, ids=pcs_prerequisites, least=1)
    (old,) = running_instances(ec2)
    tags = [{"ResourceType": "instance", "Tags": [{"Key": "Name", "Value": "login"}]}]
    template = pcs_prerequisites.launch_template_id
    data = {"ImageId": "ami-0new", "SecurityGroupIds": [pcs_prerequisites.security_group_id], "TagSpecifications": tags}
    ec2.create_launch_template_version(LaunchTemplateId=template, LaunchTemplateData=data)
    pcs.update_compute_node_group(**GROUP, customLaunchTemplate={"id": template, "version": "$Latest"})
    emulator.settle()
    (new,) = running_instances(ec2)
    assert (new["ImageId"], new["InstanceId"] != old["InstanceId"]) == ("ami-0new", True)
    assert {"Key": "Name", "Value": "login"} in new["Tags"]
    emulator.suspend("demo")
    emulator.settle()
    assert running_instances(ec2) == []


def test_a_full_subnet_takes_no_more_nodes_and_no_cluster(emulator, pcs, ec2, pcs_prerequisites):
    small = ec2.create_subnet(VpcId=pcs_prerequisites.vpc_id, CidrBlock="10.0.99.0/28")["Subnet"]["SubnetId"]
    create_all(emulator, pcs, ids=pcs_prerequisites, subnetIds=[small], scalingConfiguration=scaling(20, 20))
    assert [instance["SubnetId"] for instance in running_instances(ec2)] == [small] * 11
    assert "InsufficientFreeAddressesInSubnet" in emulator.nodes("demo")[11].reason
    refused("DependencyViolation", ec2.delete_subnet, SubnetId=small)
    networking = {"subnetIds": [small], "securityGroupIds": [pcs_prerequisites.security_group_id]}
    assert "free IP" in refused("ValidationException", create_cluster, pcs, "late", networking=networking)["message"]


def test_a_node_is_known_to_sts_by_its_role(emulator, pcs, ec2, pcs_prerequisites):
    create_all(emulator, pcs, ids=pcs_prerequisites, least=1)
    instance_id = running_instances(ec2)[0]["InstanceId"]
    arn = emulator.client("sts", aws_access_key_id=instance_id).get_caller_identity()["Arn"]
    assert arn == f"arn:aws:sts::123456789012:assumed-role/AWSPCS-prerequisites-1/{instance_id}"


@pytest.mark.parametrize("region", ["us-east-2", "ap-southeast-6"])
def test_every_public_image_parameter_names_an_image_that_exists(emulator, region):
    ssm, ec2 = emulator.client("ssm", region), emulator.client("ec2", region)
    parameters = {}
    for path in ("/aws/service/ami-amazon-linux-latest", "/aws/service/canonical", "/aws/service/pcs"):
        for page in ssm.get_paginator("get_parameters_by_path").paginate(Path=path, Recursive=True):
            parameters |= {parameter["Name"]: parameter["Value"] for parameter in page["Parameters"]}
    assert "/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-arm64" in parameters
    assert "/aws/service/pcs/ami/dlami-base-ubuntu2404/arm64/latest/ami-id" in parameters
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


def test_a_lustre_file_system_is_available_and_has_a_mount_name(emulator):
    fsx = emulator.client("fsx")
    fsx.create_file_system(FileSystemType="LUSTRE", StorageCapacity=1200, SubnetIds=[SUBNET])
    (system,) = fsx.describe_file_systems()["FileSystems"]
    assert (system["Lifecycle"], len(system["LustreConfiguration"]["MountName"])) == ("AVAILABLE", 8)


@pytest.mark.parametrize(
    ("key", "content"),
    [("a b/ü+%2F?.txt", b"\x00\xff"), ("empty", b""), ("big", b"x" * 20_000_000)],
    ids=["odd key", "empty", "20 MB"],
)
def test_s3_objects_arrive_whole(emulator, key, content):
    s3 = emulator.client("s3")
    s3.create_bucket(Bucket="files")
    s3.put_object(Bucket="files", Key=key, Body=content)
    assert [found["Key"] for found in s3.list_objects_v2(Bucket="files")["Contents"]] == [key]
    assert s3.head_object(Bucket="files", Key=key)["ContentLength"] == len(content)
    assert s3.get_object(Bucket="files", Key=key)["Body"].read() == content


def test_what_moto_cannot_serve_is_a_4xx_that_says_so(emulator, ec2):
    assert "describe_ipams" in refused("NotImplemented", ec2.describe_ipams)["message"]
    assert "Docker" in refused("NotImplemented", emulator.client("lambda").invoke, FunctionName="any")["message"]


def test_a_long_poll_holds_nobody_up(emulator, pcs):
    sqs = emulator.client("sqs")
    url = sqs.create_queue(QueueName="work")["QueueUrl"]
    with ThreadPoolExecutor() as pool:
        poll = pool.submit(emulator.client("sqs").receive_message, QueueUrl=url, WaitTimeSeconds=20)
        create_all(emulator, pcs, ids=emulator.prerequisites())
        sqs.send_message(QueueUrl=url, MessageBody="done")
        assert poll.result()["Messages"][0]["Body"] == "done"


@pytest.mark.pcs(timing="instant", quotas={"clusters": 16})
def test_sixteen_threads_can_mix_pcs_ec2_and_secrets_manager(emulator, pcs, ec2, pcs_prerequisites):
    manager = emulator.client("secretsmanager", config=NO_RETRIES)

    def work(number):
        name = f"cluster-{number}"
        create_cluster(pcs, name, ids=pcs_prerequisites)
        create_group(pcs, cluster=name, least=2, ids=pcs_prerequisites)
        ec2.create_subnet(VpcId=pcs_prerequisites.vpc_id, CidrBlock=f"10.0.{100 + number}.0/24")
        manager.get_secret_value(SecretId=get_cluster(pcs, name)["slurmConfiguration"]["authKey"]["secretArn"])
        running_instances(ec2)

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(work, range(16)))
    assert (len(running_instances(ec2)), len(statuses(emulator))) == (32, 17)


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


def test_a_cluster_in_an_ipv6_only_subnet_leaves_its_traces(emulator, pcs, ec2, pcs_prerequisites):
    vpc = {"VpcId": pcs_prerequisites.vpc_id}
    block = ec2.associate_vpc_cidr_block(**vpc, AmazonProvidedIpv6CidrBlock=True)["Ipv6CidrBlockAssociation"]
    cidr = block["Ipv6CidrBlock"].replace("/56", "/64")
    subnets = [ec2.create_subnet(**vpc, Ipv6Native=True, Ipv6CidrBlock=cidr)["Subnet"]["SubnetId"]]
    networking = {
        "subnetIds": subnets,
        "securityGroupIds": [pcs_prerequisites.security_group_id],
        "networkType": "IPV6",
    }
    create_cluster(pcs, networking=networking)
    emulator.settle()
    create_group(pcs, ids=pcs_prerequisites, least=1, subnetIds=subnets)
    emulator.settle()
    assert [instance["SubnetId"] for instance in running_instances(ec2)] == subnets
    assert get_cluster(pcs)["endpoints"][0]["ipv6Address"] in str(ec2.describe_network_interfaces())
