"""Security groups and their rules."""

from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.language.schemas import Properties
from pcs_emulator.cloudformation.providers.base import Order, Provider
from pcs_emulator.cloudformation.providers.common import Members, unless_gone
from pcs_emulator.cloudformation.providers.declarative import Ec2Provider

_DEFAULT_EGRESS = {"IpProtocol": "-1", "CidrIp": "0.0.0.0/0"}
# For each property that names the other end: EC2's list, and the member of its item.
_PEERS = {
    "CidrIp": ("IpRanges", "CidrIp"),
    "CidrIpv6": ("Ipv6Ranges", "CidrIpv6"),
    "SourcePrefixListId": ("PrefixListIds", "PrefixListId"),
    "DestinationPrefixListId": ("PrefixListIds", "PrefixListId"),
    "SourceSecurityGroupId": ("UserIdGroupPairs", "GroupId"),
    "SourceSecurityGroupName": ("UserIdGroupPairs", "GroupName"),
    "DestinationSecurityGroupId": ("UserIdGroupPairs", "GroupId"),
}


def _change_rule(order: Order, operation: str, group: Properties, rule: Properties) -> Members:
    peers = [name for name in _PEERS if name in rule]
    if len(peers) != 1:
        raise ResourceError(f"A security group rule needs exactly one of {', '.join(_PEERS)}, not {len(peers)}.")
    listed, member = _PEERS[peers[0]]
    ports = {} if rule["IpProtocol"] == "-1" else {name: rule.get(name) for name in ("FromPort", "ToPort")}
    peer = {member: rule[peers[0]], "Description": rule.get("Description")}
    permission = {"IpProtocol": rule["IpProtocol"], **ports, listed: [peer]}
    names = {name: group.get(name) for name in ("GroupId", "GroupName")}
    return order.client.call("ec2", operation, names | {"IpPermissions": [permission]})


def _authorize(order: Order, direction: str, group: Properties, rule: Properties) -> str | None:
    """Gives the rule's id. As in CloudFormation, a group's first egress rule takes the place of the default one."""
    replaced_default = order.client.groups_with_own_egress
    if direction == "Egress" and group["GroupId"] not in replaced_default:
        _revoke(order, direction, group, _DEFAULT_EGRESS)
        replaced_default.add(group["GroupId"])
    try:
        reply = _change_rule(order, f"AuthorizeSecurityGroup{direction}", group, rule)
    except ResourceError as error:
        if error.cause != "InvalidPermission.Duplicate":
            raise
        return None
    return next((str(made["SecurityGroupRuleId"]) for made in reply.get("SecurityGroupRules", [])), None)


def _revoke(order: Order, direction: str, group: Properties, rule: Properties) -> None:
    with unless_gone():
        _change_rule(order, f"RevokeSecurityGroup{direction}", group, rule)


class SecurityGroupProvider(Ec2Provider):
    type = "AWS::EC2::SecurityGroup"
    ec2_type = "security-group"
    id_member = "GroupId"
    id_path = id_member
    name_property = "GroupName"
    name_limit = 255
    unique_within = ("VpcId",)
    renames = {"GroupDescription": "Description"}
    configured = ("SecurityGroupIngress", "SecurityGroupEgress")

    def configure(self, order: Order) -> None:
        for direction in ("Ingress", "Egress"):
            for rule in order.removed(f"SecurityGroup{direction}"):
                _revoke(order, direction, self.identity(order), rule)
            for rule in order.added(f"SecurityGroup{direction}"):
                _authorize(order, direction, self.identity(order), rule)

    async def delete(self, order: Order) -> None:
        await super().delete(order)
        order.client.groups_with_own_egress.discard(order.id)


class IngressProvider(Provider):
    type = "AWS::EC2::SecurityGroupIngress"
    direction = "Ingress"

    async def create(self, order: Order) -> None:
        rule_id = _authorize(order, self.direction, order.properties, order.properties)
        order.id = order.id or rule_id or order.new_ec2_id("sgr")
        order.attributes["Id"] = order.id

    async def update(self, order: Order) -> None:
        _revoke(order, self.direction, order.old, order.old)
        await self.create(order)

    async def delete(self, order: Order) -> None:
        _revoke(order, self.direction, order.properties, order.properties)


class EgressProvider(IngressProvider):
    type = "AWS::EC2::SecurityGroupEgress"
    direction = "Egress"
