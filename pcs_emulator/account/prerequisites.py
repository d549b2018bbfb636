"""Everything that a strict cluster and group need. Made in moto's backends, since a fixture pays for it each time."""

import itertools

from pcs_emulator.account import aws_policies, images
from pcs_emulator.account.space import Space
from pcs_emulator.kernel.scope import Scope
from pcs_emulator.results import Prerequisites
from pcs_emulator.settings import unknown_choice


def make(space: Space, scope: Scope) -> Prerequisites:
    with space:
        try:
            ec2 = images.ec2_backend(space, scope, with_default_images=False)
        except KeyError:
            raise unknown_choice("region", scope.region, space.accounts("ec2")[scope.account].regions) from None
        identities = space.backend("iam", scope)
        taken = {*identities.instance_profiles, *ec2.launch_template_name_to_ids}
        taken |= {role.name for role in identities.roles.values()}
        name = next(name for n in itertools.count(1) if (name := f"AWSPCS-prerequisites-{n}") not in taken)

        vpc = ec2.create_vpc("10.0.0.0/16")
        vpc.enable_dns_hostnames = True
        zone = ec2.describe_availability_zones()[0].name
        subnet = ec2.create_subnet(vpc.id, "10.0.0.0/20", availability_zone=zone)
        group = ec2.create_security_group(name, "Traffic inside a PCS cluster", vpc.id)
        ec2.authorize_security_group_ingress(group.id, "-1", None, None, [], source_groups=[{"GroupId": group.id}])
        image_id = images.pcs_images(scope.region)[0].id
        template = ec2.create_launch_template(name, "", {"ImageId": image_id, "SecurityGroupIds": [group.id]}, {})

        identities.create_role(name, aws_policies.trust_policy("ec2.amazonaws.com"), "/", None, "", [], "3600")
        aws_policies.attach(identities, name, "AWSPCSComputeNodePolicy")
        profile = identities.create_instance_profile(name, "/", [name], [])
        return Prerequisites(vpc.id, subnet.id, group.id, image_id, template.id, profile.arn)
