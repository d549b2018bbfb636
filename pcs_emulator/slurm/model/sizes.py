"""The counts that Slurm shows for a job. Until it has nodes, they are estimates."""

from typing import NamedTuple

from pcs_emulator.kernel.values import divide_up
from pcs_emulator.slurm.model.config import Config
from pcs_emulator.slurm.model.job import Job


class Sizes(NamedTuple):
    cpus: int
    nodes: int
    max_nodes: int  # 0 if it is not shown.
    tasks: int | None
    min_cpus_per_node: int


def of(config: Config, job: Job, is_blocked: bool) -> Sizes:
    """`is_blocked` says that the scheduler has tried it, and found too few nodes free."""
    demand = job.demand
    run = job.latest_allocation
    per_node = max(demand.cpus_per_node, demand.cpus_per_task * (demand.tasks_per_node or 1))
    if run.shares:
        return Sizes(run.cpus, len(run.shares), 0, sum(share.tasks for share in run.shares.values()), per_node)
    nodes = _estimated_nodes(config, job)
    max_nodes = demand.max_nodes or 0
    if has_implicit_max_nodes(config, job):
        max_nodes = demand.least_tasks
    elif not (job.was_sized or is_blocked or demand.tasks_per_node):
        max_nodes = max(max_nodes, nodes)
    tasks = demand.tasks if job.is_finished else demand.least_tasks
    return Sizes(demand.cpus, nodes, max_nodes, tasks, per_node)


def has_implicit_max_nodes(config: Config, job: Job) -> bool:
    demand = job.demand
    return config.release.caps_nodes_at_tasks and not demand.max_nodes and bool(demand.tasks or demand.tasks_per_node)


def _estimated_nodes(config: Config, job: Job) -> int:
    partition = config.partitions.get(job.partitions[0])
    widest = max((hardware.cpus for hardware in partition.hardware.values()), default=0) if partition else 0
    return max(job.demand.min_nodes, divide_up(job.demand.cpus, widest) if widest else 1)
