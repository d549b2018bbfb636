"""The VPC family."""

from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.language.schemas import Properties
from pcs_emulator.cloudformation.providers.base import Order
from pcs_emulator.cloudformation.providers.common import Members
from pcs_emulator.cloudformation.providers.declarative import ApiProvider, Ec2Provider, Setter, Tagging


class VpcProvider(Ec2Provider):
    type = "AWS::EC2::VPC"
    noun = "Vpc"
    ec2_type = "vpc"
    id_path = "Vpc.VpcId"
    configured = ("InstanceTenancy",)
    setters = {
        "EnableDnsHostnames": Setter("ModifyVpcAttribute", "EnableDnsHostnames.Value", default=False),
        "EnableDnsSupport": Setter("ModifyVpcAttribute", "EnableDnsSupport.Value", default=True),
    }

    def created(self, order: Order, reply: Members) -> None:
        inside = [{"Name": "vpc-id", "Values": [order.id]}]
        groups = self.call(order, "DescribeSecurityGroups", Filters=inside)["SecurityGroups"]
        acls = self.call(order, "DescribeNetworkAcls", Filters=inside)["NetworkAcls"]
        order.attributes.update(DefaultSecurityGroup=groups[0]["GroupId"], DefaultNetworkAcl=acls[0]["NetworkAclId"])

    def needs_replacement(self, name: str, old: Properties, new: Properties) -> bool:
        """Tenancy can go back to the default in place, and nowhere else."""
        return new.get(name) not in (None, "default")

    def configure(self, order: Order) -> None:
        if order.old and "InstanceTenancy" in order.changed:
            self.call_on(order, "ModifyVpcTenancy", InstanceTenancy="default")


class VpcCidrBlockProvider(ApiProvider):
    type = "AWS::EC2::VPCCidrBlock"
    create_call = "AssociateVpcCidrBlock"
    delete_call = "DisassociateVpcCidrBlock"
    id_member = "AssociationId"
    id_path = "CidrBlockAssociation.AssociationId || Ipv6CidrBlockAssociation.AssociationId"


class SubnetProvider(Ec2Provider):
    type = "AWS::EC2::Subnet"
    ec2_type = "subnet"
    id_path = "Subnet.SubnetId"
    attributes = {name: f"Subnet.{name}" for name in ("AvailabilityZone", "AvailabilityZoneId", "VpcId")}
    setters = {
        name: Setter("ModifySubnetAttribute", f"{name}.Value", default=False)
        for name in ("MapPublicIpOnLaunch", "AssignIpv6AddressOnCreation")
    }
    configured = ("Ipv6CidrBlock",)
    volatile_attributes = "Ipv6CidrBlocks"

    def needs_replacement(self, name: str, old: Properties, new: Properties) -> bool:
        """A subnet can gain or lose its IPv6 block in place, but not trade it for another."""
        return bool(old.get(name) and new.get(name))

    def configure(self, order: Order) -> None:
        if not (order.old and "Ipv6CidrBlock" in order.changed):
            return
        if block := order.properties.get("Ipv6CidrBlock"):
            self.call_on(order, "AssociateSubnetCidrBlock", Ipv6CidrBlock=block)
            return
        subnet = self.call(order, "DescribeSubnets", SubnetIds=[order.id])["Subnets"][0]
        for association in subnet["Ipv6CidrBlockAssociationSet"]:
            self.call(order, "DisassociateSubnetCidrBlock", **association)


class SubnetCidrBlockProvider(ApiProvider):
    type = "AWS::EC2::SubnetCidrBlock"
    create_call = "AssociateSubnetCidrBlock"
    delete_call = "DisassociateSubnetCidrBlock"
    id_member = "AssociationId"
    id_path = "Ipv6CidrBlockAssociation.AssociationId"


class InternetGatewayProvider(Ec2Provider):
    type = "AWS::EC2::InternetGateway"
    id_path = "InternetGateway.InternetGatewayId"


class EgressOnlyInternetGatewayProvider(Ec2Provider):
    type = "AWS::EC2::EgressOnlyInternetGateway"
    id_path = "EgressOnlyInternetGateway.EgressOnlyInternetGatewayId"


class _LinkProvider(ApiProvider):
    """Something that has no id of its own in EC2: its properties name it."""

    updates_by_recreating = True

    def identity(self, order: Order) -> Members:
        return order.properties


class GatewayAttachmentProvider(_LinkProvider):
    type = "AWS::EC2::VPCGatewayAttachment"
    create_call = "AttachInternetGateway"
    delete_call = "DetachInternetGateway"
    attributes = {"AttachmentType": "'IGW'"}

    def created(self, order: Order, reply: Members) -> None:
        order.id = f"IGW|{order.properties['VpcId']}"


class RouteProvider(_LinkProvider):
    type = "AWS::EC2::Route"

    def created(self, order: Order, reply: Members) -> None:
        destination = next((value for name, value in order.properties.items() if name.startswith("Destination")), "")
        order.id = f"{order.properties['RouteTableId']}|{destination}"
        order.attributes["CidrBlock"] = destination


class RouteTableProvider(Ec2Provider):
    type = "AWS::EC2::RouteTable"
    ec2_type = "route-table"
    id_path = "RouteTable.RouteTableId"


class RouteTableAssociationProvider(ApiProvider):
    type = "AWS::EC2::SubnetRouteTableAssociation"
    create_call = "AssociateRouteTable"
    delete_call = "DisassociateRouteTable"
    id_member = "AssociationId"
    id_path = id_member


class ElasticIpProvider(Ec2Provider):
    type = "AWS::EC2::EIP"
    create_call = "AllocateAddress"
    delete_call = "ReleaseAddress"
    id_path = "PublicIp"
    attributes = {"PublicIp": "PublicIp", "AllocationId": "AllocationId"}
    tagging = Tagging("Resources", "AllocationId", "CreateTags", "DeleteTags")

    def members(self, order: Order) -> Members:
        return super().members(order) | {"Domain": "vpc"}

    def identity(self, order: Order) -> Members:
        return {"AllocationId": order.attributes["AllocationId"]}


class NatGatewayProvider(Ec2Provider):
    type = "AWS::EC2::NatGateway"
    id_path = "NatGateway.NatGatewayId"
    attributes = {"EniId": "NatGateway.NatGatewayAddresses[0].NetworkInterfaceId"}


class VpcEndpointProvider(Ec2Provider):
    type = "AWS::EC2::VPCEndpoint"
    noun = "VpcEndpoint"
    update_call = "ModifyVpcEndpoint"
    delete_call = "DeleteVpcEndpoints"
    id_path = "VpcEndpoint.VpcEndpointId"
    presets = {"VpcEndpointType": "Gateway"}
    attributes = {
        "NetworkInterfaceIds": "VpcEndpoint.NetworkInterfaceIds",
        "DnsEntries": "VpcEndpoint.DnsEntries[].join(':', [HostedZoneId, DnsName])",
    }
    defaults = {
        "PrivateDnsEnabled": False,
        "PolicyDocument": {"Statement": [{"Effect": "Allow", "Principal": "*", "Action": "*", "Resource": "*"}]},
    }
    configured = ("RouteTableIds", "SecurityGroupIds", "SubnetIds")

    def configure(self, order: Order) -> None:
        for name in self.configured:
            if order.old and name in order.changed:
                changes = {f"Add{name}": order.added(name), f"Remove{name}": order.removed(name)}
                self.call_on(order, "ModifyVpcEndpoint", **changes)


class FlowLogProvider(Ec2Provider):
    type = "AWS::EC2::FlowLog"
    create_call = "CreateFlowLogs"
    delete_call = "DeleteFlowLogs"
    id_path = "FlowLogIds[0]"
    renames = {"ResourceId": "ResourceIds"}

    def members(self, order: Order) -> Members:
        return super().members(order) | {"ResourceIds": [order.properties["ResourceId"]]}

    def created(self, order: Order, reply: Members) -> None:
        if failures := reply.get("Unsuccessful"):
            raise ResourceError(failures[0]["Error"]["Message"], cause=failures[0]["Error"]["Code"])
