"""EC2 as PCS users need it: with PCS's traces, and refusing to delete what is in use."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from typing import Any

from moto.ec2.exceptions import DependencyViolationError, EC2ClientError
from moto.ec2.utils import EC2_PREFIX_TO_RESOURCE, get_prefix

from pcs_emulator.account import images, placement_groups
from pcs_emulator.account.backends import overriding
from pcs_emulator.account.ec2_traces import Ec2Traces
from pcs_emulator.account.visit import Visit
from pcs_emulator.wire import Reply

_ACTIONS_ON_IMAGES = re.compile("Image|Snapshot|RunInstances|Fleet|Spot|CreateVolume")


def serve(visit: Visit) -> Reply:
    action = visit.action
    tags_an_image = action.endswith("Tags") and b"ami-" in visit.request.body
    with up_to_date(visit, with_default_images=tags_an_image or bool(_ACTIONS_ON_IMAGES.search(action))) as ec2:
        if action in placement_groups.ACTIONS:
            return placement_groups.serve(visit, ec2)
        reply = visit.proceed()
    if action == "TerminateInstances":
        visit.remembered(Ec2Traces, ec2).report_terminations(visit.state)
    return reply


@contextmanager
def up_to_date(visit: Visit, with_default_images: bool) -> Iterator[Any]:
    ec2 = images.ec2_backend(visit.scope, with_default_images)
    visit.remembered(Ec2Traces, ec2).update(ec2, visit.region)
    corrections = (delete_subnet, delete_security_group, delete_network_interface, describe_tags, matches_filters)
    with overriding(ec2, **{method.__name__: method.__get__(ec2) for method in corrections}):
        yield ec2


# These stand in for the backend's methods of the same names.


def delete_subnet(ec2: Any, subnet_id: str) -> Any:
    if _in_use(ec2, lambda interface: interface.subnet.id == subnet_id):
        raise DependencyViolationError(f"The subnet '{subnet_id}' has dependencies and cannot be deleted.")
    return type(ec2).delete_subnet(ec2, subnet_id)


def delete_security_group(ec2: Any, name: str | None = None, group_id: str | None = None) -> Any:
    group = ec2.get_security_group_from_id(group_id) if group_id else ec2.get_security_group_from_name(name)
    if group and _in_use(ec2, lambda interface: group in interface._group_set):
        raise DependencyViolationError(f"resource {group.id} has a dependent object")
    return type(ec2).delete_security_group(ec2, name, group_id)


def delete_network_interface(ec2: Any, eni_id: str) -> Any:
    if eni_id in ec2.enis and ec2.enis[eni_id].requester_managed:
        raise EC2ClientError("InvalidNetworkInterface.InUse", f"Interface: [{eni_id}] in use.")
    return type(ec2).delete_network_interface(ec2, eni_id)


def describe_tags(ec2: Any, filters: dict[str, list[str]] | None = None) -> Any:
    """moto scans all tags for those of each resource, which is quadratic in a cluster's nodes."""
    ids = filters["resource-id"] if filters and filters.keys() == {"resource-id"} else []
    if len(ids) != 1 or "*" in ids[0] or "?" in ids[0]:
        return type(ec2).describe_tags(ec2, filters)
    if not (tags := ec2.tags.get(ids[0])):
        return []
    resource = {"resource_id": ids[0], "resource_type": EC2_PREFIX_TO_RESOURCE.get(get_prefix(ids[0]), "")}
    return [{**resource, "key": key, "value": value} for key, value in tags.items()]


def matches_filters(ec2: Any, offering: dict[str, Any], filters: dict[str, list[str]], location_type: str) -> Any:
    """Instance type offerings, with wildcards."""
    others = {name: values for name, values in filters.items() if name != "instance-type"}
    named = any(fnmatchcase(offering["InstanceType"], pattern) for pattern in filters.get("instance-type", ["*"]))
    return named and type(ec2).matches_filters(ec2, offering, others, location_type)


def _in_use(ec2: Any, uses: Callable[[Any], bool]) -> bool:
    live = (i for i in ec2.enis.values() if i.requester_managed or (i.instance and i.instance.state != "terminated"))
    return any(uses(interface) for interface in live)
