"""What PCS leaves in other services."""

import pytest

from tests.support import (
    SECURITY_GROUP,
    SUBNET,
    create_all,
    create_cluster,
    create_group,
    get_cluster,
    refused,
    running_instances,
)


@pytest.mark.pcs(strict=False)
def test_trusted_ids_show_on_the_traces_without_coming_to_exist(emulator, pcs, ec2):
    emulator.reset()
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
