"""The VPC family."""

from typing import Any

from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.providers.base import Order
from pcs_emulator.cloudformation.providers.declarative import Ec2Provider, Setter, Tagging


class Vpc(Ec2Provider):
    type = "AWS::EC2::VPC"
    ec2_type = "vpc"
    create_call, delete_call, id_member, id_path = "CreateVpc", "DeleteVpc", "VpcId", "Vpc.VpcId"
    attributes = {"VpcId": "Vpc.VpcId"}
    configured = ("InstanceTenancy",)
    setters = {
        "EnableDnsHostnames": Setter("ModifyVpcAttribute", "EnableDnsHostnames.Value", default=False),
        "EnableDnsSupport": Setter("ModifyVpcAttribute", "EnableDnsSupport.Value", default=True),
    }

    def created(self, order: Order, reply: dict[str, Any]) -> None:
        inside = [{"Name": "vpc-id", "Values": [order.id]}]
        order.attributes.update(
            DefaultSecurityGroup=self.call(order, "DescribeSecurityGroups", Filters=inside)["SecurityGroups"][0][
                "GroupId"
            ],
            DefaultNetworkAcl=self.call(order, "DescribeNetworkAcls", Filters=inside)["NetworkAcls"][0]["NetworkAclId"],
        )

    def needs_replacement(self, name: str, old: dict[str, Any], new: dict[str, Any]) -> bool:
        """Tenancy can go back to the default in place, and nowhere else."""
        return new.get(name) not in (None, "default")

    def configure(self, order: Order) -> None:
        if order.old and "InstanceTenancy" in order.changed:
            self.call_on(order, "ModifyVpcTenancy", InstanceTenancy="default")

    def members(self, order: Order) -> dict[str, Any]:
        return super().members(order) | {"InstanceTenancy": order.properties.get("InstanceTenancy")}


class VpcCidrBlock(Ec2Provider):
    type = "AWS::EC2::VPCCidrBlock"
    create_call, delete_call, id_member = "AssociateVpcCidrBlock", "DisassociateVpcCidrBlock", "AssociationId"
    id_path = "CidrBlockAssociation.AssociationId || Ipv6CidrBlockAssociation.AssociationId"
    attributes = {"Id": id_path}
    tagging = None


class Subnet(Ec2Provider):
    type = "AWS::EC2::Subnet"
    ec2_type = "subnet"
    create_call, delete_call, id_member, id_path = "CreateSubnet", "DeleteSubnet", "SubnetId", "Subnet.SubnetId"
    attributes = {
        **{name: f"Subnet.{name}" for name in ("SubnetId", "AvailabilityZone", "AvailabilityZoneId", "VpcId")},
    }
    setters = {
        name: Setter("ModifySubnetAttribute", f"{name}.Value", default=False)
        for name in ("MapPublicIpOnLaunch", "AssignIpv6AddressOnCreation")
    }
    configured = ("Ipv6CidrBlock",)
    volatile_attributes = "Ipv6CidrBlocks"

    def needs_replacement(self, name: str, old: dict[str, Any], new: dict[str, Any]) -> bool:
        """A subnet can gain or lose its IPv6 block in place, but not trade it for another."""
        return bool(old.get(name) and new.get(name))

    def members(self, order: Order) -> dict[str, Any]:
        return super().members(order) | {"Ipv6CidrBlock": order.properties.get("Ipv6CidrBlock")}

    def configure(self, order: Order) -> None:
        if not (order.old and "Ipv6CidrBlock" in order.changed):
            return
        if block := order.properties.get("Ipv6CidrBlock"):
            self.call_on(order, "AssociateSubnetCidrBlock", Ipv6CidrBlock=block)
            return
        for association in self.call(order, "DescribeSubnets", SubnetIds=[order.id])["Subnets"][0][
            "Ipv6CidrBlockAssociationSet"
        ]:
            self.call(order, "DisassociateSubnetCidrBlock", **association)


class SubnetCidrBlock(Ec2Provider):
    type = "AWS::EC2::SubnetCidrBlock"
    create_call, delete_call, id_member = "AssociateSubnetCidrBlock", "DisassociateSubnetCidrBlock", "AssociationId"
    id_path = "Ipv6CidrBlockAssociation.AssociationId"
    attributes = {"Id": id_path}
    tagging = None


class InternetGateway(Ec2Provider):
    type = "AWS::EC2::InternetGateway"
    create_call, delete_call, id_member = "CreateInternetGateway", "DeleteInternetGateway", "InternetGatewayId"
    id_path = "InternetGateway.InternetGatewayId"
    attributes = {id_member: id_path}


class EgressOnlyInternetGateway(Ec2Provider):
    type = "AWS::EC2::EgressOnlyInternetGateway"
    create_call, delete_call = "CreateEgressOnlyInternetGateway", "DeleteEgressOnlyInternetGateway"
    id_member, id_path = "EgressOnlyInternetGatewayId", "EgressOnlyInternetGateway.EgressOnlyInternetGatewayId"
    attributes = {"Id": id_path}


class _Link(Ec2Provider):
    """Something that has no id of its own in EC2: its properties name it."""

    tagging = None
    updates_by_recreating = True

    def identity(self, order: Order) -> dict[str, Any]:
        return order.properties


class GatewayAttachment(_Link):
    type = "AWS::EC2::VPCGatewayAttachment"
    create_call, delete_call = "AttachInternetGateway", "DetachInternetGateway"

    def created(self, order: Order, reply: dict[str, Any]) -> None:
        order.id, order.attributes["AttachmentType"] = f"IGW|{order.properties['VpcId']}", "IGW"


class Route(_Link):
    type = "AWS::EC2::Route"
    create_call, delete_call = "CreateRoute", "DeleteRoute"

    def created(self, order: Order, reply: dict[str, Any]) -> None:
        destination = next((value for name, value in order.properties.items() if name.startswith("Destination")), "")
        order.id, order.attributes["CidrBlock"] = f"{order.properties['RouteTableId']}|{destination}", destination


class RouteTable(Ec2Provider):
    type = "AWS::EC2::RouteTable"
    ec2_type = "route-table"
    create_call, delete_call, id_member = "CreateRouteTable", "DeleteRouteTable", "RouteTableId"
    id_path = "RouteTable.RouteTableId"
    attributes = {id_member: id_path}


class RouteTableAssociation(Ec2Provider):
    type = "AWS::EC2::SubnetRouteTableAssociation"
    create_call, delete_call, id_member = "AssociateRouteTable", "DisassociateRouteTable", "AssociationId"
    id_path = id_member
    attributes = {"Id": id_path}
    tagging = None


class ElasticIp(Ec2Provider):
    type = "AWS::EC2::EIP"
    create_call, delete_call, id_path = "AllocateAddress", "ReleaseAddress", "PublicIp"
    attributes = {"PublicIp": "PublicIp", "AllocationId": "AllocationId"}
    tagging = Tagging("CreateTags", "DeleteTags", "Resources", "AllocationId")

    def members(self, order: Order) -> dict[str, Any]:
        return super().members(order) | {"Domain": "vpc"}

    def identity(self, order: Order) -> dict[str, Any]:
        return {"AllocationId": order.attributes["AllocationId"]}


class NatGateway(Ec2Provider):
    type = "AWS::EC2::NatGateway"
    create_call, delete_call, id_member = "CreateNatGateway", "DeleteNatGateway", "NatGatewayId"
    id_path = "NatGateway.NatGatewayId"
    attributes = {id_member: id_path, "EniId": "NatGateway.NatGatewayAddresses[0].NetworkInterfaceId"}


class VpcEndpoint(Ec2Provider):
    type = "AWS::EC2::VPCEndpoint"
    create_call, update_call, delete_call = "CreateVpcEndpoint", "ModifyVpcEndpoint", "DeleteVpcEndpoints"
    id_path = "VpcEndpoint.VpcEndpointId"
    attributes = {
        "Id": id_path,
        "NetworkInterfaceIds": "VpcEndpoint.NetworkInterfaceIds",
        "DnsEntries": "VpcEndpoint.DnsEntries[].join(':', [HostedZoneId, DnsName])",
    }
    defaults = {
        "PrivateDnsEnabled": False,
        "PolicyDocument": {"Statement": [{"Effect": "Allow", "Principal": "*", "Action": "*", "Resource": "*"}]},
    }
    configured = ("RouteTableIds", "SecurityGroupIds", "SubnetIds")

    def members(self, order: Order) -> dict[str, Any]:
        return {"VpcEndpointType": "Gateway"} | order.properties

    def configure(self, order: Order) -> None:
        for name in order.changed.intersection(self.configured) if order.old else ():
            self.call_on(
                order, "ModifyVpcEndpoint", **{f"Add{name}": order.added(name), f"Remove{name}": order.removed(name)}
            )

    def identity(self, order: Order) -> dict[str, Any]:
        return {"VpcEndpointId": order.id, "VpcEndpointIds": [order.id]}


class FlowLog(Ec2Provider):
    type = "AWS::EC2::FlowLog"
    create_call, delete_call, id_path = "CreateFlowLogs", "DeleteFlowLogs", "FlowLogIds[0]"
    attributes = {"Id": id_path}
    renames = {"ResourceId": "ResourceIds"}

    def members(self, order: Order) -> dict[str, Any]:
        return super().members(order) | {"ResourceIds": [order.properties["ResourceId"]]}

    def created(self, order: Order, reply: dict[str, Any]) -> None:
        for item in reply.get("Unsuccessful", []):
            raise ResourceError(item["Error"]["Message"], cause=item["Error"]["Code"])

    def identity(self, order: Order) -> dict[str, Any]:
        return {"FlowLogIds": [order.id]}
