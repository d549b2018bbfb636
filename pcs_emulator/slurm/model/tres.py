"""Trackable resources: amounts by names such as `cpu`, `mem` and `gres/gpu`."""

from collections import Counter

from pcs_emulator.pcs.store.records import Group, Node
from pcs_emulator.slurm.model.config import Config, Hardware
from pcs_emulator.slurm.model.job import Job, Run
from pcs_emulator.slurm.model.shares import Share

Tres = dict[str, int]

_UNITS = "MGTP"


def requested(config: Config, job: Job) -> Tres:
    demand = job.demand
    if demand.is_memory_per_cpu:
        memory = demand.memory * demand.cpus
    else:
        memory = (demand.memory or job.node_memory) * demand.min_nodes
    amounts = Counter(cpu=demand.cpus, mem=memory, node=demand.min_nodes, billing=demand.cpus)
    units = {"node": demand.min_nodes, "task": demand.least_tasks, "job": 1}
    for gres in demand.gres:
        amounts.update(_of_gres(gres.name, gres.type, gres.amount * units[gres.per]))
    return _tracked(config, amounts)


def of_share(config: Config, share: Share) -> Tres:
    amounts = Counter(cpu=share.cpus, mem=share.memory)
    for held in share.devices:
        amounts.update(_of_gres(held.device.name, held.device.type, held.amount))
    return _tracked(config, amounts)


def of_shares(config: Config, shares: dict[Node, Share]) -> Tres:
    amounts = Counter(node=len(shares))
    for share in shares.values():
        amounts.update(of_share(config, share))
    return _tracked(config, amounts)


def allocated(config: Config, run: Run) -> Tres:
    return _tracked(config, of_shares(config, run.shares) | {"billing": run.cpus})


def of_hardware(config: Config, hardware: Hardware) -> Tres:
    amounts = Counter(cpu=hardware.cpus, mem=hardware.memory, billing=hardware.cpus)
    for device in hardware.devices:
        amounts.update(_of_gres(device.name, device.type, device.amount))
    return _tracked(config, amounts)


def of_groups(config: Config, groups: dict[Group, Hardware]) -> Tres:
    amounts: Counter[str] = Counter()
    for group, hardware in groups.items():
        one = of_hardware(config, hardware) | {"node": 1}
        amounts.update({name: amount * len(group.nodes) for name, amount in one.items()})
    return _tracked(config, amounts)


def _of_gres(name: str, kind: str, amount: int) -> Tres:
    return {f"gres/{name}": amount, f"gres/{name}:{kind.lower()}": amount}


def _tracked(config: Config, amounts: Tres) -> Tres:
    """In the order of their ids, and without those that are 0."""
    return {name: amounts[name] for name in config.tres_ids if amounts.get(name)}


def text(amounts: Tres) -> str:
    return ",".join(f"{name}={_size(amount) if name == 'mem' else amount}" for name, amount in amounts.items())


def _size(megabytes: int) -> str:
    """In the largest unit that holds it whole."""
    unit = 0
    while megabytes and megabytes % 1024 == 0 and unit < len(_UNITS) - 1:
        megabytes //= 1024
        unit += 1
    return f"{megabytes}{_UNITS[unit]}"
