"""Nodes that launch, boot, fail and are replaced, and the EC2 and storage around them."""

import base64
import datetime

import pytest

from pcs_emulator import ControlError
from tests.support import create_all, create_cluster, create_group, refused, running_instances, scaling

YEAR = 365 * 86_400
UP, BOOTING = "IDLE+CLOUD", "IDLE+CLOUD+NOT_RESPONDING+POWERING_UP"


@pytest.fixture
def ec2(emulator):
    return emulator.client("ec2")


def states(emulator):
    return [node.state for node in emulator.nodes("demo")]


def all_instances(ec2):
    return [each for found in ec2.describe_instances()["Reservations"] for each in found["Instances"]]


def template(ec2, ids, **data):
    base = {"ImageId": ids.ami_id} | (
        {} if "NetworkInterfaces" in data else {"SecurityGroupIds": [ids.security_group_id]}
    )
    made = ec2.create_launch_template(LaunchTemplateName="own", LaunchTemplateData=base | data)["LaunchTemplate"]
    return {"id": made["LaunchTemplateId"], "version": "1"}


def test_every_node_exists_and_the_unused_are_powered_down(emulator, pcs):
    create_all(emulator, pcs, least=1, most=3)
    assert [(node.name, node.state, node.instance_type) for node in emulator.nodes("demo")] == [
        ("compute-1", UP, "c6i.xlarge"),
        ("compute-2", "IDLE+CLOUD+POWERED_DOWN", None),
        ("compute-3", "IDLE+CLOUD+POWERED_DOWN", None),
    ]


def test_a_shortage_tries_the_next_type_then_the_next_subnet_and_ends_when_it_is_lifted(emulator, pcs):
    emulator.limit_capacity("c6i.xlarge", 1, "subnet-0000000a")
    emulator.limit_capacity("c6i.xlarge", 2)
    emulator.limit_capacity("c5.xlarge", 1)
    types = [{"instanceType": "c6i.xlarge"}, {"instanceType": "c5.xlarge"}]
    create_all(emulator, pcs, least=4, instanceConfigs=types, subnetIds=["subnet-0000000a", "subnet-0000000b"])
    emulator.advance(YEAR)
    nodes = emulator.nodes("demo")
    assert [(node.instance_type, node.subnet_id) for node in nodes] == [
        ("c6i.xlarge", "subnet-0000000a"),
        ("c5.xlarge", "subnet-0000000a"),
        ("c6i.xlarge", "subnet-0000000b"),
        (None, None),
    ]
    assert nodes[3].reason == "Failed to launch backing instance (Error Code: InsufficientInstanceCapacity)"
    emulator.limit_capacity("c5.xlarge", None)
    assert states(emulator)[3] == BOOTING
    emulator.settle()
    assert states(emulator) == [UP] * 4


def test_a_failed_boot_is_given_up_after_half_an_hour_and_tried_again(emulator, pcs, ec2):
    emulator.fail_boot("compute", times=2)
    create_all(emulator, pcs, least=1, most=1)
    emulator.advance(3500)
    assert states(emulator) == [BOOTING]
    emulator.advance(300)
    assert (states(emulator), [each["State"]["Name"] for each in all_instances(ec2)]) == (
        [UP],
        ["terminated", "terminated", "running"],
    )


@pytest.mark.pcs(seed=1)
def test_a_long_boot_loop_ends_as_it_would_in_small_steps_and_a_year_of_it_is_cheap(emulator, pcs):
    def loop(steps):
        emulator.reset()
        emulator.configure(timing="manual", seed=1)
        emulator.fail_boot("compute", times=10**9)
        create_all(emulator, pcs, least=32, most=32)
        for seconds in steps:
            emulator.advance(seconds)
        return emulator.nodes("demo")

    assert loop([40_000]) == loop([1000] * 40)
    assert {node.state for node in loop([YEAR])} == {BOOTING}  # Step by step, this would pass the limit on steps.


@pytest.mark.parametrize("how", ["spot", "health", "stop_instances", "terminate_instances"])
def test_a_lost_static_node_is_replaced_and_its_instance_is_listed_for_an_hour(emulator, pcs, ec2, how):
    create_all(emulator, pcs, least=1, most=1)
    old = emulator.nodes("demo")[0].instance_id
    emulator.interrupt("compute-1", how) if "_" not in how else getattr(ec2, how)(InstanceIds=[old])
    assert states(emulator) == [BOOTING]
    ended = ec2.describe_instances(InstanceIds=[old])["Reservations"][0]["Instances"][0]
    assert (ended["State"]["Name"], "Spot" in ended["StateReason"]["Code"]) == ("terminated", how == "spot")
    assert f"{emulator.now():%Y-%m-%d %H:%M:%S}" in ended["StateTransitionReason"]
    emulator.advance(3600)
    assert (states(emulator), len(all_instances(ec2)), len(ec2.describe_volumes()["Volumes"])) == ([UP], 1, 1)


def test_wrong_controls_say_what_is_wrong(emulator, pcs):
    create_all(emulator, pcs)
    for call, text in [
        (lambda: emulator.interrupt("compute-1"), "node with an instance"),
        (lambda: emulator.limit_capacity("c6i", 1), "does not look like"),
        (lambda: emulator.prerequisites(vpc_id="subnet-1"), "vpc_id"),
    ]:
        with pytest.raises(ControlError, match=text):
            call()


@pytest.mark.pcs(strict=True)
def test_a_node_has_its_templates_disks_placement_user_data_and_tags(emulator, pcs, ec2, pcs_prerequisites):
    ids, user_data = pcs_prerequisites, base64.b64encode(b"Content-Type: multipart/mixed; boundary=B\n\n").decode()
    ec2.create_placement_group(GroupName="near", Strategy="cluster")
    cards = [
        {"DeviceIndex": n, "NetworkCardIndex": n, "InterfaceType": "efa", "Groups": [ids.security_group_id]}
        for n in (0, 1)
    ]
    named = template(
        ec2,
        ids,
        NetworkInterfaces=cards,
        BlockDeviceMappings=[{"DeviceName": "/dev/xvda", "Ebs": {"VolumeSize": 100, "VolumeType": "gp3"}}],
        Placement={"GroupName": "near"},
        TagSpecifications=[{"ResourceType": "volume", "Tags": [{"Key": "team", "Value": "hpc"}]}],
    )
    ec2.create_launch_template_version(
        LaunchTemplateId=named["id"], SourceVersion="1", LaunchTemplateData={"UserData": user_data}
    )
    _, group, _ = create_all(
        emulator, pcs, ids=ids, least=1, customLaunchTemplate=named | {"version": "2"}, purchaseOption="SPOT"
    )
    (node,), (disk,) = running_instances(ec2), ec2.describe_volumes()["Volumes"]
    assert (node["Placement"]["GroupName"], node["InstanceLifecycle"]) == ("near", "spot")
    assert len({card["PrivateIpAddress"] for card in node["NetworkInterfaces"] if card["InterfaceType"] == "efa"}) == 2
    assert (disk["Size"], disk["Tags"], disk["Attachments"][0]["InstanceId"]) == (
        100,
        [{"Key": "team", "Value": "hpc"}],
        node["InstanceId"],
    )
    assert (
        ec2.describe_instance_attribute(InstanceId=node["InstanceId"], Attribute="userData")["UserData"]["Value"]
        == user_data
    )
    assert ec2.describe_launch_templates(LaunchTemplateNames=[f"pcs-{group['id']}-do-not-delete"])["LaunchTemplates"]


@pytest.mark.parametrize(
    ("data", "text"),
    [
        ({"UserData": base64.b64encode(b"#!/bin/sh").decode()}, "MIME"),
        ({"NetworkInterfaces": [{"Groups": ["sg-1"]}, {"DeviceIndex": 1}]}, "Groups"),
    ],
)
def test_a_documented_requirement_is_a_warning_and_under_strict_a_refusal(
    emulator, pcs, ec2, pcs_prerequisites, caplog, data, text
):
    named = template(ec2, pcs_prerequisites, **data)
    create_all(emulator, pcs, ids=pcs_prerequisites, customLaunchTemplate=named)
    assert text in caplog.text
    emulator.configure(strict=True)
    assert (
        text
        in refused("ValidationException", create_group, pcs, "two", ids=pcs_prerequisites, customLaunchTemplate=named)[
            "message"
        ]
    )


def test_pages_of_instances_cover_each_once(emulator, pcs, ec2):
    create_all(emulator, pcs, least=12, most=12)
    pages = ec2.get_paginator("describe_instances").paginate(MaxResults=5)
    assert [[each["InstanceId"] for each in page["Reservations"][0]["Instances"]] for page in pages] == [
        [node.instance_id for node in emulator.nodes("demo")][start : start + 5] for start in (0, 5, 10)
    ]


def reserved(ec2, ids, reservation, **data):
    target = {"CapacityReservationTarget": {"CapacityReservationId": reservation["CapacityReservationId"]}}
    return template(ec2, ids, CapacityReservationSpecification=target, **data)


def test_a_reservation_holds_so_many_nodes_and_no_more(emulator, pcs, ec2, pcs_prerequisites):
    request = {
        "InstanceType": "c6i.xlarge",
        "InstancePlatform": "Linux/UNIX",
        "AvailabilityZone": "us-east-1a",
        "InstanceCount": 2,
    }
    made = ec2.create_capacity_reservation(**request)["CapacityReservation"]
    create_all(
        emulator, pcs, ids=pcs_prerequisites, least=3, customLaunchTemplate=reserved(ec2, pcs_prerequisites, made)
    )
    assert [each["CapacityReservationId"] for each in running_instances(ec2)] == [made["CapacityReservationId"]] * 2
    assert ec2.describe_capacity_reservations()["CapacityReservations"][0]["AvailableInstanceCount"] == 0
    ec2.modify_capacity_reservation(CapacityReservationId=made["CapacityReservationId"], InstanceCount=3)
    assert len(running_instances(ec2)) == 3
    ec2.cancel_capacity_reservation(CapacityReservationId=made["CapacityReservationId"])
    assert (
        ec2.describe_capacity_reservations(Filters=[{"Name": "state", "Values": ["active"]}])["CapacityReservations"]
        == []
    )


def test_a_capacity_block_is_checked_starts_and_expires(emulator, pcs, ec2, pcs_prerequisites):
    ids, tomorrow = pcs_prerequisites, emulator.now() + datetime.timedelta(days=1)
    offer = ec2.describe_capacity_block_offerings(
        InstanceType="p5.48xlarge", InstanceCount=2, CapacityDurationHours=24, StartDateRange=tomorrow
    )
    offering_id = offer["CapacityBlockOfferings"][0]["CapacityBlockOfferingId"]
    block = ec2.purchase_capacity_block(CapacityBlockOfferingId=offering_id, InstancePlatform="Linux/UNIX")[
        "CapacityReservation"
    ]
    group = {
        "customLaunchTemplate": reserved(ec2, ids, block, InstanceMarketOptions={"MarketType": "capacity-block"}),
        "instanceConfigs": [{"instanceType": "p5.48xlarge"}],
        "purchaseOption": "CAPACITY_BLOCK",
    }
    create_all(emulator, pcs, ids=ids, least=2, most=2, **group)
    assert states(emulator) == ["IDLE+CLOUD+MAINTENANCE+POWERED_DOWN"] * 2
    elsewhere = ec2.create_subnet(VpcId=ids.vpc_id, CidrBlock="10.0.99.0/24", AvailabilityZone="us-east-1b")["Subnet"][
        "SubnetId"
    ]
    for change, text in [
        ({"scalingConfiguration": scaling(0, 3)}, "fewer than"),
        ({"instanceConfigs": [{"instanceType": "p4d.24xlarge"}]}, "instance type"),
        ({"subnetIds": [elsewhere]}, "no subnet"),
    ]:
        assert (
            text
            in refused("ValidationException", create_group, pcs, "two", most=1, ids=ids, **group | change)["message"]
        )
    emulator.advance((block["StartDate"] - emulator.now()).total_seconds() + 150)
    assert states(emulator) == [UP] * 2
    emulator.advance(86_400)
    assert (running_instances(ec2), ec2.describe_capacity_reservations()["CapacityReservations"][0]["State"]) == (
        [],
        "expired",
    )
    assert "expired" in refused("ValidationException", create_group, pcs, "two", most=1, ids=ids, **group)["message"]


@pytest.mark.pcs(strict=True)
def test_prerequisites_take_chosen_ids_once(emulator, pcs):
    chosen = {
        "vpc_id": "vpc-12345678",
        "subnet_id": "subnet-12345678",
        "security_group_id": "sg-12345678",
        "ami_id": "ami-12345678",
    }
    ids = emulator.prerequisites(**chosen)
    create_all(emulator, pcs, ids=ids, least=1)
    assert ({name: ids[name] for name in chosen}, states(emulator)[0]) == (chosen, UP)
    with pytest.raises(ControlError, match="exists already"):
        emulator.prerequisites(subnet_id="subnet-12345678")


LUSTRE = {"FileSystemType": "LUSTRE", "StorageCapacity": 1200, "SubnetIds": ["subnet-12345678"]}


@pytest.mark.parametrize(
    ("call", "members", "code"),
    [
        ("ec2 create_security_group", {"GroupName": "a", "Description": "Slurm's nodes"}, "InvalidParameterValue"),
        ("ec2 create_security_group", {"GroupName": "sg-a", "Description": "a"}, "InvalidParameterValue"),
        (
            "ec2 create_placement_group",
            {"GroupName": "a", "Strategy": "partition", "PartitionCount": 8},
            "InvalidParameterValue",
        ),
        (
            "ec2 create_launch_template",
            {"LaunchTemplateName": "a b", "LaunchTemplateData": {}},
            "InvalidLaunchTemplateName.MalformedException",
        ),
        ("fsx create_file_system", LUSTRE | {"StorageCapacity": 2000}, "BadRequest"),
        (
            "fsx create_file_system",
            LUSTRE | {"LustreConfiguration": {"DeploymentType": "PERSISTENT_2", "PerUnitStorageThroughput": 200}},
            "BadRequest",
        ),
        (
            "fsx create_file_system",
            LUSTRE | {"LustreConfiguration": {"WeeklyMaintenanceStartTime": "8:00:00"}},
            "BadRequest",
        ),
        ("efs create_file_system", {"CreationToken": "x" * 65}, "BadRequest"),
        ("efs create_file_system", {"ThroughputMode": "provisioned"}, "BadRequest"),
    ],
)
def test_a_stated_limit_is_enforced(emulator, call, members, code):
    service, method = call.split()
    refused(code, getattr(emulator.client(service), method), **members)


def test_a_cluster_needs_an_outbound_rule(pcs, ec2, pcs_prerequisites):
    everywhere = [{"IpProtocol": "-1", "IpRanges": [{"CidrIp": "0.0.0.0/0"}]}]
    ec2.revoke_security_group_egress(GroupId=pcs_prerequisites.security_group_id, IpPermissions=everywhere)
    assert "outbound rules" in refused("ValidationException", create_cluster, pcs, ids=pcs_prerequisites)["message"]


def test_lustre_has_links_that_may_not_overlap_and_tasks(emulator):
    fsx = emulator.client("fsx")
    system = {"FileSystemId": fsx.create_file_system(**LUSTRE)["FileSystem"]["FileSystemId"]}
    task = system | {"Type": "EXPORT_TO_REPOSITORY", "Report": {"Enabled": False}}
    refused("BadRequest", fsx.create_data_repository_task, **task)
    link = fsx.create_data_repository_association(**system, FileSystemPath="/in", DataRepositoryPath="s3://in")[
        "Association"
    ]
    refused(
        "BadRequest",
        fsx.create_data_repository_association,
        **system,
        FileSystemPath="/in/a",
        DataRepositoryPath="s3://a",
    )
    task_id = fsx.create_data_repository_task(**task)["DataRepositoryTask"]["TaskId"]
    assert fsx.describe_data_repository_tasks(TaskIds=[task_id])["DataRepositoryTasks"][0]["Lifecycle"] == "SUCCEEDED"
    fsx.delete_data_repository_association(AssociationId=link["AssociationId"])
    assert fsx.describe_data_repository_associations()["Associations"] == []
