"""Divides a job among the nodes that were chosen for it."""

from typing import NamedTuple

from pcs_emulator.pcs.store.records import Node
from pcs_emulator.slurm.model.config import Hardware
from pcs_emulator.slurm.model.demand import Demand, Gres
from pcs_emulator.slurm.model.shares import MOST_INDEXED_DEVICES, DeviceShare, Share


class Offer(NamedTuple):
    node: Node
    hardware: Hardware
    used: Share
    slots: int  # How many of the job's tasks fit.


def divide(demand: Demand, offers: list[Offer], is_exclusive: bool, counts_memory: bool) -> dict[Node, Share]:
    """Each node gets a task, and the first ones as many more as fit."""
    offers = sorted(offers, key=lambda offer: (offer.node.group.position, offer.node.number))
    tasks_left = max(demand.tasks or len(offers) * (demand.tasks_per_node or 1), len(offers))
    gres_left = {gres: gres.amount for gres in demand.gres if gres.per == "job"}
    shares = {}
    for place, offer in enumerate(offers, 1):
        tasks = min(offer.slots, tasks_left - (len(offers) - place))
        tasks_left -= tasks
        cpus = offer.hardware.cpus if is_exclusive else max(tasks * demand.cpus_per_task, demand.cpus_per_node)
        shares[offer.node] = Share(
            cores=_take(cpus, offer.used.cores),
            memory=_memory(demand, offer, cpus) if counts_memory else 0,
            devices=_devices(demand, offer, tasks, gres_left),
            tasks=tasks,
        )
    return shares


def _take(count: int, taken: int) -> int:
    """The lowest bits that are not taken."""
    chosen = taken
    for _ in range(count):
        chosen |= chosen + 1
    return chosen ^ taken


def _memory(demand: Demand, offer: Offer, cpus: int) -> int:
    free = offer.hardware.memory - offer.hardware.reserved_memory - offer.used.memory
    wanted = demand.memory * cpus if demand.is_memory_per_cpu else demand.memory
    return min(wanted or free, free)


def _devices(demand: Demand, offer: Offer, tasks: int, gres_left: dict[Gres, int]) -> tuple[DeviceShare, ...]:
    taken: tuple[DeviceShare, ...] = ()
    for gres in demand.gres:
        wanted = gres_left.get(gres, gres.amount * tasks if gres.per == "task" else gres.amount)
        for device in filter(gres.is_met_by, offer.hardware.devices):
            used = Share(devices=offer.used.devices + taken).of(device)
            amount = min(wanted, device.amount - used.amount)
            if amount > 0:
                indexes = _take(amount, used.indexes) if device.amount <= MOST_INDEXED_DEVICES else 0
                taken += (DeviceShare(device, amount, indexes),)
                wanted -= amount
        if gres in gres_left:
            gres_left[gres] = wanted
    return taken
