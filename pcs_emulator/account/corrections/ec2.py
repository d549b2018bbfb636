"""EC2 as PCS users need it: with public images, and refusing to delete what is in use."""

from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import Any

from moto.ec2.exceptions import DependencyViolationError, EC2ClientError
from moto.ec2.models import EC2Backend
from moto.ec2.utils import EC2_PREFIX_TO_RESOURCE, get_prefix

from pcs_emulator.account import images
from pcs_emulator.account.corrections import placement_groups
from pcs_emulator.account.exchange import Exchange
from pcs_emulator.account.patching import patches
from pcs_emulator.service import nodes
from pcs_emulator.wire import Refusal, Reply

_ACTIONS_ON_IMAGES = frozenset(
    """CopyImage CopySnapshot CreateFleet CreateImage CreateVolume DeleteSnapshot DeregisterImage DescribeImageAttribute
    DescribeImages DescribeSnapshotAttribute DescribeSnapshots ModifyImageAttribute ModifySnapshotAttribute
    ModifySpotFleetRequest RegisterImage RequestSpotFleet RequestSpotInstances RunInstances""".split()  # noqa: SIM905
)


def serve(exchange: Exchange) -> Reply:
    try:
        ec2 = images.ec2_backend(exchange.space, exchange.scope, _needs_default_images(exchange))
    except KeyError:
        raise Refusal("InvalidRequest", f"moto has no EC2 in the region {exchange.scope.region}.") from None
    if action := _ACTIONS.get(exchange.action):
        return action(exchange, ec2)
    return exchange.proceed()


def _needs_default_images(exchange: Exchange) -> bool:
    if exchange.action in ("CreateTags", "DeleteTags"):
        return any(get_prefix(value) in ("ami", "snap") for value in exchange.form.values())
    return exchange.action in _ACTIONS_ON_IMAGES


def _terminate_instances(exchange: Exchange, ec2: Any) -> Reply:
    reply = exchange.proceed()
    for instance_id in exchange.members["InstanceIds"] if reply.status == 200 else ():
        if node := exchange.state.nodes.get(instance_id):
            nodes.terminated_by_user(exchange.state, node)
    return reply


_ACTIONS = {"TerminateInstances": _terminate_instances, **placement_groups.ACTIONS}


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
