"""Which of a job's nodes and CPUs a step of srun's gets."""

from itertools import cycle

from pcs_emulator.kernel.values import divide_up
from pcs_emulator.pcs.store.records import Node
from pcs_emulator.slurm.model import hostlist
from pcs_emulator.slurm.model.errors import Code, SlurmError
from pcs_emulator.slurm.model.job import Job
from pcs_emulator.slurm.model.shares import Share
from pcs_emulator.slurm.model.spec import JobSpec


def lay_out(job: Job, wanted: JobSpec) -> dict[Node, Share]:
    """What the step does not say is as the job has it."""
    held = _usable(job, wanted)
    cpus_per_task = wanted.cpus_per_task or job.demand.cpus_per_task
    tasks_per_node = wanted.tasks_per_node or job.demand.tasks_per_node
    node_count = wanted.min_nodes or len(held)
    if node_count > len(held):
        raise SlurmError(Code.NODE_CONFIGURATION)
    tasks = wanted.tasks or _inherited_tasks(job, wanted) or node_count * (tasks_per_node or 1)
    nodes = list(held)[: min(node_count, tasks)]

    overcommits = wanted.inert.get("overcommit") or job.spec.inert.get("overcommit")
    most = divide_up(tasks, len(nodes))
    room = {node: most if overcommits else held[node].cpus // cpus_per_task for node in nodes}
    if tasks > sum(room.values()) or not all(room.values()):
        raise SlurmError(Code.TOO_MANY_CPUS)
    counts = _spread(tasks, room)
    is_exact = wanted.cpus_per_task is not None or wanted.sharing == "none"
    return {
        node: _share(held[node], count, count * cpus_per_task if is_exact else None) for node, count in counts.items()
    }


def _usable(job: Job, wanted: JobSpec) -> dict[Node, Share]:
    required = set(hostlist.expand(wanted.required_nodes or ""))
    excluded = set(hostlist.expand(wanted.excluded_nodes or ""))
    held = {node: share for node, share in job.run.shares.items() if node.name not in excluded}
    if not held or required.difference(node.name for node in held):
        raise SlurmError(Code.NODE_CONFIGURATION)
    return {node: share for node, share in held.items() if not required or node.name in required}


def _inherited_tasks(job: Job, wanted: JobSpec) -> int | None:
    return None if wanted.tasks_per_node else job.demand.tasks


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
