"""Everything that a cluster and a group need. Made in moto's backends, since a fixture pays for it each time."""

import itertools
import json
from ipaddress import ip_network
from typing import Any, NamedTuple

from pcs_emulator.account import images
from pcs_emulator.account.ec2_facts import PREREQUISITES, ReadySubnets, admit_members, next_zone, subnets_of
from pcs_emulator.account.moto import amis, aws_policies
from pcs_emulator.account.moto.objects import chosen_ids, find_subnet, kept
from pcs_emulator.account.moto.patching import setting
from pcs_emulator.account.moto.space import Space, UnknownRegion
from pcs_emulator.kernel.arn import Arn
from pcs_emulator.kernel.errors import ControlError, unknown_choice
from pcs_emulator.kernel.scope import Scope

_NODE_POLICIES = ("AWSPCSComputeNodePolicy", "AmazonSSMManagedInstanceCore")
_TO_UPLOAD_OUTPUT = {  # Of SSM's commands.
    "Version": "2012-10-17",
    "Statement": [{"Effect": "Allow", "Action": "s3:PutObject", "Resource": "arn:*:s3:::*/awsrunShellScript/*"}],
}
_MOST_RULES = 60  # Of a security group.
_SUBNET_SIZES = (20, 24, 28)  # The largest that fits.


class Parts(NamedTuple):
    """None for one that is not chosen."""

    vpc_id: str | None = None
    subnet_id: str | None = None
    security_group_id: str | None = None
    ami_id: str | None = None
    launch_template_id: str | None = None
    instance_profile_arn: str | None = None


class _Earlier(dict[str, Parts]):
    """What the first call for each VPC gave. A later one reuses what it does not choose."""


def make(space: Space, scope: Scope, chosen: Parts, key_name: str | None) -> Parts:
    with space:
        try:
            ec2 = amis.ec2_backend(space, scope, with_default_images=False)
        except UnknownRegion:
            raise unknown_choice("region", scope.region, space.accounts("ec2")[scope.account].regions) from None
        if not ec2.describe_availability_zones():
            raise ControlError(f"moto has no zone in {scope.region}, so no subnet can be there. Set strict=False.")
        iam = space.backend("iam", scope)
        _check_profile(scope, chosen.instance_profile_arn)
        vpc_id = _vpc_of(ec2, chosen)
        earlier = kept(ec2, _Earlier).get(vpc_id or "", Parts())
        name = _free_name(ec2, iam)
        # A subnet is the last thing that can be refused, and only in a VPC that exists.
        vpc = ec2.vpcs.get(vpc_id) or _add_vpc(ec2, vpc_id)
        subnet_id = _subnet(ec2, vpc, chosen.subnet_id or earlier.subnet_id)
        group_id = _security_group(ec2, vpc, chosen.security_group_id or earlier.security_group_id, name)
        image_id = chosen.ami_id or earlier.ami_id or images.pcs_images(scope.region)[0].id
        if not amis.find(space, scope, image_id):
            amis.add(ec2, [images.PublicImage(image_id, name, "x86_64")])
        is_same_launch = (group_id, image_id) == (earlier.security_group_id, earlier.ami_id)
        template_id = chosen.launch_template_id or (earlier.launch_template_id if is_same_launch else None)
        template_id = _template(ec2, template_id, name, {"ImageId": image_id, "SecurityGroupIds": [group_id]})
        profile_arn = _profile(iam, chosen.instance_profile_arn or earlier.instance_profile_arn, name)
        if key_name and key_name not in ec2.key_pairs:
            ec2.create_key_pair(key_name, "ed25519", {})
        made = Parts(vpc.id, subnet_id, group_id, image_id, template_id, profile_arn)
        kept(ec2, _Earlier).setdefault(vpc.id, made)
        return made


def _check_profile(scope: Scope, profile_arn: str | None) -> None:
    arn = Arn.parse(profile_arn or "")
    if profile_arn and (arn.partition, arn.account) != (scope.partition, scope.account):
        raise ControlError(f"{profile_arn} is not of the account {scope.account} in the partition {scope.partition}.")


def _vpc_of(ec2: Any, chosen: Parts) -> str | None:
    """The one that is chosen, or that the chosen subnet and security group are in."""
    vpc_id = chosen.vpc_id
    for part in (find_subnet(ec2, chosen.subnet_id or ""), ec2.get_security_group_from_id(chosen.security_group_id)):
        if part and vpc_id not in (None, part.vpc_id):
            raise ControlError(f"{part.id} exists already, in {part.vpc_id} and not in {vpc_id}.")
        if part:
            vpc_id = part.vpc_id
    return vpc_id


def _free_name(ec2: Any, iam: Any) -> str:
    taken = {*iam.instance_profiles, *ec2.launch_template_name_to_ids, *(role.name for role in iam.roles.values())}
    taken.update(group.name for groups in ec2.groups.values() for group in groups.values())
    names = (f"{PREREQUISITES}{number}" for number in itertools.count(1))
    return next(name for name in names if name not in taken)


def _add_vpc(ec2: Any, vpc_id: str | None) -> Any:
    with setting(chosen_ids, {"vpc_id": vpc_id}):
        vpc = ec2.create_vpc("10.0.0.0/16")
    vpc.enable_dns_hostnames = True
    return vpc


def _subnet(ec2: Any, vpc: Any, subnet_id: str | None) -> str:
    if subnet_id and find_subnet(ec2, subnet_id):
        return subnet_id
    block = _free_block(vpc, subnets_of(ec2, vpc.id))
    with setting(chosen_ids, {"subnet_id": subnet_id}):
        subnet = ec2.create_subnet(vpc.id, block, availability_zone=next_zone(ec2, vpc.id))
    kept(ec2, ReadySubnets).add(subnet.id)
    return str(subnet.id)


def _free_block(vpc: Any, subnets: list[Any]) -> str:
    whole = ip_network(vpc.cidr_block, strict=False)
    taken = [ip_network(subnet.cidr_block, strict=False) for subnet in subnets if subnet.cidr_block]
    for size in _SUBNET_SIZES:
        for block in whole.subnets(new_prefix=max(size, whole.prefixlen)):
            if not any(block.overlaps(other) for other in taken):
                return str(block)
    raise ControlError(f"{vpc.id} has no room for another subnet.")


def _security_group(ec2: Any, vpc: Any, group_id: str | None, name: str) -> str:
    """It and those that were made for the VPC before admit each other's members, as far as their rules have room."""
    if group_id and ec2.get_security_group_from_id(group_id):
        return group_id
    with setting(chosen_ids, {"security_group_id": group_id}):
        group = ec2.create_security_group(name, "Traffic inside a PCS cluster", vpc.id)
    siblings = [other for other in ec2.groups[vpc.id].values() if other.name.startswith(PREREQUISITES)]
    with_room = [other for other in siblings if other is not group and len(other.ingress_rules) < _MOST_RULES]
    admit_members(ec2, group, group)
    for other in with_room[: _MOST_RULES - 1]:
        admit_members(ec2, group, other)
        admit_members(ec2, other, group)
    return str(group.id)


def _template(ec2: Any, template_id: str | None, name: str, data: dict[str, Any]) -> str:
    if template_id and template_id in ec2.launch_templates:
        return template_id
    with setting(chosen_ids, {"launch_template_id": template_id}):
        return str(ec2.create_launch_template(name, "", data, {}).id)


def _profile(iam: Any, profile_arn: str | None, role_name: str) -> str:
    resource = Arn.parse(profile_arn).resource if profile_arn else f"instance-profile/{role_name}"
    path, _, name = resource.removeprefix("instance-profile").rpartition("/")
    if name not in iam.instance_profiles:
        iam.create_role(role_name, aws_policies.trust_policy("ec2.amazonaws.com"), "/", None, "", [], "3600")
        for policy in _NODE_POLICIES:
            iam.attach_role_policy(aws_policies.add(iam, policy), role_name)
        iam.put_role_policy(role_name, "command-output", json.dumps(_TO_UPLOAD_OUTPUT))
        iam.create_instance_profile(name, f"{path}/", [role_name], [])
    return str(iam.instance_profiles[name].arn)
