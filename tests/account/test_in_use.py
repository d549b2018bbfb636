"""What is in use in EC2 cannot be deleted, and can once its user has gone."""

from functools import partial

import pytest

from tests.support import create_all, refused, running_instances


class Network:
    """Each user takes its place in the subnet and the group, and gives the way to remove it again."""

    def __init__(self, emulator):
        self.emulator = emulator
        self.ec2 = emulator.client("ec2")
        self.vpc = self.ec2.create_vpc(CidrBlock="10.9.0.0/16")["Vpc"]["VpcId"]
        self.subnet = self.ec2.create_subnet(VpcId=self.vpc, CidrBlock="10.9.0.0/24")["Subnet"]["SubnetId"]
        self.group = self.new_group("own")
        self.ec2.authorize_security_group_ingress(GroupId=self.group, IpPermissions=[self.naming_group])

    def new_group(self, name):
        return self.ec2.create_security_group(GroupName=name, Description=name, VpcId=self.vpc)["GroupId"]

    @property
    def naming_group(self):
        return {"IpProtocol": "-1", "UserIdGroupPairs": [{"GroupId": self.group}]}

    def instance(self):
        launch = {"ImageId": "ami-12c6146b", "SubnetId": self.subnet, "SecurityGroupIds": [self.group]}
        (made,) = self.ec2.run_instances(MinCount=1, MaxCount=1, **launch)["Instances"]
        return partial(self.ec2.terminate_instances, InstanceIds=[made["InstanceId"]])

    def interface(self):
        made = self.ec2.create_network_interface(SubnetId=self.subnet, Groups=[self.group])["NetworkInterface"]
        return partial(self.ec2.delete_network_interface, NetworkInterfaceId=made["NetworkInterfaceId"])

    def mount_target(self):
        efs = self.emulator.client("efs")
        system = efs.create_file_system()["FileSystemId"]
        made = efs.create_mount_target(FileSystemId=system, SubnetId=self.subnet, SecurityGroups=[self.group])
        return partial(efs.delete_mount_target, MountTargetId=made["MountTargetId"])

    def lustre(self):
        fsx = self.emulator.client("fsx")
        place = {"SubnetIds": [self.subnet], "SecurityGroupIds": [self.group]}
        made = fsx.create_file_system(FileSystemType="LUSTRE", StorageCapacity=1200, **place)["FileSystem"]
        return partial(fsx.delete_file_system, FileSystemId=made["FileSystemId"])

    def endpoint(self):
        place = {"VpcId": self.vpc, "SubnetIds": [self.subnet], "SecurityGroupIds": [self.group]}
        made = self.ec2.create_vpc_endpoint(
            VpcEndpointType="Interface", ServiceName="com.amazonaws.us-east-1.pcs", **place
        )
        return partial(self.ec2.delete_vpc_endpoints, VpcEndpointIds=[made["VpcEndpoint"]["VpcEndpointId"]])


@pytest.fixture
def network(emulator):
    return Network(emulator)


@pytest.mark.parametrize("user", ["instance", "interface", "mount_target", "lustre", "endpoint"])
def test_a_subnet_and_a_group_stay_for_whatever_has_an_interface_there(emulator, ec2, network, user):
    remove = getattr(network, user)()
    refused("DependencyViolation", ec2.delete_subnet, SubnetId=network.subnet)
    refused("DependencyViolation", ec2.delete_security_group, GroupId=network.group)
    if user != "interface":
        (interface,) = ec2.describe_network_interfaces()["NetworkInterfaces"]
        refused(
            "InvalidNetworkInterface.InUse",
            ec2.delete_network_interface,
            NetworkInterfaceId=interface["NetworkInterfaceId"],
        )
    remove()
    emulator.settle()
    ec2.delete_subnet(SubnetId=network.subnet)
    ec2.delete_security_group(GroupId=network.group)
    ec2.delete_vpc(VpcId=network.vpc)


@pytest.mark.parametrize("direction", ["ingress", "egress"])
def test_a_group_stays_while_a_rule_of_another_names_it(emulator, ec2, network, direction):
    rule = {"GroupId": network.new_group("other"), "IpPermissions": [network.naming_group]}
    getattr(ec2, f"authorize_security_group_{direction}")(**rule)
    refused("DependencyViolation", ec2.delete_security_group, GroupId=network.group)
    refused("DryRunOperation", ec2.delete_security_group, GroupId=network.group, DryRun=True)
    assert f"a rule of {rule['GroupId']}" in emulator.calls("ec2")[-2].reason
    getattr(ec2, f"revoke_security_group_{direction}")(**rule)
    ec2.delete_security_group(GroupId=network.group)


def test_a_nodes_interface_and_placement_group_stay_until_it_ends(emulator, pcs, ec2):
    ids = emulator.prerequisites()
    ec2.create_placement_group(GroupName="near", Strategy="cluster")
    data = {"ImageId": ids.ami_id, "SecurityGroupIds": [ids.security_group_id], "Placement": {"GroupName": "near"}}
    template = ec2.create_launch_template(LaunchTemplateName="near", LaunchTemplateData=data)["LaunchTemplate"]
    create_all(emulator, pcs, ids=ids, customLaunchTemplate={"id": template["LaunchTemplateId"], "version": "1"})
    emulator.scale("compute", 1)
    interface = running_instances(ec2)[0]["NetworkInterfaces"][0]["NetworkInterfaceId"]
    refused("InvalidNetworkInterface.InUse", ec2.delete_network_interface, NetworkInterfaceId=interface)
    refused("InvalidPlacementGroup.InUse", ec2.delete_placement_group, GroupName="near")
    emulator.advance(3600)
    ec2.delete_placement_group(GroupName="near")


def test_a_nat_gateway_keeps_its_subnet_and_its_address(ec2, network):
    address = {"AllocationId": ec2.allocate_address()["AllocationId"]}
    gateway = ec2.create_nat_gateway(SubnetId=network.subnet, **address)["NatGateway"]["NatGatewayId"]
    refused("DependencyViolation", ec2.delete_subnet, SubnetId=network.subnet)
    refused("InvalidIPAddress.InUse", ec2.release_address, **address)
    ec2.delete_nat_gateway(NatGatewayId=gateway)
    assert "AssociationId" not in ec2.describe_addresses()["Addresses"][0]
    ec2.release_address(**address)
    ec2.delete_subnet(SubnetId=network.subnet)


def test_a_vpc_stays_for_its_groups_and_gateway_and_takes_its_default_group_along(ec2, network):
    attachment = {
        "VpcId": network.vpc,
        "InternetGatewayId": ec2.create_internet_gateway()["InternetGateway"]["InternetGatewayId"],
    }
    ec2.attach_internet_gateway(**attachment)
    ec2.delete_subnet(SubnetId=network.subnet)
    for remove in (
        partial(ec2.delete_security_group, GroupId=network.group),
        partial(ec2.detach_internet_gateway, **attachment),
    ):
        refused("DependencyViolation", ec2.delete_vpc, VpcId=network.vpc)
        remove()
    (default,) = ec2.describe_security_groups(Filters=[{"Name": "vpc-id", "Values": [network.vpc]}])["SecurityGroups"]
    refused("CannotDelete", ec2.delete_security_group, GroupId=default["GroupId"])
    ec2.delete_vpc(VpcId=network.vpc)


def test_an_endpoint_that_moves_holds_its_new_subnet_alone(ec2, network):
    endpoint = network.endpoint().keywords["VpcEndpointIds"][0]
    other = ec2.create_subnet(VpcId=network.vpc, CidrBlock="10.9.1.0/24")["Subnet"]["SubnetId"]
    ec2.modify_vpc_endpoint(VpcEndpointId=endpoint, AddSubnetIds=[other], RemoveSubnetIds=[network.subnet])
    refused("DependencyViolation", ec2.delete_subnet, SubnetId=other)
    ec2.delete_subnet(SubnetId=network.subnet)


def test_a_rule_that_is_changed_holds_the_group_that_it_names_now(ec2, network):
    holder, new = network.new_group("holder"), network.new_group("new")
    (rule,) = ec2.authorize_security_group_ingress(GroupId=holder, IpPermissions=[network.naming_group])[
        "SecurityGroupRules"
    ]
    update = {
        "SecurityGroupRuleId": rule["SecurityGroupRuleId"],
        "SecurityGroupRule": {"IpProtocol": "tcp", "FromPort": 22, "ToPort": 22, "ReferencedGroupId": new},
    }
    ec2.modify_security_group_rules(GroupId=holder, SecurityGroupRules=[update])
    refused("DependencyViolation", ec2.delete_security_group, GroupId=new)
    ec2.delete_security_group(GroupId=network.group)


def test_an_interface_can_be_told_to_go_with_its_instance(ec2, network):
    terminate = network.instance()
    interface = network.interface().keywords
    attached = ec2.attach_network_interface(**interface, InstanceId=terminate.keywords["InstanceIds"][0], DeviceIndex=1)
    ec2.modify_network_interface_attribute(
        **interface, Attachment={"AttachmentId": attached["AttachmentId"], "DeleteOnTermination": True}
    )
    terminate()
    ec2.delete_subnet(SubnetId=network.subnet)
