"""Everything that a strict cluster and group need. Made in moto's backends, since a fixture pays for it each time."""

import itertools
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from typing import Any

from moto.ec2.models import security_groups, subnets, vpcs

from pcs_emulator.account import aws_policies, images
from pcs_emulator.account.moto.patching import patches
from pcs_emulator.account.moto.space import Space
from pcs_emulator.kernel.errors import ControlError, unknown_choice
from pcs_emulator.kernel.scope import Scope

_chosen_ids: ContextVar[Mapping[str, str | None]] = ContextVar("chosen_ids")


def _let_choose(module: Any, member: str) -> None:
    patches(module, f"random_{member}")(lambda original: _chosen_ids.get({}).get(member) or original())


_let_choose(vpcs, "vpc_id")
_let_choose(subnets, "subnet_id")
_let_choose(security_groups, "security_group_id")


def _with_id(chosen: Mapping[str, str | None], member: str, create: Callable[[], Any]) -> Any:
    token = _chosen_ids.set({member: chosen[member]})
    try:
        return create()
    finally:
        _chosen_ids.reset(token)


def _refuse_taken(ec2: Any, chosen: Mapping[str, str | None]) -> None:
    groups = (group_id for in_vpc in ec2.groups.values() for group_id in in_vpc)
    for taken in (*ec2.vpcs, *(subnet_id for in_zone in ec2.subnets.values() for subnet_id in in_zone), *groups):
        if taken in chosen.values():
            raise ControlError(f"{taken} exists already.")


def make(space: Space, scope: Scope, chosen: Mapping[str, str | None]) -> dict[str, str]:
    with space:
        try:
            ec2 = images.ec2_backend(space, scope, with_default_images=False)
        except KeyError:
            raise unknown_choice("region", scope.region, space.accounts("ec2")[scope.account].regions) from None
        _refuse_taken(ec2, chosen)
        space.identities.clear()
        identities = space.backend("iam", scope)
        taken = {*identities.instance_profiles, *ec2.launch_template_name_to_ids}
        taken |= {role.name for role in identities.roles.values()}
        name = next(name for n in itertools.count(1) if (name := f"AWSPCS-prerequisites-{n}") not in taken)

        vpc = _with_id(chosen, "vpc_id", lambda: ec2.create_vpc("10.0.0.0/16"))
        vpc.enable_dns_hostnames = True
        zone = ec2.describe_availability_zones()[0].name
        subnet = _with_id(chosen, "subnet_id", lambda: ec2.create_subnet(vpc.id, "10.0.0.0/20", availability_zone=zone))
        group = _with_id(
            chosen, "security_group_id", lambda: ec2.create_security_group(name, "Traffic inside a PCS cluster", vpc.id)
        )
        ec2.authorize_security_group_ingress(group.id, "-1", None, None, [], source_groups=[{"GroupId": group.id}])
        image_id = chosen["ami_id"] or images.pcs_images(scope.region)[0].id
        images.add(ec2, [images.Image(image_id, name, "x86_64")])
        template = ec2.create_launch_template(name, "", {"ImageId": image_id, "SecurityGroupIds": [group.id]}, {})

        identities.create_role(name, aws_policies.trust_policy("ec2.amazonaws.com"), "/", None, "", [], "3600")
        aws_policies.attach(identities, name, "AWSPCSComputeNodePolicy")
        profile = identities.create_instance_profile(name, "/", [name], [])
        return {
            "vpc_id": vpc.id,
            "subnet_id": subnet.id,
            "security_group_id": group.id,
            "ami_id": image_id,
            "launch_template_id": template.id,
            "instance_profile_arn": profile.arn,
        }
