"""What an administrator can have done to a node."""

from typing import Literal

from pcs_emulator.pcs.fleet import fleet
from pcs_emulator.pcs.store import phases
from pcs_emulator.pcs.store.records import Node
from pcs_emulator.slurm.model.nodes import NodeOrder
from pcs_emulator.slurm.model.users import User
from pcs_emulator.slurm.scheduling.site import Site

_MARKS: dict[NodeOrder, Literal["DOWN", "DRAIN", "FAIL"]] = {
    NodeOrder.DOWN: "DOWN",
    NodeOrder.DRAIN: "DRAIN",
    NodeOrder.FAIL: "FAIL",
}
_LONGEST_REASON = 1000


def is_allowed(node: Node, order: NodeOrder | None) -> bool:
    if order is NodeOrder.RESUME:
        return bool(node.mark) or node.phase in phases.RESTING
    return order is not NodeOrder.INVALID


def carry_out(site: Site, user: User, node: Node, order: NodeOrder | None, reason: str) -> None:
    state = site.state
    if reason:
        node.explain(reason[:_LONGEST_REASON], user.name, site.now)
    if order in _MARKS:
        node.mark = _MARKS[order]

    if order is NodeOrder.DOWN:
        fleet.lose(state, node, "UNHEALTHY_NODE")
    elif order is NodeOrder.POWER_DOWN_FORCE:
        fleet.force_down(state, node)
    elif order in (NodeOrder.POWER_DOWN, NodeOrder.POWER_DOWN_ASAP) and node.instance:
        fleet.replace(state, node.instance, "SCHEDULER_REQUESTED")
    elif order is NodeOrder.POWER_UP and node.can_power_up:
        fleet.power_up(state, node, is_ready=False)
    elif order is NodeOrder.UNDRAIN and node.mark in ("DRAIN", "FAIL"):
        node.mark = None
        node.explain(None)
    elif order in (NodeOrder.IDLE, NodeOrder.RESUME):
        _resume(site, node)
    fleet.reconcile_node(state, node)


def _resume(site: Site, node: Node) -> None:
    node.mark = None
    if site.config.release.resume_clears_reason or not node.instance:
        node.explain(None)
    fleet.resume(site.state, node)
