"""Chooses nodes for a job. Nodes with the same free resources are one set of bits, so their number hardly counts."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from pcs_emulator.pcs.store.records import Group, Node
from pcs_emulator.slurm.config import Config, Hardware, Partition
from pcs_emulator.slurm.demand import Demand, Gres


class Share(NamedTuple):
    """What a job holds of one node."""

    cpus: int
    memory: int
    gres: tuple[int, ...]  # In the order of the hardware's.


class _Free(NamedTuple):
    is_powered_down: bool
    cpus: int
    memory: int
    gres: tuple[int, ...]


def _everything(hardware: Hardware) -> _Free:
    return _Free(
        True, hardware.cpus, hardware.memory - hardware.reserved_memory, tuple(count for _, _, count in hardware.gres)
    )


def _matching(hardware: Hardware, wanted: Gres) -> list[int]:
    return [
        place
        for place, (name, kind, _) in enumerate(hardware.gres)
        if name == wanted.name and wanted.type in ("", kind.lower())
    ]


def _available(hardware: Hardware, free: _Free, wanted: Gres) -> int:
    return sum(free.gres[place] for place in _matching(hardware, wanted))


class _Candidate(NamedTuple):
    node: Node
    free: _Free
    slots: int  # How many of the job's tasks fit.


class Placement:
    def __init__(self, config: Config, shares_on: Callable[[Node], list[Share]]) -> None:
        self._config = config
        self._shares_on = shares_on
        self._open: dict[Group, dict[_Free, int]] = {group: {} for group in config.hardware}
        self._filed: dict[Node, _Free] = {}
        self._empty = {
            group: {_everything(each): (1 << len(group.nodes)) - 1} for group, each in config.hardware.items()
        }
        for node in config.nodes.values():
            self.file(node)

    def file(self, node: Node) -> None:
        """Take note of what the node has free now."""
        group = node.group
        if self._config.nodes.get(node.name) is not node:
            return
        sets, bit = self._open[group], 1 << node.number - 1
        if old := self._filed.pop(node, None):
            sets[old] ^= bit
            if not sets[old]:
                del sets[old]
        _, cpus, memory, gres = _everything(self._config.hardware[group])
        for share in self._shares_on(node):
            cpus, memory = cpus - share.cpus, memory - share.memory
            gres = tuple(left - used for left, used in zip(gres, (*share.gres, *[0] * len(gres)), strict=False))
        node.is_full = cpus <= 0
        may_power_up = group.is_running and not (node.pause or group.retry)
        if not (node.is_full or node.is_draining) and (node.instance or may_power_up):
            free = self._filed[node] = _Free(not node.instance, cpus, memory, gres)
            sets[free] = sets.get(free, 0) | bit

    def most_free_cpus(self) -> int:
        """On any one node."""
        return max((free.cpus for sets in self._open.values() for free in sets), default=0)

    def could_ever_fit(self, demand: Demand, partition: Partition) -> bool:
        return self._choose(demand, partition, self._empty) is not None

    def choose(self, demand: Demand, partition: Partition) -> dict[Node, Share] | None:
        chosen = self._choose(demand, partition, self._open)
        return None if chosen is None else self._shares(demand, partition, chosen)

    def _slots(self, demand: Demand, hardware: Hardware, free: _Free, partition: Partition) -> int:
        if demand.features and not any(each.issubset(hardware.features) for each in demand.features):
            return 0
        if (demand.is_exclusive or partition.is_exclusive) and free.cpus < hardware.cpus:
            return 0
        slots, memory = free.cpus // demand.cpus_per_task, demand.memory_per_node
        if demand.memory_per_cpu:
            slots = min(slots, free.memory // (demand.memory_per_cpu * demand.cpus_per_task))
        elif free.memory < (memory or _everything(hardware).memory):
            return 0
        for wanted in demand.gres:
            available = _available(hardware, free, wanted)
            if available < (1 if wanted.per == "job" else wanted.count_each):
                return 0
            slots = min(slots, available // wanted.count_each) if wanted.per == "task" else slots
        needed = demand.tasks_per_node or (-(-demand.least_tasks // demand.max_nodes) if demand.max_nodes else 1)
        return 0 if slots < needed or free.cpus < demand.cpus_per_node else demand.tasks_per_node or slots

    def _candidates(
        self, demand: Demand, partition: Partition, sets: dict[Group, dict[_Free, int]]
    ) -> Iterator[_Candidate]:
        """Required nodes first. Then those that are up, the fullest first, so that few have to be powered up."""
        found = []
        for place, group in enumerate(partition.groups):
            hardware = self._config.hardware[group]
            for free, bits in sets[group].items():
                if slots := self._slots(demand, hardware, free, partition):
                    found.append(
                        (
                            (free.is_powered_down, hardware.weight, free.cpus, place, bits & -bits),
                            group,
                            free,
                            bits,
                            slots,
                        )
                    )
        if sum(bits.bit_count() for _, _, _, bits, _ in found) < demand.min_nodes:
            return
        found.sort(key=lambda entry: entry[0])
        for node in sorted(
            (self._config.nodes[name] for name in demand.required & self._config.nodes.keys()),
            key=lambda node: node.name,
        ):
            yield from (
                _Candidate(node, free, slots)
                for _, group, free, bits, slots in found
                if group is node.group and bits >> node.number - 1 & 1
            )
        for _, group, free, bits, slots in found:
            while bits:
                node, bits = group.nodes[(bits & -bits).bit_length() - 1], bits & bits - 1
                if not (demand.required or demand.excluded) or not (
                    node.name in demand.required or node.name in demand.excluded
                ):
                    yield _Candidate(node, free, slots)

    def _choose(
        self, demand: Demand, partition: Partition, sets: dict[Group, dict[_Free, int]]
    ) -> list[_Candidate] | None:
        chosen: list[_Candidate] = []
        tasks, lacking = demand.least_tasks, {each: each.count_each for each in demand.gres if each.per == "job"}
        # Of a range of nodes, a job gets as many as are free and as it has tasks for.
        liked = max(demand.min_nodes, min(demand.max_nodes or 1, demand.tasks or demand.max_nodes or 1))
        for candidate in self._candidates(demand, partition, sets):
            chosen.append(candidate)
            tasks -= candidate.slots
            for wanted in lacking:
                lacking[wanted] -= _available(self._config.hardware[candidate.node.group], candidate.free, wanted)
            if len(chosen) == demand.max_nodes or (len(chosen) >= liked and max([tasks, *lacking.values()]) <= 0):
                break
        is_enough = len(chosen) >= demand.min_nodes and max([tasks, *lacking.values()]) <= 0
        return (
            chosen
            if is_enough and (not demand.required or demand.required <= {each.node.name for each in chosen})
            else None
        )

    def _shares(self, demand: Demand, partition: Partition, chosen: list[_Candidate]) -> dict[Node, Share]:
        shares, tasks_left = {}, max(demand.tasks or len(chosen) * (demand.tasks_per_node or 1), len(chosen))
        gres_left = {each: each.count_each for each in demand.gres}
        for later, (node, free, slots) in zip(range(len(chosen) - 1, -1, -1), chosen, strict=True):
            hardware, tasks, gres = (
                self._config.hardware[node.group],
                min(slots, tasks_left - later),
                [0] * len(free.gres),
            )
            tasks_left -= tasks
            for wanted in demand.gres:
                count = {"node": wanted.count_each, "task": wanted.count_each * tasks, "job": gres_left[wanted]}[
                    wanted.per
                ]
                for place in _matching(hardware, wanted):
                    taken = min(count, free.gres[place] - gres[place])
                    gres[place], count, gres_left[wanted] = (
                        gres[place] + taken,
                        count - taken,
                        gres_left[wanted] - taken,
                    )
            cpus = max(tasks * demand.cpus_per_task, demand.cpus_per_node)
            cpus = free.cpus if demand.is_exclusive or partition.is_exclusive else cpus
            memory = demand.memory_per_cpu * cpus if demand.memory_per_cpu else demand.memory_per_node or free.memory
            shares[node] = Share(cpus, min(memory, free.memory) if self._config.counts_memory else 0, tuple(gres))
        return shares
