"""Nodes."""

import re
from typing import Annotated, Any, Literal

from pydantic import Field

from pcs_emulator.controls.naming import check_status, find
from pcs_emulator.controls.table import OnCluster, Text, control
from pcs_emulator.core.lock import Core
from pcs_emulator.kernel.errors import ControlError, unknown_choice
from pcs_emulator.kernel.settings import Input
from pcs_emulator.pcs.fleet import fleet
from pcs_emulator.pcs.store.records import Cluster, Group, Instance, Node
from pcs_emulator.pcs.store.state import State


class _Scale(Input):
    node_group: Text
    count: int


class _Limit(Input):
    instance_type: Text
    count: Annotated[int, Field(ge=0)] | None
    subnet: Text | None = None


class _FailBoot(Input):
    node_group: Text
    times: Annotated[int, Field(ge=0)] = 1


class _Interrupt(Input):
    node: Text
    reason: Literal["spot", "health"] = "spot"


@control("POST")
def scale(core: Core, given: _Scale) -> None:
    with core as world:
        group = find(world.state, Group, given.node_group)
        check_status(group, ("ACTIVE", "UPDATING", "UPDATE_FAILED"))
        scaling = group.view.scaling_configuration
        least, most = scaling.min_instance_count, scaling.max_instance_count
        if not least <= given.count <= most:
            raise ControlError(f"count: {group.name} scales between {least} and {most}, not to {given.count}.")
        fleet.scale(world.state, group, given.count)


@control("POST")
def nodes(core: Core, given: OnCluster) -> Any:
    with core as world:
        groups = find(world.state, Cluster, given.cluster).groups
        return {"nodes": [_describe(node) for group in groups for node in group.nodes]}


def _describe(node: Node) -> dict[str, Any]:
    instance = node.instance
    return {
        "name": node.name,
        "group": node.group.name,
        "state": "+".join(node.states),
        "instance_id": instance and instance.id,
        "instance_type": instance and instance.type,
        "subnet_id": instance and instance.subnet_id,
        "reason": node.shown_reason,
    }


@control("POST")
def limit_capacity(core: Core, given: _Limit) -> None:
    with core as world:
        state, pool = world.state, (given.instance_type, given.subnet)
        if not re.fullmatch(r"[a-z0-9-]+\.[a-z0-9-]+", given.instance_type):
            raise ControlError(f"instance_type: {given.instance_type:.100} does not look like c6i.xlarge.")
        if given.count is None:
            state.capacity.limits.pop(pool, None)
        else:
            state.capacity.limits[pool] = given.count
        fleet.retry_now(state)


@control("POST")
def fail_boot(core: Core, given: _FailBoot) -> None:
    with core as world:
        boots = world.state.failing_boots
        boots[given.node_group] = given.times and boots.get(given.node_group, 0) + given.times


@control("POST")
def interrupt(core: Core, given: _Interrupt) -> None:
    with core as world:
        instance = _find_instance(world.state, given.node)
        if given.reason == "health":
            fleet.replace(world.state, instance, "EC2_HEALTH_CHECK_FAILED")
        else:
            instance.was_reclaimed = True
            fleet.lose(world.state, instance.node, "EXTERNALLY_TERMINATED")


def _find_instance(state: State, name: str) -> Instance:
    found = [instance for instance in state.instances.values() if name in (instance.id, instance.node.name)]
    if not found:
        raise unknown_choice("node with an instance", name, [each.node.name for each in state.instances.values()][:50])
    if len(found) > 1:
        raise ControlError(f"The name {name} is ambiguous. Choose from: {', '.join(each.id for each in found[:50])}.")
    return found[0]
