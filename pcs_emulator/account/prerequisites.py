"""Everything that a strict cluster and group need. Made in moto's backends, since a fixture pays for it each time."""

import itertools
from collections.abc import Mapping
from typing import Any

from pcs_emulator.account import images
from pcs_emulator.account.moto import amis, aws_policies
from pcs_emulator.account.moto.objects import chosen_ids
from pcs_emulator.account.moto.patching import setting
from pcs_emulator.account.moto.space import Space, UnknownRegion
from pcs_emulator.kernel.errors import ControlError, unknown_choice
from pcs_emulator.kernel.scope import Scope


def _refuse_taken(ec2: Any, chosen: Mapping[str, str | None]) -> None:
    for taken in itertools.chain(ec2.vpcs, *ec2.subnets.values(), *ec2.groups.values()):
        if taken in chosen.values():
            raise ControlError(f"{taken} exists already.")


def _free_name(ec2: Any, iam: Any) -> str:
    taken = {*iam.instance_profiles, *ec2.launch_template_name_to_ids, *(role.name for role in iam.roles.values())}
    names = (f"AWSPCS-prerequisites-{number}" for number in itertools.count(1))
    return next(name for name in names if name not in taken)


def make(space: Space, scope: Scope, chosen: Mapping[str, str | None]) -> dict[str, str]:
    with space:
        try:
            ec2 = amis.ec2_backend(space, scope, with_default_images=False)
        except UnknownRegion:
            raise unknown_choice("region", scope.region, space.accounts("ec2")[scope.account].regions) from None
        _refuse_taken(ec2, chosen)
        iam = space.backend("iam", scope)
        name = _free_name(ec2, iam)

        with setting(chosen_ids, {"vpc_id": chosen["vpc_id"]}):  # Its default security group gets a random id.
            vpc = ec2.create_vpc("10.0.0.0/16")
        vpc.enable_dns_hostnames = True
        zone = ec2.describe_availability_zones()[0].name
        with setting(chosen_ids, chosen):
            subnet = ec2.create_subnet(vpc.id, "10.0.0.0/20", availability_zone=zone)
            group = ec2.create_security_group(name, "Traffic inside a PCS cluster", vpc.id)
        ec2.authorize_security_group_ingress(group.id, "-1", None, None, [], source_groups=[{"GroupId": group.id}])
        image_id = chosen["ami_id"] or images.pcs_images(scope.region)[0].id
        amis.add(ec2, [images.Image(image_id, name, "x86_64")])
        template = ec2.create_launch_template(name, "", {"ImageId": image_id, "SecurityGroupIds": [group.id]}, {})

        iam.create_role(name, aws_policies.trust_policy("ec2.amazonaws.com"), "/", None, "", [], "3600")
        iam.attach_role_policy(aws_policies.add(iam, "AWSPCSComputeNodePolicy"), name)
        profile = iam.create_instance_profile(name, "/", [name], [])
        return {
            "vpc_id": vpc.id,
            "subnet_id": subnet.id,
            "security_group_id": group.id,
            "ami_id": image_id,
            "launch_template_id": template.id,
            "instance_profile_arn": profile.arn,
        }
