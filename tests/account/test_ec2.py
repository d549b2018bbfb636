"""The EC2 and storage around nodes."""

import base64
import datetime

import pytest
from botocore.exceptions import ClientError

from tests.pcs.support import UP, states, template
from tests.support import (
    SECURITY_GROUP,
    SUBNET,
    create_all,
    create_group,
    refused,
    running_instances,
    scaling,
)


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


def test_pages_of_instances_cover_each_once(emulator, pcs, ec2):
    create_all(emulator, pcs, least=12, most=12)
    pages = ec2.get_paginator("describe_instances").paginate(MaxResults=5)
    assert [[each["InstanceId"] for each in page["Reservations"][0]["Instances"]] for page in pages] == [
        [node.instance_id for node in emulator.nodes("demo")][start : start + 5] for start in (0, 5, 10)
    ]


def test_a_token_outlives_the_instance_that_it_leads_to(emulator, pcs, ec2):
    create_all(emulator, pcs, least=8, most=8)
    ids = [node.instance_id for node in emulator.nodes("demo")]
    query = {"MaxResults": 5, "Filters": [{"Name": "instance-state-name", "Values": ["running"]}]}
    token = ec2.describe_instances(**query)["NextToken"]
    ec2.terminate_instances(InstanceIds=[ids[0], ids[5]])
    (rest,) = ec2.describe_instances(**query, NextToken=token)["Reservations"]
    assert [instance["InstanceId"] for instance in rest["Instances"]][:2] == ids[6:]
    refused("InvalidPaginationToken", ec2.describe_instances, NextToken=ids[1])


def test_without_a_page_size_all_instances_are_listed(ec2, pcs_prerequisites):
    for _ in range(101):
        ec2.run_instances(ImageId=pcs_prerequisites.ami_id, MinCount=1, MaxCount=1)
    listing = ec2.describe_instances()
    assert (len(listing["Reservations"]), "NextToken" in listing) == (101, False)


def test_a_version_inherits_from_its_source_and_can_be_launched(ec2, pcs_prerequisites):
    named = {"LaunchTemplateId": pcs_prerequisites.launch_template_id}
    user_data = base64.b64encode(b"#!/bin/sh\n").decode()
    create = ec2.create_launch_template_version
    create(**named, SourceVersion="1", LaunchTemplateData={"UserData": user_data})
    made = create(**named, SourceVersion="$Latest", LaunchTemplateData={"InstanceType": "c6i.large"})
    assert made["LaunchTemplateVersion"]["LaunchTemplateData"] == {
        "ImageId": pcs_prerequisites.ami_id,
        "InstanceType": "c6i.large",
        "SecurityGroupIds": [pcs_prerequisites.security_group_id],
        "UserData": user_data,
    }
    assert ec2.run_instances(LaunchTemplate={**named, "Version": "3"}, MinCount=1, MaxCount=1)["Instances"]
    refused("InvalidLaunchTemplateId.VersionNotFound", create, **named, SourceVersion="9", LaunchTemplateData={})


def test_what_a_cluster_uses_cannot_be_deleted(emulator, pcs, ec2):
    create_all(emulator, pcs)
    interface_id = ec2.describe_network_interfaces()["NetworkInterfaces"][0]["NetworkInterfaceId"]
    refused("InvalidNetworkInterface.InUse", ec2.delete_network_interface, NetworkInterfaceId=interface_id)
    refused("DependencyViolation", ec2.delete_subnet, SubnetId=SUBNET)
    refused("DependencyViolation", ec2.delete_security_group, GroupId=SECURITY_GROUP)
    refused("DependencyViolation", ec2.delete_security_group, GroupName="AWSPCS-prerequisites-1")
    refused("DryRunOperation", ec2.delete_security_group, GroupId=SECURITY_GROUP, DryRun=True)


def test_a_route_needs_an_attached_gateway(ec2, pcs_prerequisites):
    gateway_id = ec2.create_internet_gateway()["InternetGateway"]["InternetGatewayId"]
    table_id = ec2.create_route_table(VpcId=pcs_prerequisites.vpc_id)["RouteTable"]["RouteTableId"]
    route = {"RouteTableId": table_id, "GatewayId": gateway_id, "DestinationCidrBlock": "0.0.0.0/0"}
    refused("InvalidParameterValue", ec2.create_route, **route)
    ec2.attach_internet_gateway(InternetGatewayId=gateway_id, VpcId=pcs_prerequisites.vpc_id)
    assert ec2.create_route(**route)["Return"]


def test_a_rule_that_names_a_group_keeps_its_description(ec2, pcs_prerequisites):
    group_id = pcs_prerequisites.security_group_id
    pairs = [{"GroupId": group_id, "Description": "Slurm"}]
    rule = {"IpProtocol": "tcp", "FromPort": 6817, "ToPort": 6817, "UserIdGroupPairs": pairs}
    (made,) = ec2.authorize_security_group_ingress(GroupId=group_id, IpPermissions=[rule])["SecurityGroupRules"]
    assert made["Description"] == "Slurm"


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


LUSTRE = {"FileSystemType": "LUSTRE", "StorageCapacity": 1200, "SubnetIds": [SUBNET]}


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


@pytest.mark.parametrize(("changes", "user_data"), [({}, "aGk="), ({"UserData": ""}, "")])
def test_a_version_can_copy_its_source_or_clear_its_user_data(emulator, ec2, changes, user_data):
    template(ec2, emulator.prerequisites(), UserData="aGk=")
    ec2.create_launch_template_version(LaunchTemplateName="own", SourceVersion="1", LaunchTemplateData=changes)
    (version,) = ec2.describe_launch_template_versions(LaunchTemplateName="own", Versions=["2"])[
        "LaunchTemplateVersions"
    ]
    assert (version["LaunchTemplateData"].get("UserData", ""), "ImageId" in version["LaunchTemplateData"]) == (
        user_data,
        True,
    )


def test_a_page_of_instances_is_refused_as_a_whole_listing_is(ec2):
    refused(
        "DryRunOperation", ec2.describe_instances, MaxResults=5, DryRun=True, Filters=[{"Name": "x", "Values": ["y"]}]
    )
    refused("InvalidParameterValue", ec2.describe_instances, MaxResults=5, Filters=[{"Values": ["y"]}])


@pytest.mark.parametrize(
    "absent",
    [
        {"IamInstanceProfile": {"Name": "absent"}},
        {"NetworkInterfaces": [{"DeviceIndex": 0, "SubnetId": "subnet-0aaaaaaa"}]},
    ],
)
def test_an_instance_needs_what_its_template_names_unless_strict_is_off(emulator, ec2, absent):
    ec2.create_launch_template(LaunchTemplateName="own", LaunchTemplateData={"ImageId": "ami-12c6146b", **absent})
    launch = {"MinCount": 1, "MaxCount": 1, "LaunchTemplate": {"LaunchTemplateName": "own"}}
    with pytest.raises(ClientError, match="NoSuchEntity|NotFound"):
        ec2.run_instances(**launch)
    emulator.configure(strict=False)
    assert ec2.run_instances(**launch)["Instances"]
    assert [entry.kind for entry in emulator.unchecked()] == ["id"]
