"""PCS's questions about the account, answered from moto without loading it for nothing."""

import functools
import gzip
import json
import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pcs_emulator.account import backends
from pcs_emulator.service.account import DEFAULT_ACCOUNT, Caller, InstanceType, LaunchTemplate, Scope, Subnet
from pcs_emulator.service.state import State

_FORBIDDEN_TEMPLATE_FIELDS = ("ElasticGpuSpecifications", "ElasticInferenceAccelerators", "SecurityGroups")


def identify(state: State, key: str, region: str) -> Caller:
    if node := state.nodes.get(key):
        scope = Scope(node.group.cluster.region.scope.account, region)
        profile = node.group.view.iam_instance_profile_arn
        role = (state.account.profile_role_arns(scope, profile) or [profile])[0].rpartition("/")[2]
        return Caller(scope, f"arn:{scope.partition}:sts::{scope.account}:assumed-role/{role}/{key}", key)
    if len(key) == 12 and key.isascii() and key.isdigit():
        return Caller(Scope(key, region))
    if key.startswith(("AKIA", "ASIA")) and (caller := _iam_identity(key, region)):
        return caller
    scope = Scope(os.environ.get("MOTO_ACCOUNT_ID", DEFAULT_ACCOUNT), region)
    return Caller(scope, instance_id=key if key.startswith("i-") else None)


def _iam_identity(key: str, region: str) -> Caller | None:
    with backends.LOCK:
        for scope in [Scope(account, region) for account in backends.in_use("iam")]:
            iam = backends.existing("iam", scope)
            if iam and key in iam.access_keys:
                arn = backends.backend("sts", scope).get_caller_identity(key, region)[1]
                session = arn.rpartition("/")[2]
                return Caller(scope, arn, session if ":assumed-role/" in arn and session.startswith("i-") else None)
    return None


def moto_subnet(ec2: Any, subnet_id: str) -> Any:
    return next((zone[subnet_id] for zone in list(ec2.subnets.values()) if subnet_id in zone), None) if ec2 else None


class MotoAccount:
    def subnet(self, scope: Scope, subnet_id: str) -> Subnet | None:
        if not (subnet := moto_subnet(backends.existing("ec2", scope), subnet_id)):
            return None
        blocks = [association["ipv6CidrBlock"] for association in subnet.ipv6_cidr_block_association_set]
        return Subnet(subnet.vpc_id, blocks[0] if blocks else None)

    def security_group_vpc(self, scope: Scope, group_id: str) -> str | None:
        ec2 = backends.existing("ec2", scope)
        group = ec2.get_security_group_from_id(group_id) if ec2 else None
        return str(group.vpc_id) if group else None

    def launch_template(self, scope: Scope, template_id: str) -> dict[str, LaunchTemplate] | None:
        ec2 = backends.existing("ec2", scope)
        if not (template := ec2 and ec2.launch_templates.get(template_id)):
            return None
        versions = {str(version.number): _template_version(version) for version in template.versions}
        aliases = {"$Latest": template.versions[-1].number, "$Default": template.default_version_number}
        return versions | {alias: versions[str(number)] for alias, number in aliases.items() if str(number) in versions}

    def has_image(self, scope: Scope, image_id: str) -> bool:
        from pcs_emulator.account import images

        with backends.LOCK:
            return images.exists(scope, image_id)

    def has_key_pair(self, scope: Scope, name: str) -> bool:
        ec2 = backends.existing("ec2", scope)
        return bool(ec2 and name in ec2.key_pairs)

    def instance_type(self, name: str) -> InstanceType | None:
        return _instance_types().get(name)

    def profile_role_arns(self, scope: Scope, profile_arn: str) -> list[str] | None:
        iam = backends.existing("iam", scope)
        own_account = profile_arn.split(":")[4] == scope.account
        profile = iam.instance_profiles.get(profile_arn.rpartition("/")[2]) if iam and own_account else None
        return [role.arn for role in profile.roles] if profile else None

    def has_bucket(self, scope: Scope, bucket: str) -> bool:
        return _bucket_owner(bucket) is not None

    def s3_object(self, scope: Scope, bucket: str, key: str, version: str | None) -> bytes | None:
        with backends.LOCK:
            owner = _bucket_owner(bucket)
            found = owner.get_object(bucket, key, version_id=version) if owner else None
            return bytes(found.value) if found else None

    def reserve_address(self, scope: Scope, subnet_id: str) -> str | None:
        with backends.LOCK:
            try:
                return str(moto_subnet(backends.existing("ec2", scope), subnet_id).get_available_subnet_ip(None))
            except StopIteration:
                return None

    def release_address(self, scope: Scope, subnet_id: str, address: str) -> None:
        if subnet := moto_subnet(backends.existing("ec2", scope), subnet_id):
            subnet.del_subnet_ip(address)


def _bucket_owner(bucket: str) -> Any:
    every_s3 = (s3 for partitions in list(backends.in_use("s3").values()) for s3 in partitions.values())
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
    )


@functools.cache
def _instance_types() -> dict[str, InstanceType]:
    """moto's catalogue, read as a file: importing its EC2 would cost a second and 150 MiB."""
    package = find_spec("moto")
    assert package and package.origin
    catalogue = Path(package.origin).parent / "ec2/resources/instance_types.json.gz"
    return {name: _instance_type(facts) for name, facts in json.loads(gzip.decompress(catalogue.read_bytes())).items()}


def _instance_type(facts: dict[str, Any]) -> InstanceType:
    gpus = facts.get("GpuInfo", {}).get("Gpus", [])
    vcpus = facts["VCpuInfo"]["DefaultVCpus"]
    return InstanceType(
        architecture=max(facts["ProcessorInfo"]["SupportedArchitectures"]),  # x86_64 rather than i386
        vcpus=vcpus,
        cores=facts["VCpuInfo"].get("DefaultCores", vcpus),
        gpus=sum(gpu.get("Count", 0) for gpu in gpus),
        has_nvidia_gpus=any(gpu.get("Manufacturer") == "NVIDIA" for gpu in gpus),
    )
