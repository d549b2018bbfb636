"""EC2 as PCS users need it: with public images, and refusing to delete what is in use."""

from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from inspect import signature
from typing import Any

from moto.ec2.exceptions import DependencyViolationError, EC2ClientError
from moto.ec2.models import EC2Backend
from moto.ec2.models.security_groups import SecurityGroupRule
from moto.ec2.utils import EC2_PREFIX_TO_RESOURCE, get_prefix

from pcs_emulator.account import images
from pcs_emulator.account.corrections import (
    ec2_limits,
    ec2_replies,  # noqa: F401
    instances,
    launch_templates,
    placement_groups,
    reservations,
)
from pcs_emulator.account.exchange import Exchange
from pcs_emulator.account.moto.patching import patches
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply
from pcs_emulator.pcs.fleet import fleet

_ACTIONS_ON_IMAGES = frozenset(
    """CopyImage CopySnapshot CreateFleet CreateImage CreateVolume DeleteSnapshot DeregisterImage DescribeImageAttribute
    DescribeImages DescribeSnapshotAttribute DescribeSnapshots ModifyImageAttribute ModifySnapshotAttribute
    ModifySpotFleetRequest RegisterImage RequestSpotFleet RequestSpotInstances RunInstances""".split()  # noqa: SIM905
)
_ACTIONS_THAT_FREE_CAPACITY = ("DeleteNetworkInterface", "ModifyCapacityReservation", "TerminateInstances")
_ACTIONS = instances.ACTIONS | launch_templates.ACTIONS | placement_groups.ACTIONS | reservations.ACTIONS


def serve(exchange: Exchange) -> Reply:
    try:
        ec2 = images.ec2_backend(exchange.space, exchange.scope, _needs_default_images(exchange))
    except KeyError:
        raise Refusal("InvalidRequest", f"moto has no EC2 in the region {exchange.scope.region}.") from None
    ec2_limits.check(exchange)
    action = _ACTIONS.get(exchange.action)
    reply = action(exchange, ec2) if action else exchange.proceed()
    if exchange.action in _ACTIONS_THAT_FREE_CAPACITY:
        fleet.retry_now(exchange.state)
    return reply


def _needs_default_images(exchange: Exchange) -> bool:
    if exchange.action in ("CreateTags", "DeleteTags"):
        return any(get_prefix(value) in ("ami", "snap") for value in exchange.form.values())
    return exchange.action in _ACTIONS_ON_IMAGES


@patches(EC2Backend)
def create_route(original: Any, ec2: Any, route_table_id: str, *arguments: Any, **members: Any) -> Any:
    gateway, table = ec2.internet_gateways.get(members.get("gateway_id")), ec2.route_tables.get(route_table_id)
    if gateway and table and getattr(gateway.vpc, "id", None) != table.vpc_id:
        message = f"route table {table.id} and network gateway {gateway.id} belong to different networks"
        raise EC2ClientError("InvalidParameterValue", message)
    return original(ec2, route_table_id, *arguments, **members)


@patches(EC2Backend)
def _iterate_security_rules(original: Any, ec2: Any, *arguments: Any, **members: Any) -> Iterator[Any]:
    """moto reads a rule's description from its address range alone."""
    lists = signature(original).bind(ec2, *arguments, **members).arguments["prefix_list_ids"]
    descriptions = {each["PrefixListId"]: each.get("Description") for each in lists}
    for rule in original(ec2, *arguments, **members):
        if description := rule.source_group.get("Description") or descriptions.get(rule.prefix_list_id):
            rule.__class__, rule.description = _DescribedRule, description
        yield rule


class _DescribedRule(SecurityGroupRule):  # type: ignore[misc]
    description: str | None = None


@patches(EC2Backend)
def delete_subnet(original: Any, ec2: Any, subnet_id: str) -> Any:
    if _in_use(ec2, lambda interface: interface.subnet.id == subnet_id):
        raise DependencyViolationError(f"The subnet '{subnet_id}' has dependencies and cannot be deleted.")
    return original(ec2, subnet_id)


@patches(EC2Backend)
def delete_security_group(original: Any, ec2: Any, name: str | None = None, group_id: str | None = None) -> Any:
    group = ec2.get_security_group_from_id(group_id) if group_id else ec2.get_security_group_from_name(name)
    if group and _in_use(ec2, lambda interface: group in interface._group_set):
        raise DependencyViolationError(f"resource {group.id} has a dependent object")
    return original(ec2, name, group_id)


@patches(EC2Backend)
def delete_network_interface(original: Any, ec2: Any, eni_id: str) -> Any:
    if eni_id in ec2.enis and ec2.enis[eni_id].requester_managed:
        raise EC2ClientError("InvalidNetworkInterface.InUse", f"Interface: [{eni_id}] in use.")
    return original(ec2, eni_id)


@patches(EC2Backend)
def describe_tags(original: Any, ec2: Any, filters: dict[str, list[str]] | None = None) -> Any:
    """moto scans all tags for those of each resource, which is quadratic in a cluster's nodes."""
    ids = filters["resource-id"] if filters and filters.keys() == {"resource-id"} else []
    if len(ids) != 1 or "*" in ids[0] or "?" in ids[0]:
        return original(ec2, filters)
    if not (tags := ec2.tags.get(ids[0])):
        return []
    resource = {"resource_id": ids[0], "resource_type": EC2_PREFIX_TO_RESOURCE.get(get_prefix(ids[0]), "")}
    return [{**resource, "key": key, "value": value} for key, value in tags.items()]


@patches(EC2Backend)
def matches_filters(
    original: Any, ec2: Any, offering: dict[str, Any], filters: dict[str, list[str]], location_type: str
) -> Any:
    """Instance type offerings, with wildcards."""
    others = {name: values for name, values in filters.items() if name != "instance-type"}
    named = any(fnmatchcase(offering["InstanceType"], pattern) for pattern in filters.get("instance-type", ["*"]))
    return named and original(ec2, offering, others, location_type)


def _in_use(ec2: Any, uses: Callable[[Any], bool]) -> bool:
    live = (i for i in ec2.enis.values() if i.requester_managed or (i.instance and i.instance.state != "terminated"))
    return any(uses(interface) for interface in live)
