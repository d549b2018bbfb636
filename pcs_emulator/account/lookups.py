"""PCS's questions about the account, answered from moto without loading it for nothing."""

import base64
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pcs_emulator.account import principals
from pcs_emulator.account.moto import amis, instance_types
from pcs_emulator.account.moto.objects import find_role, find_subnet, kept
from pcs_emulator.account.moto.space import Space
from pcs_emulator.kernel.arn import Arn
from pcs_emulator.kernel.scope import Caller, Scope
from pcs_emulator.pcs.account import SERVICE_ROLE, InstanceType, LaunchTemplate, Reservation, Subnet
from pcs_emulator.policy.evaluation import Principal

_FORBIDDEN_TEMPLATE_FIELDS = ("ElasticGpuSpecifications", "ElasticInferenceAccelerators", "SecurityGroups")


class Reservations(dict[str, Reservation]):
    """By id."""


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

    def subnet(self, scope: Scope, subnet_id: str) -> Subnet | None:
        with self._existing("ec2", scope) as ec2:
            if not (subnet := find_subnet(ec2, subnet_id)):
                return None
            blocks = [association["ipv6CidrBlock"] for association in subnet.ipv6_cidr_block_association_set]
            return Subnet(subnet.vpc_id, blocks[0] if blocks else None, subnet.availability_zone)

    def security_group_vpc(self, scope: Scope, group_id: str) -> str | None:
        with self._existing("ec2", scope) as ec2:
            group = ec2 and ec2.get_security_group_from_id(group_id)
            return str(group.vpc_id) if group else None

    def has_outbound_rule(self, scope: Scope, group_id: str) -> bool | None:
        with self._existing("ec2", scope) as ec2:
            group = ec2 and ec2.get_security_group_from_id(group_id)
            return bool(group.egress_rules) if group else None

    def reservation(self, scope: Scope, reservation_id: str) -> Reservation | None:
        with self._existing("ec2", scope) as ec2:
            return kept(ec2, Reservations).get(reservation_id) if ec2 else None

    def image_architecture(self, scope: Scope, image_id: str) -> str | None:
        with self._existing("ec2", scope) as ec2:
            image = ec2 and ec2.amis.get(image_id)
            return image.architecture if image and image.architecture in ("arm64", "x86_64") else None

    def launch_template(self, scope: Scope, template_id: str) -> dict[str, LaunchTemplate] | None:
        with self._existing("ec2", scope) as ec2:
            if not (template := ec2 and ec2.launch_templates.get(template_id)):
                return None
            versions = {str(version.number): _template_version(version) for version in template.versions}
            aliases = {"$Latest": str(template.latest_version_number), "$Default": str(template.default_version_number)}
        return versions | {alias: versions[number] for alias, number in aliases.items() if number in versions}

    def has_image(self, scope: Scope, image_id: str) -> bool:
        """moto's default images are slow to load, so they are the last place to look."""
        with self._space as space:
            return any(image_id in amis.ec2_backend(space, scope, defaults).amis for defaults in (False, True))

    def has_key_pair(self, scope: Scope, name: str) -> bool:
        with self._existing("ec2", scope) as ec2:
            return bool(ec2 and name in ec2.key_pairs)

    def instance_type(self, name: str) -> InstanceType | None:
        return instance_types.by_name().get(name)

    def profile_role_arns(self, scope: Scope, profile_arn: str) -> list[str] | None:
        arn = Arn.parse(profile_arn)
        with self._existing("iam", scope) as iam:
            profile = iam.instance_profiles.get(arn.name) if iam and arn.account == scope.account else None
            return [role.arn for role in profile.roles] if profile else None

    def has_role(self, scope: Scope, role_arn: str) -> bool:
        arn = Arn.parse(role_arn)
        with self._existing("iam", scope) as iam:
            return arn.account == scope.account and bool(find_role(iam, arn.name))

    def principal(self, caller: Caller) -> Principal | None:
        with self._space as space:
            return principals.calling(space, caller)

    def has_service_role(self, scope: Scope) -> bool:
        with self._existing("iam", scope) as iam:
            return (scope.account, scope.partition) in self.unshown_roles or bool(find_role(iam, SERVICE_ROLE))

    def add_service_role(self, scope: Scope, time: float) -> None:
        self.unshown_roles.setdefault((scope.account, scope.partition), time)

    def has_listeners(self, scope: Scope) -> bool:
        with self._space as space:
            logs = space.existing("logs", scope)
            bridge = space.existing("events", scope)
            return bool((logs and logs.deliveries) or (bridge and bridge.event_buses["default"].rules))

    def has_bucket(self, scope: Scope, bucket: str) -> bool:
        with self._space as space:
            return _bucket_owner(space, bucket) is not None

    def s3_object(self, scope: Scope, bucket: str, key: str, version: str | None) -> bytes | None:
        with self._space as space:
            owner = _bucket_owner(space, bucket)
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

    def function_code(self, scope: Scope, function_arn: str) -> bytes:
        """A Lambda function's zip file. The API would only give a URL on AWS's own hosts."""
        with self._space as space:
            return bytes(space.backend("awslambda", scope).get_function(function_arn).code_bytes or b"")

    def tag_bucket(self, bucket: str, tags: dict[str, str]) -> None:
        """With CloudFormation's own tags, which the API refuses."""
        with self._space as space:
            if owner := _bucket_owner(space, bucket):
                owner.tagger.tag_resource(owner.buckets[bucket].arn, owner.tagger.convert_dict_to_tags_input(tags))


def _bucket_owner(space: Space, bucket: str) -> Any:
    every_s3 = (s3 for partitions in space.accounts("s3").values() for s3 in partitions.values())
    return next((s3 for s3 in every_s3 if bucket in s3.buckets), None)


def _template_version(version: Any) -> LaunchTemplate:
    data = version.data
    interfaces = data.get("NetworkInterfaces") or []
    groups = [*data.get("SecurityGroupIds", []), *(group for nic in interfaces for group in nic.get("Groups", []))]
    reservation = data.get("CapacityReservationSpecification", {}).get("CapacityReservationTarget", {})
    return LaunchTemplate(
        number=version.number,
        image_id=data.get("ImageId"),
        key_name=data.get("KeyName"),
        security_group_ids=tuple(dict.fromkeys(groups)),
        has_network_interfaces=bool(interfaces),
        market_type=data.get("InstanceMarketOptions", {}).get("MarketType"),
        capacity_reservation_id=reservation.get("CapacityReservationId"),
        instance_type=data.get("InstanceType"),
        forbidden_fields=tuple(field for field in _FORBIDDEN_TEMPLATE_FIELDS if data.get(field)),
        instance_tags=dict(version.instance_tags),
        user_data=base64.b64decode(str(data.get("UserData") or "")),
        data=data,
    )
