"""Security groups and their rules."""

from typing import Any

from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.language.schemas import Properties
from pcs_emulator.cloudformation.providers.base import Job, Provider
from pcs_emulator.cloudformation.providers.declarative import Ec2Provider, unless_gone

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


def _change_rule(job: Job, operation: str, group: Properties, rule: Properties) -> dict[str, Any]:
    peers = [name for name in _PEERS if name in rule]
    if len(peers) != 1:
        raise ResourceError(f"A security group rule needs exactly one of {', '.join(_PEERS)}, not {len(peers)}.")
    listed, member = _PEERS[peers[0]]
    ports = {} if rule["IpProtocol"] == "-1" else {name: rule.get(name) for name in ("FromPort", "ToPort")}
    peer = {member: rule[peers[0]], "Description": rule.get("Description")}
    permission = {"IpProtocol": rule["IpProtocol"], **ports, listed: [peer]}
    names = {name: group.get(name) for name in ("GroupId", "GroupName")}
    return job.client.call("ec2", operation, names | {"IpPermissions": [permission]})


def _authorize(job: Job, direction: str, group: Properties, rule: Properties) -> str | None:
    """Gives the rule's id. As in CloudFormation, a group's first egress rule takes the place of the default one."""
    replaced_default = job.client.groups_with_own_egress
    if direction == "Egress" and group["GroupId"] not in replaced_default:
        _revoke(job, direction, group, _DEFAULT_EGRESS)
        replaced_default.add(group["GroupId"])
    try:
        reply = _change_rule(job, f"AuthorizeSecurityGroup{direction}", group, rule)
    except ResourceError as error:
        if error.cause != "InvalidPermission.Duplicate":
            raise
        return None
    return next((str(made["SecurityGroupRuleId"]) for made in reply.get("SecurityGroupRules", [])), None)


def _revoke(job: Job, direction: str, group: Properties, rule: Properties) -> None:
    with unless_gone():
        _change_rule(job, f"RevokeSecurityGroup{direction}", group, rule)


class SecurityGroup(Ec2Provider):
    type = "AWS::EC2::SecurityGroup"
    ec2_type = "security-group"
    create_call, delete_call, id_member, id_path = "CreateSecurityGroup", "DeleteSecurityGroup", "GroupId", "GroupId"
    name_property, name_limit, unique_within = "GroupName", 255, ("VpcId",)
    renames = {"GroupDescription": "Description"}
    attributes = {"GroupId": "GroupId", "Id": "GroupId"}
    configured = ("SecurityGroupIngress", "SecurityGroupEgress")

    def configure(self, job: Job) -> None:
        for direction in ("Ingress", "Egress"):
            for rule in job.removed(f"SecurityGroup{direction}"):
                _revoke(job, direction, self.identity(job), rule)
            for rule in job.added(f"SecurityGroup{direction}"):
                _authorize(job, direction, self.identity(job), rule)

    async def delete(self, job: Job) -> None:
        await super().delete(job)
        job.client.groups_with_own_egress.discard(job.id)


class Ingress(Provider):
    type = "AWS::EC2::SecurityGroupIngress"
    direction = "Ingress"

    async def create(self, job: Job) -> None:
        rule_id = _authorize(job, self.direction, job.properties, job.properties)
        job.id = job.attributes["Id"] = job.id or rule_id or job.new_ec2_id("sgr")

    async def update(self, job: Job) -> None:
        _revoke(job, self.direction, job.old, job.old)
        await self.create(job)

    async def delete(self, job: Job) -> None:
        _revoke(job, self.direction, job.properties, job.properties)


class Egress(Ingress):
    type = "AWS::EC2::SecurityGroupEgress"
    direction = "Egress"
