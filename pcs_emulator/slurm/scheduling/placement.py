"""Chooses nodes for a job."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from pcs_emulator.kernel.values import divide_up
from pcs_emulator.pcs.store.records import Group, Node
from pcs_emulator.slurm.model.config import Config, Hardware, Partition
from pcs_emulator.slurm.model.demand import Demand, Gres
from pcs_emulator.slurm.model.job import Job
from pcs_emulator.slurm.model.shares import Share, together
from pcs_emulator.slurm.scheduling import division
from pcs_emulator.slurm.scheduling.vacancies import NodeSets, Vacancies, Vacancy, bit, vacancy


class _Alike(NamedTuple):
    """Nodes of one group that have the same free, and would do for a job."""

    rank: tuple[bool, bool, int, int, int, int]
    group: Group
    free: Vacancy
    bits: int
    slots: int  # How many of the job's tasks fit on each.


class _Candidate(NamedTuple):
    node: Node
    alike: _Alike


def _available(hardware: Hardware, free: Vacancy, wanted: Gres) -> int:
    return sum(left for device, left in zip(hardware.devices, free.devices, strict=True) if wanted.is_met_by(device))


def _lowest(bits: int) -> int:
    return bits & -bits


def _best_run(bits: int, count: int) -> int:
    """The shortest run of neighbours that has `count` nodes, as Slurm prefers. 0 if there is none."""
    best = 0
    while bits and best.bit_count() != count:
        run = bits & ~(bits + _lowest(bits))
        if run.bit_count() >= count and (not best or run.bit_count() < best.bit_count()):
            best = run
        bits ^= run
    return best


class Placement:
    def __init__(self, config: Config) -> None:
        self._shares: dict[Node, dict[Job, Share]] = {}
        self.reconfigure(config)

    def reconfigure(self, config: Config) -> None:
        self._config = config
        self.vacancies = Vacancies(config.hardware)
        self._empty: NodeSets = {}
        for group, hardware in config.hardware.items():
            self._empty[group] = {vacancy(hardware, Share(), is_off=False): (1 << len(group.nodes)) - 1}
        for node in config.nodes.values():
            self.file(node)

    def occupy(self, node: Node, job: Job, share: Share) -> None:
        self._shares.setdefault(node, {})[job] = share
        node.job_count += 1

    def vacate(self, node: Node, job: Job) -> None:
        del self._shares[node][job]
        node.job_count -= 1
        if not node.job_count:
            del self._shares[node]

    def jobs_on(self, node: Node) -> list[Job]:
        return list(self._shares.get(node, ()))

    def used(self, node: Node) -> Share:
        return together(self._shares.get(node, {}).values())

    def file(self, node: Node) -> bool:
        """Take note of what the node has free now. True if that may let a job start which could not before."""
        if self._config.nodes.get(node.name) is not node:
            return False
        old = self.vacancies.remove(node)
        is_off = not (node.instance or node.job_count)
        free = vacancy(
            self._config.hardware[node.group], self.used(node), is_off, is_off and node.reason_set_by == "slurm"
        )
        node.is_full = free.cpus <= 0
        if node.is_full or node.is_out_of_service or node.completing_count:
            return False
        self.vacancies.add(node, free)
        if not old or free.cpus > old.cpus:
            return True
        return old.is_off and not is_off and not node.group.may_launch

    def has_room_on(self, node: Node, demand: Demand) -> bool:
        free = self.vacancies.by_node.get(node)
        return bool(free and _slots(demand, self._config.hardware[node.group], free, demand.is_exclusive))

    @property
    def has_room(self) -> bool:
        by_group = self.vacancies.sets
        return any(group.may_launch or not free.is_off for group, sets in by_group.items() for free in sets)

    def could_ever_fit(self, demand: Demand, partition: Partition) -> bool:
        return self._choose(demand, partition, self._empty) is not None

    def fits(self, demand: Demand, partition: Partition) -> bool:
        return self._choose(demand, partition, self.vacancies.sets) is not None

    def nodes_among(self, demand: Demand, partition: Partition, vacancies: Vacancies) -> list[Node]:
        """Those that it would get if these were the vacancies. Empty if it would not fit."""
        return [node for node, _ in self._choose(demand, partition, vacancies.sets) or ()]

    def choose(self, demand: Demand, partition: Partition) -> dict[Node, Share] | None:
        return self._divide(demand, partition, self.vacancies.sets, self.used)

    def choose_if_empty(self, demand: Demand, partition: Partition) -> dict[Node, Share] | None:
        return self._divide(demand, partition, self._empty, lambda node: Share())

    def _divide(
        self, demand: Demand, partition: Partition, sets: NodeSets, used: Callable[[Node], Share]
    ) -> dict[Node, Share] | None:
        if (chosen := self._choose(demand, partition, sets)) is None:
            return None
        offers = [
            division.Offer(node, partition.hardware[node.group], used(node), alike.slots) for node, alike in chosen
        ]
        is_exclusive = demand.is_exclusive or partition.is_exclusive
        return division.divide(demand, offers, is_exclusive, self._config.counts_memory)

    def _choose(self, demand: Demand, partition: Partition, sets: NodeSets) -> list[_Candidate] | None:
        chosen: list[_Candidate] = []
        tasks_left = demand.least_tasks
        gres_left = {gres: gres.amount for gres in demand.gres if gres.per == "job"}
        is_met = False
        # Of a range of nodes, a job gets as many as are free and as it has tasks for.
        liked = max(demand.min_nodes, min(demand.max_nodes or 1, demand.tasks or demand.max_nodes or 1))
        for candidate in self._candidates(demand, partition, sets):
            chosen.append(candidate)
            tasks_left -= candidate.alike.slots
            for gres in gres_left:
                gres_left[gres] -= _available(partition.hardware[candidate.node.group], candidate.alike.free, gres)
            is_met = max([tasks_left, *gres_left.values()]) <= 0
            if len(chosen) == demand.max_nodes or (is_met and len(chosen) >= liked):
                break
        if not is_met or len(chosen) < demand.min_nodes:
            return None
        return chosen

    def _candidates(self, demand: Demand, partition: Partition, sets: NodeSets) -> Iterator[_Candidate]:
        """Required nodes first. Then those that are up, the fullest first, so that few have to be powered up."""
        found = sorted(self._suitable(demand, partition, sets), key=lambda alike: alike.rank)
        if sum(alike.bits.bit_count() for alike in found) < demand.min_nodes:
            return
        if sum(alike.bits.bit_count() * alike.slots for alike in found) < demand.least_tasks:
            return
        required = self._required(demand, found)
        if len(required) < len(demand.required):
            return
        yield from required
        passed_over = demand.required | demand.excluded
        for alike in found:
            for node in _nodes_of(alike, demand):
                if not passed_over or node.name not in passed_over:
                    yield _Candidate(node, alike)

    def _required(self, demand: Demand, found: list[_Alike]) -> list[_Candidate]:
        """Those that would do."""
        nodes = [self._config.nodes[name] for name in demand.required if name in self._config.nodes]
        return [
            _Candidate(node, alike)
            for node in nodes
            for alike in found
            if alike.group is node.group and alike.bits & bit(node)
        ]

    def _suitable(self, demand: Demand, partition: Partition, sets: NodeSets) -> Iterator[_Alike]:
        for place, (group, hardware) in enumerate(partition.hardware.items()):
            if demand.features and not any(choice.issubset(hardware.features) for choice in demand.features):
                continue
            for free, bits in sets[group].items():
                if free.is_off and not group.may_launch:
                    continue
                if slots := _slots(demand, hardware, free, demand.is_exclusive or partition.is_exclusive):
                    rank = (free.is_off, free.was_given_up, hardware.weight, free.cpus, place, _lowest(bits))
                    yield _Alike(rank, group, free, bits, slots)


def _nodes_of(alike: _Alike, demand: Demand) -> Iterator[Node]:
    needed = max(demand.min_nodes, divide_up(demand.least_tasks, alike.slots))
    preferred = _best_run(alike.bits, needed) if alike.free.is_off else 0
    for bits in (preferred, alike.bits ^ preferred):
        while bits:
            yield alike.group.nodes[_lowest(bits).bit_length() - 1]
            bits ^= _lowest(bits)


def _slots(demand: Demand, hardware: Hardware, free: Vacancy, is_exclusive: bool) -> int:
    if free.cpus < demand.cpus_per_node:
        return 0
    if is_exclusive and free.cpus < hardware.cpus:
        return 0
    slots = free.cpus // demand.cpus_per_task
    if demand.is_memory_per_cpu:
        slots = min(slots, free.memory // (demand.memory * demand.cpus_per_task))
    elif free.memory < (demand.memory or hardware.memory - hardware.reserved_memory):
        return 0
    for gres in demand.gres:
        available = _available(hardware, free, gres)
        if available < (1 if gres.per == "job" else gres.amount):
            return 0
        if gres.per == "task":
            slots = min(slots, available // gres.amount)
    needed = demand.tasks_per_node or divide_up(demand.least_tasks, demand.max_nodes or demand.least_tasks)
    if slots < needed:
        return 0
    return demand.tasks_per_node or slots
