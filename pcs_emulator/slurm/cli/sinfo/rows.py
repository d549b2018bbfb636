"""sinfo's lines. Each stands for the nodes that agree in what the format shows."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from pcs_emulator.slurm.cli.invocation import Invocation
from pcs_emulator.slurm.cli.listing import listed, listed_nodes
from pcs_emulator.slurm.cli.options import CommandLine
from pcs_emulator.slurm.cli.sinfo.states import PLANNED, ShownState, read_states
from pcs_emulator.slurm.model.config import Partition
from pcs_emulator.slurm.model.nodes import NodeReport
from pcs_emulator.slurm.model.references import admits


class ListedNode(NamedTuple):
    report: NodeReport
    state: ShownState


@dataclass(slots=True)
class NodesRow:
    invocation: Invocation
    partition: Partition  # Of its first node.
    members: dict[str, ListedNode] = field(default_factory=dict)  # By name. A partition may have none to show.

    @property
    def nodes(self) -> list[ListedNode]:
        return list(self.members.values())

    @property
    def first(self) -> ListedNode | None:
        return next(iter(self.members.values()), None)


def chosen_nodes(invocation: Invocation, line: CommandLine) -> dict[str, ListedNode]:
    names = _names(invocation, line.last("nodes") or "")
    states = line.last("states") or ("down,drain,fail" if line.has("list-reasons") else "all")
    has_wanted_state = read_states(invocation, states)
    planned = {node for start in invocation.controller.plan().values() for node in start.nodes}
    chosen = {}
    for report in invocation.controller.nodes():
        is_planned = report.node in planned and report.states[0] != "ALLOCATED"
        state = ShownState((*report.states, PLANNED) if is_planned else tuple(report.states))
        is_left_out = line.has("responding" if state.has("NOT_RESPONDING") else "dead")
        if admits(names, report.node.name) and has_wanted_state(state) and not is_left_out:
            chosen[report.node.name] = ListedNode(report, state)
    return chosen


def _names(invocation: Invocation, text: str) -> frozenset[str]:
    return frozenset(listed_nodes(invocation, text, f"'{text}' invalid entry for --nodes"))


def chosen_partitions(invocation: Invocation, line: CommandLine) -> list[Partition]:
    names = frozenset(listed(line.last("partition")))
    return [partition for name, partition in invocation.config.partitions.items() if admits(names, name)]


def each_by_itself(invocation: Invocation, partition: Partition, nodes: dict[str, ListedNode]) -> list[NodesRow]:
    names = [node.name for node in partition.nodes]
    return [NodesRow(invocation, partition, {name: nodes[name]}) for name in names if name in nodes]


def merged(rows: list[NodesRow], key: Callable[[NodesRow], Hashable]) -> list[NodesRow]:
    """A node that is in several of a line's partitions counts once."""
    by_key: dict[Hashable, NodesRow] = {}
    for row in rows:
        together = by_key.setdefault(key(row), NodesRow(row.invocation, row.partition))
        together.members.update(row.members)
    return list(by_key.values())
