"""What PCS wants to know of moto's EC2 objects, as plain values."""

import base64
from dataclasses import dataclass
from typing import Any

from pcs_emulator.account.moto.objects import kept
from pcs_emulator.pcs.account import FirewallRule, Image, LaunchTemplate, Reservation, SecurityGroup

PREREQUISITES = "AWSPCS-prerequisites-"  # How the names of what that control makes begin.
STAND_IN = "placeholder-"  # Likewise, of the image that a placeholder is to have built.

_FORBIDDEN_TEMPLATE_FIELDS = ("ElasticGpuSpecifications", "ElasticInferenceAccelerators", "SecurityGroups")
_EVERY_PORT = range(65_536)
# Of Amazon Linux, Ubuntu, Red Hat, SUSE, the Deep Learning images and Windows.
_PUBLISHERS = ("137112412989", "099720109477", "309956199498", "013907871322", "898082745236", "801119661308")


class Reservations(dict[str, Reservation]):
    """By id."""


class PlacementGroups(dict[str, dict[str, Any]]):
    """By name, in the form that DescribePlacementGroups shows."""


class ReadySubnets(set[str]):
    """Those of `prerequisites`, which count as having a way to PCS's API."""


@dataclass
class _OwnRule:
    was_added: bool = False


def admit_members(ec2: Any, host: Any, guest: Any) -> None:
    """Let all traffic from one security group into another."""
    ec2.authorize_security_group_ingress(host.id, "-1", None, None, [], source_groups=[{"GroupId": guest.id}])


def complete_default_group(ec2: Any, group: Any) -> None:
    """On AWS a VPC's default group starts with a rule that lets its members in. moto's has none."""
    if not group.is_default or kept(group, _OwnRule).was_added:
        return
    kept(group, _OwnRule).was_added = True
    peers = [rule.source_group.get("GroupId") for rule in group.ingress_rules if rule.ip_protocol == "-1"]
    if group.id not in peers:
        admit_members(ec2, group, group)


def security_group(ec2: Any, group: Any) -> SecurityGroup:
    complete_default_group(ec2, group)
    ingress = [fact for rule in group.ingress_rules for fact in _rules(ec2, rule)]
    egress = [fact for rule in group.egress_rules for fact in _rules(ec2, rule)]
    return SecurityGroup(group.vpc_id, ingress, egress)


def _rules(ec2: Any, rule: Any) -> list[FirewallRule]:
    """One for each entry of a prefix list."""
    ports = range(0)
    if rule.ip_protocol == "-1" or (rule.ip_protocol == "tcp" and rule.from_port == -1):
        ports = _EVERY_PORT
    elif rule.ip_protocol == "tcp":
        ports = range(rule.from_port, rule.to_port + 1)
    if listed := ec2.managed_prefix_lists.get(rule.prefix_list_id):
        return [FirewallRule(ports, entry.get("Cidr"), None) for entry in listed.entries.get(listed.version) or ()]
    return [FirewallRule(ports, rule.cidr_ipv4 or rule.cidr_ipv6, rule.source_group.get("GroupId"))]


def subnets_of(ec2: Any, vpc_id: str) -> list[Any]:
    return [subnet for zone in ec2.subnets.values() for subnet in zone.values() if subnet.vpc_id == vpc_id]


def next_zone(ec2: Any, vpc_id: str) -> str | None:
    """For a subnet that names none: each further one of a VPC is in the next. None if moto has no zone there."""
    zones = ec2.describe_availability_zones()
    return str(zones[len(subnets_of(ec2, vpc_id)) % len(zones)].name) if zones else None


def has_way_to_pcs(ec2: Any, subnet: Any) -> bool:
    is_in_default_vpc = subnet.vpc_id == ec2.default_vpc.id  # On AWS that has an internet gateway.
    if is_in_default_vpc or subnet.id in kept(ec2, ReadySubnets):
        return True
    endpoints = [endpoint for endpoint in ec2.vpc_end_points.values() if endpoint.vpc_id == subnet.vpc_id]
    if any(str(endpoint.service_name).endswith((".pcs", ".pcs-fips")) for endpoint in endpoints):
        return True
    tables = ec2.describe_route_tables(filters={"association.subnet-id": [subnet.id]})
    tables = tables or [table for table in ec2.route_tables.values() if table.main_association_id]
    routes = [route for table in tables if table.vpc_id == subnet.vpc_id for route in table.routes]
    return any(
        route.destination_cidr_block == "0.0.0.0/0" or route.destination_ipv6_cidr_block == "::/0" for route in routes
    )


def image(ami: Any) -> Image:
    name = str(ami.name)
    if name.startswith(PREREQUISITES) or name == f"{STAND_IN}{ami.id}":
        return Image(None, has_agent=True)  # It stands for any that a test names, so it fits every instance type.
    architecture = ami.architecture if ami.architecture in ("arm64", "x86_64") else None
    return Image(architecture, name.startswith("aws-pcs-") if ami.owner_id in _PUBLISHERS else None)


def template_version(version: Any) -> LaunchTemplate:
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
