"""Which of a job's nodes and CPUs a step of srun's gets."""

from collections.abc import Iterable
from itertools import cycle

from pcs_emulator.kernel.values import divide_up
from pcs_emulator.pcs.store.records import Node
from pcs_emulator.slurm.model import hostlist
from pcs_emulator.slurm.model.errors import Code, SlurmError
from pcs_emulator.slurm.model.job import Job, Step
from pcs_emulator.slurm.model.shares import Share
from pcs_emulator.slurm.model.spec import JobSpec

_Shares = dict[Node, Share]


def lay_out(job: Job, wanted: JobSpec, others: Iterable[Step]) -> _Shares | None:
    """None if it must wait for the other steps. It is refused if it would not fit even without them."""
    held = _usable(job, wanted)
    if not _fit(job, wanted, held):
        raise SlurmError(Code.TOO_MANY_CPUS)
    free = dict(held)
    for step in others:
        for node in step.shares.keys() & free.keys():
            free[node] = free[node]._replace(cores=free[node].cores & ~step.shares[node].cores)
    return _fit(job, wanted, free)


def _usable(job: Job, wanted: JobSpec) -> _Shares:
    """Those that it names come first. Unless it asks for more nodes than that, it gets no others."""
    required = set(hostlist.expand(wanted.required_nodes or ""))
    excluded = set(hostlist.expand(wanted.excluded_nodes or ""))
    nodes = sorted(
        (node for node in job.run.shares if node.name not in excluded), key=lambda node: node.name not in required
    )
    if required.difference(node.name for node in nodes) or len(nodes) < (wanted.min_nodes or 1):
        raise SlurmError(Code.NODE_CONFIGURATION)
    if required:
        nodes = nodes[: max(len(required), wanted.min_nodes or 0)]
    return {node: job.run.shares[node] for node in nodes}


def _fit(job: Job, wanted: JobSpec, free: _Shares) -> _Shares | None:
    """What the step does not say is as the job has it."""
    cpus_per_task = wanted.cpus_per_task or job.demand.cpus_per_task
    node_count = wanted.min_nodes or len(free)
    tasks = wanted.tasks or node_count * (wanted.tasks_per_node or job.demand.tasks_per_node or 1)
    node_count = min(node_count, tasks)
    most = divide_up(tasks, node_count)
    overcommits = wanted.inert.get("overcommit") or job.spec.inert.get("overcommit")
    room = {node: most if overcommits else share.cpus // cpus_per_task for node, share in free.items()}
    # The first nodes that could take an even part, and then the others.
    chosen = set(sorted(free, key=lambda node: max(0, most - room[node]))[:node_count])
    room = {node: room[node] for node in job.run.shares if node in chosen}
    if tasks > sum(room.values()) or not all(room.values()):
        return None
    is_exact = wanted.cpus_per_task or job.spec.cpus_per_task or wanted.sharing == "none"
    return {
        node: _share(free[node], count, count * cpus_per_task if is_exact else None)
        for node, count in _spread(tasks, room).items()
    }


def _spread(tasks: int, room: dict[Node, int]) -> dict[Node, int]:
    """A task for each node in turn, for as long as it has room."""
    counts = dict.fromkeys(room, 0)
    for node in cycle(room):
        if not tasks:
            break
        if counts[node] < room[node]:
            counts[node] += 1
            tasks -= 1
    return counts


def _share(held: Share, tasks: int, cpus: int | None) -> Share:
    """Without a count of CPUs, it has all that the job holds on the node."""
    cores = held.cores
    while cpus is not None and cores.bit_count() > cpus:
        cores ^= 1 << (cores.bit_length() - 1)
    return held._replace(cores=cores, tasks=tasks)
