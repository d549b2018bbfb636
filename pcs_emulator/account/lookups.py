"""PCS's questions about the account, answered from moto without loading it for nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pcs_emulator.account import ec2_facts, principals, regions, resource_policies
from pcs_emulator.account.ec2_facts import PlacementGroups, Reservations
from pcs_emulator.account.images import PublicImage
from pcs_emulator.account.moto import amis, instance_types
from pcs_emulator.account.moto.objects import bucket_owner, every_backend, find_role, find_subnet, kept
from pcs_emulator.account.moto.space import Space, is_moto_loaded
from pcs_emulator.kernel.arn import Arn
from pcs_emulator.kernel.scope import Caller, Scope
from pcs_emulator.pcs.account import (
    SERVICE_ROLE,
    Image,
    InstanceType,
    LaunchTemplate,
    Reservation,
    SecurityGroup,
    Subnet,
    Vpc,
)
from pcs_emulator.policy.evaluation import Principal
from pcs_emulator.policy.needs import ResourcePolicy

_ROLE_SECONDS = 43_200


class MotoAccount:
    def __init__(self, space: Space) -> None:
        self._space = space
        # Since when each account and partition has the service-linked role, until IAM is next asked.
        self.unshown_roles: dict[tuple[str, str], float] = {}
        self._addresses: set[tuple[Scope, str, str]] = set()

    @contextmanager
    def _existing(self, service: str, scope: Scope) -> Iterator[Any]:
        """The backend or None, with the space's lock held."""
        with self._space as space:
            yield space.existing(service, scope)

    def is_in_use(self, service: str, scope: Scope) -> bool:
        with self._existing(service, scope) as backend:
            return backend is not None

    def has_pcs(self, region: str) -> bool:
        return regions.has_pcs(region)

    def vpc(self, scope: Scope, vpc_id: str) -> Vpc | None:
        with self._existing("ec2", scope) as ec2:
            if not (vpc := ec2 and ec2.vpcs.get(vpc_id)):
                return None
            return Vpc(vpc.instance_tenancy == "default", bool(vpc.enable_dns_support and vpc.enable_dns_hostnames))

    def subnet(self, scope: Scope, subnet_id: str) -> Subnet | None:
        with self._existing("ec2", scope) as ec2:
            if not (subnet := find_subnet(ec2, subnet_id)):
                return None
            blocks = [association["ipv6CidrBlock"] for association in subnet.ipv6_cidr_block_association_set]
            return Subnet(subnet.vpc_id, blocks[0] if blocks else None, subnet.availability_zone)

    def has_subnet_anywhere(self, subnet_id: str) -> bool:
        with self._space as space:
            return any(find_subnet(ec2, subnet_id) for ec2 in every_backend(space, "ec2"))

    def has_way_to_pcs(self, scope: Scope, subnet_id: str) -> bool:
        with self._existing("ec2", scope) as ec2:
            subnet = find_subnet(ec2, subnet_id)
            return bool(subnet) and ec2_facts.has_way_to_pcs(ec2, subnet)

    def security_group(self, scope: Scope, group_id: str) -> SecurityGroup | None:
        with self._existing("ec2", scope) as ec2:
            group = ec2 and ec2.get_security_group_from_id(group_id)
            return ec2_facts.security_group(ec2, group) if group else None

    def has_placement_group(self, scope: Scope, name_or_id: str) -> bool:
        with self._existing("ec2", scope) as ec2:
            groups = kept(ec2, PlacementGroups).values() if ec2 else ()
            return any(name_or_id in (group["GroupName"], group["GroupId"]) for group in groups)

    def reservation(self, scope: Scope, reservation_id: str) -> Reservation | None:
        with self._existing("ec2", scope) as ec2:
            return kept(ec2, Reservations).get(reservation_id) if ec2 else None

    def image(self, scope: Scope, image_id: str) -> Image | None:
        if not is_moto_loaded():
            return None  # Nobody can have been told of one.
        return self.find_image(scope, image_id)

    def find_image(self, scope: Scope, image_id: str) -> Image | None:
        with self._space as space:
            ami = amis.find(space, scope, image_id)
            return ec2_facts.image(ami) if ami else None

    def add_stand_in_image(self, scope: Scope, image_id: str) -> None:
        with self._space as space:
            image = PublicImage(image_id, f"{ec2_facts.STAND_IN}{image_id}", "x86_64")
            amis.add(amis.ec2_backend(space, scope, with_default_images=False), [image])

    def launch_template(self, scope: Scope, template_id: str) -> dict[str, LaunchTemplate] | None:
        with self._existing("ec2", scope) as ec2:
            if not (template := ec2 and ec2.launch_templates.get(template_id)):
                return None
            versions = {str(version.number): ec2_facts.template_version(version) for version in template.versions}
            return versions | {"$Latest": versions[str(template.latest_version().number)]}

    def has_key_pair(self, scope: Scope, name: str) -> bool:
        with self._existing("ec2", scope) as ec2:
            return bool(ec2 and name in ec2.key_pairs)

    def instance_type(self, name: str) -> InstanceType | None:
        return instance_types.by_name().get(name)

    def knows_instance_type(self, name: str) -> bool:
        return name in instance_types.by_name() or name in instance_types.names_in_model()

    def is_offered(self, scope: Scope, instance_type: str, zone: str) -> bool:
        offerings = instance_types.offerings(scope.region)
        return zone not in offerings or instance_type in offerings[zone]

    def profile_role_arns(self, scope: Scope, profile_arn: str) -> list[str] | None:
        arn = Arn.parse(profile_arn)
        with self._existing("iam", scope) as iam:
            profile = iam.instance_profiles.get(arn.name) if iam and arn.account == scope.account else None
            return [role.arn for role in profile.roles] if profile else None

    def has_role(self, scope: Scope, role_arn: str) -> bool:
        arn = Arn.parse(role_arn)
        if arn.name == SERVICE_ROLE and (scope.account, scope.partition) in self.unshown_roles:
            return True
        with self._existing("iam", scope) as iam:
            return arn.account == scope.account and bool(find_role(iam, arn.name))

    def shuts_out(self, scope: Scope, role_arn: str, service: str) -> bool:
        with self._existing("iam", scope) as iam:
            role = find_role(iam, Arn.parse(role_arn).name)
            return bool(role) and principals.shuts_out(role, service)

    def principal(self, caller: Caller) -> Principal | None:
        with self._space as space:
            return principals.calling(space, caller)

    def add_service_role(self, scope: Scope, time: float) -> None:
        self.unshown_roles.setdefault((scope.account, scope.partition), time)

    def has_listeners(self, scope: Scope) -> bool:
        with self._space as space:
            logs = space.existing("logs", scope)
            bridge = space.existing("events", scope)
            return bool((logs and logs.deliveries) or (bridge and bridge.event_buses["default"].rules))

    def has_bucket(self, scope: Scope, bucket: str) -> bool:
        with self._space as space:
            return bucket_owner(space, bucket) is not None

    def bucket_policy(self, bucket: str) -> ResourcePolicy | None:
        with self._space as space:
            return resource_policies.of_bucket(space, bucket)

    def s3_object(self, scope: Scope, bucket: str, key: str, version: str | None) -> bytes | None:
        with self._space as space:
            owner = bucket_owner(space, bucket)
            found = owner.get_object(bucket, key, version_id=version) if owner else None
            return bytes(found.value) if found else None

    def reserve_address(self, scope: Scope, subnet_id: str) -> str | None:
        with self._existing("ec2", scope) as ec2:
            try:
                address = str(find_subnet(ec2, subnet_id).get_available_subnet_ip(None))
            except StopIteration:
                return None
        self._addresses.add((scope, subnet_id, address))
        return address

    def release_address(self, scope: Scope, subnet_id: str, address: str) -> None:
        if (scope, subnet_id, address) in self._addresses:
            self._addresses.remove((scope, subnet_id, address))
            with self._existing("ec2", scope) as ec2:
                if subnet := find_subnet(ec2, subnet_id):
                    subnet.del_subnet_ip(address)

    def release_all(self) -> None:
        for taken in list(self._addresses):
            self.release_address(*taken)

    def key_for_role(self, scope: Scope, role_arn: str, session_name: str) -> str:
        """For a service that runs a user's code under the role."""
        with self._space as space:
            sts = space.backend("sts", scope)
            return str(sts.assume_role(scope.region, session_name, role_arn, None, _ROLE_SECONDS, None).access_key_id)

    def function_code(self, scope: Scope, function_arn: str) -> bytes:
        """A Lambda function's zip file. The API would only give a URL on AWS's own hosts."""
        with self._space as space:
            return bytes(space.backend("awslambda", scope).get_function(function_arn).code_bytes or b"")

    def tag_bucket(self, bucket: str, tags: dict[str, str]) -> None:
        """With CloudFormation's own tags, which the API refuses."""
        with self._space as space:
            if owner := bucket_owner(space, bucket):
                owner.tagger.tag_resource(owner.buckets[bucket].arn, owner.tagger.convert_dict_to_tags_input(tags))
