"""Nodes."""

import re
from typing import Literal

from pcs_emulator.controls import results
from pcs_emulator.controls.control import Text, control
from pcs_emulator.controls.naming import ambiguous, check_status, find
from pcs_emulator.core.world import World
from pcs_emulator.kernel.errors import ControlError, Refusal, unknown_choice
from pcs_emulator.kernel.scope import DEFAULT_ACCOUNT, DEFAULT_REGION, Scope
from pcs_emulator.kernel.settings import Count
from pcs_emulator.kernel.trust import Lack, refuse_or_trust
from pcs_emulator.pcs.fleet import fleet, shortages
from pcs_emulator.pcs.store.capacity import CapacityLimit, FailingBoots
from pcs_emulator.pcs.store.records import Cluster, Group, Instance, Node


@control("POST")
def scale(world: World, node_group: Text, count: int) -> None:
    group = find(world.state, Group, node_group)
    check_status(group, ("ACTIVE", "UPDATING", "UPDATE_FAILED"))
    least = group.view.scaling_configuration.min_instance_count
    most = group.view.scaling_configuration.max_instance_count
    if not least <= count <= most:
        raise ControlError(f"count: {group.name} scales between {least} and {most}, not to {count}.")
    fleet.scale(world.state, group, count)


@control("POST", member="nodes")
def nodes(world: World, cluster: Text) -> list[results.Node]:
    return [_describe(node) for group in find(world.state, Cluster, cluster).groups for node in group.nodes]


def _describe(node: Node) -> results.Node:
    instance = node.instance
    return results.Node(
        name=node.name,
        group=node.group.name,
        state="+".join(node.states),
        instance_id=instance.id if instance else None,
        instance_type=instance.type if instance else None,
        subnet_id=instance.subnet_id if instance else None,
        reason=node.explained_reason,
    )


@control("POST")
def limit_capacity(world: World, instance_type: Text, count: Count | None, subnet: Text | None = None) -> None:
    if not re.fullmatch(r"[a-z0-9-]+\.[a-z0-9-]+", instance_type):
        raise ControlError(f"instance_type: {instance_type:.100} does not look like c6i.xlarge.")
    if (instance_type, subnet) not in world.state.capacity.limits:
        if not world.account.knows_instance_type(instance_type):
            _lacks(world, "instance type", instance_type)
        if subnet and not world.account.has_subnet_anywhere(subnet):
            _lacks(world, "subnet", subnet)
    if count is None:
        world.state.capacity.limits.pop((instance_type, subnet), None)
    else:
        world.state.capacity.limits[instance_type, subnet] = CapacityLimit(instance_type, subnet, count)
    shortages.retry_now(world.state)


def _lacks(world: World, noun: str, identifier: str) -> None:
    lack = Lack(Scope(DEFAULT_ACCOUNT, DEFAULT_REGION), noun, identifier)
    if cluster := next(world.state.clusters(), None):  # A subnet is of use only beside a cluster's.
        lack = Lack(cluster.region.scope, noun, identifier, {"security group": cluster.interface.security_group_ids[0]})
    try:
        refuse_or_trust(world.state, lack, Refusal("NotFound", f"There is no {noun} {identifier:.100}."))
    except Refusal as refusal:
        raise ControlError(str(refusal)) from None


@control("POST")
def fail_boot(world: World, node_group: Text, times: Count = 1) -> None:
    if times and node_group.startswith(("pcs_", "arn:")):  # A name may be that of a group which is yet to be made.
        find(world.state, Group, node_group)
    boots = world.state.failing_boots
    earlier = boots.pop(node_group, None)
    if times:
        boots[node_group] = FailingBoots(node_group, times + (earlier.times if earlier else 0))


@control("POST")
def interrupt(world: World, node: Text, reason: Literal["spot", "health"] = "spot") -> None:
    instance = _find_instance(list(world.state.instances.values()), node)
    if reason == "health":
        fleet.replace(world.state, instance, "EC2_HEALTH_CHECK_FAILED")
    else:
        instance.was_reclaimed = True
        fleet.lose(world.state, instance.node, "EXTERNALLY_TERMINATED")


def _find_instance(instances: list[Instance], name: str) -> Instance:
    found = [instance for instance in instances if name in (instance.id, instance.node.name)]
    if not found:
        raise unknown_choice("node with an instance", name, [other.node.name for other in instances[:50]])
    if len(found) > 1:
        raise ambiguous(name, [instance.id for instance in found])
    return found[0]
