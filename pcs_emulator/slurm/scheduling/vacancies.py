"""What nodes have free. Those with the same are one set of bits, so their number hardly counts."""

from collections.abc import Iterable
from typing import NamedTuple

from pcs_emulator.pcs.store.records import Group, Node
from pcs_emulator.slurm.model.config import Hardware
from pcs_emulator.slurm.model.shares import Share


class Vacancy(NamedTuple):
    is_off: bool
    was_given_up: bool  # Slurm would leave it DOWN. Here it returns, and is the last choice.
    cpus: int
    memory: int
    devices: tuple[int, ...]  # In the order of the hardware's.


NodeSets = dict[Group, dict[Vacancy, int]]


def vacancy(hardware: Hardware, used: Share, is_off: bool, was_given_up: bool = False) -> Vacancy:
    return Vacancy(
        is_off=is_off,
        was_given_up=was_given_up,
        cpus=hardware.cpus - used.cpus,
        memory=hardware.memory - hardware.reserved_memory - used.memory,
        devices=tuple(device.amount - used.of(device).amount for device in hardware.devices),
    )


def bit(node: Node) -> int:
    return 1 << node.number - 1


class Vacancies:
    """The nodes that can take a job."""

    def __init__(self, groups: Iterable[Group]) -> None:
        self.sets: NodeSets = {group: {} for group in groups}
        self.by_node: dict[Node, Vacancy] = {}

    def add(self, node: Node, free: Vacancy) -> None:
        sets = self.sets[node.group]
        sets[free] = sets.get(free, 0) | bit(node)
        self.by_node[node] = free

    def remove(self, node: Node) -> Vacancy | None:
        """Gives what it had free, if it was here."""
        sets = self.sets[node.group]
        if old := self.by_node.pop(node, None):
            sets[old] ^= bit(node)
            if not sets[old]:
                del sets[old]
        return old

    def copy(self) -> "Vacancies":
        copied = Vacancies(())
        copied.sets = {group: sets.copy() for group, sets in self.sets.items()}
        copied.by_node = self.by_node.copy()
        return copied
