"""Nodes."""

from pcs_emulator.controls.naming import check_status, find
from pcs_emulator.controls.table import Text, control
from pcs_emulator.core.lock import Core
from pcs_emulator.service import nodes
from pcs_emulator.service.records import Group
from pcs_emulator.settings import ControlError, Input


class _Scale(Input):
    node_group: Text
    count: int


@control("POST")
def scale(core: Core, given: _Scale) -> None:
    with core as world:
        group = find(world.state, Group, given.node_group)
        check_status(group, ("ACTIVE", "UPDATING", "UPDATE_FAILED"))
        scaling = group.view.scaling_configuration
        least, most = scaling.min_instance_count, scaling.max_instance_count
        if not least <= given.count <= most:
            raise ControlError(f"count: {group.name} scales between {least} and {most}, not to {given.count}.")
        nodes.scale(world.state, group, given.count)
