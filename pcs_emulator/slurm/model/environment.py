"""The variables that Slurm sets for a job's script, and for each task of a step."""

from collections.abc import Iterable
from itertools import groupby

from pcs_emulator.pcs.store.records import Node
from pcs_emulator.slurm.model import hostlist
from pcs_emulator.slurm.model.config import Config
from pcs_emulator.slurm.model.job import YEAR_IN_MINUTES, Job, Step
from pcs_emulator.slurm.model.shares import MOST_INDEXED_DEVICES, Share

CONFIGURATION_PATH = "/var/spool/slurmd/conf-cache/slurm.conf"
_SCRIPTS_PID = 1  # The shell's $$.

_Values = dict[str, object]  # None and empty ones are left out.


def of_job(config: Config, job: Job) -> dict[str, str]:
    node, share = next(iter(job.run.shares.items()))
    values = _of_identity(config, job) | _of_size(job) | _of_array(job) | _of_node(node, share)
    values |= {"SLURM_GTIDS": 0, "SLURM_LOCALID": 0, "SLURM_NODEID": 0, "SLURM_PROCID": 0}
    return _as_texts(values)


def of_tasks(step: Step) -> list[tuple[Node, dict[str, str]]]:
    """Each task's node, and what it has on top of the job's, in the order of their ranks."""
    tasks_per_node = _counts(share.tasks for share in step.shares.values())
    of_step: _Values = {
        "SLURM_STEP_ID": step.id,
        "SLURM_STEPID": step.id,
        "SLURM_STEP_NODELIST": hostlist.compress(step.shares),
        "SLURM_STEP_NUM_NODES": len(step.shares),
        "SLURM_STEP_NUM_TASKS": step.tasks,
        "SLURM_STEP_TASKS_PER_NODE": tasks_per_node,
        "SLURM_NNODES": len(step.shares),
        "SLURM_NPROCS": step.tasks,
        "SLURM_NTASKS": step.tasks,
        "SLURM_TASKS_PER_NODE": tasks_per_node,
    }
    tasks: list[tuple[Node, dict[str, str]]] = []
    for node_id, (node, share) in enumerate(step.shares.items()):
        ranks = range(len(tasks), len(tasks) + share.tasks)
        of_node = _of_node(node, share) | {"SLURM_NODEID": node_id, "SLURM_GTIDS": ",".join(map(str, ranks))}
        for local_id, rank in enumerate(ranks):
            tasks.append((node, _as_texts(of_step | of_node | {"SLURM_LOCALID": local_id, "SLURM_PROCID": rank})))
    return tasks


def _of_identity(config: Config, job: Job) -> _Values:
    submitter = job.spec.submitter
    started_at = int(job.run.started_at or 0)
    return {
        "ENVIRONMENT": "BATCH" if job.is_batch else None,
        "SLURM_CLUSTER_NAME": config.cluster_name,
        "SLURM_CONF": CONFIGURATION_PATH,
        "SLURM_JOBID": job.id,
        "SLURM_JOB_ACCOUNT": job.billing.account,
        "SLURM_JOB_END_TIME": started_at + 60 * (job.time_limit or YEAR_IN_MINUTES),
        "SLURM_JOB_GID": job.user.gid,
        "SLURM_JOB_ID": job.id,
        "SLURM_JOB_LICENSES": job.spec.licenses,
        "SLURM_JOB_NAME": job.name,
        "SLURM_JOB_PARTITION": job.partitions[0],
        "SLURM_JOB_QOS": job.billing.qos if config.has_accounting else None,
        "SLURM_JOB_START_TIME": started_at,
        "SLURM_JOB_UID": job.user.uid,
        "SLURM_JOB_USER": job.user.name,
        "SLURM_OOM_KILL_STEP": 0,
        "SLURM_PRIO_PROCESS": 0,
        "SLURM_RESTART_COUNT": job.run.restarts or None,
        "SLURM_SUBMIT_DIR": submitter and submitter.directory,
        "SLURM_SUBMIT_HOST": submitter and submitter.host,
    }


def _of_size(job: Job) -> _Values:
    demand = job.demand
    shares = job.run.shares.values()
    has_task_count = demand.tasks or demand.tasks_per_node
    tasks = sum(share.tasks for share in shares) if has_task_count else None
    slots = (share.tasks if has_task_count else max(1, share.cpus // demand.cpus_per_task) for share in shares)
    cpus_per_task = job.spec.cpus_per_task
    return {
        "SLURM_CPUS_PER_TASK": cpus_per_task,
        "SLURM_JOB_CPUS_PER_NODE": _counts(share.cpus for share in shares),
        "SLURM_JOB_NODELIST": job.run.node_list,
        "SLURM_JOB_NUM_NODES": len(shares),
        "SLURM_MEM_PER_CPU": demand.memory_per_cpu,
        "SLURM_MEM_PER_NODE": demand.memory_per_node or None,
        "SLURM_NNODES": len(shares),
        "SLURM_NODELIST": job.run.node_list,
        "SLURM_NPROCS": tasks,
        "SLURM_NTASKS": tasks,
        "SLURM_NTASKS_PER_NODE": demand.tasks_per_node,
        "SLURM_TASKS_PER_NODE": _counts(slots),
        "SLURM_TRES_PER_TASK": job.spec.tres_per_task,
    }


def _of_array(job: Job) -> _Values:
    if not job.array:
        return {}
    extent = job.array.extent
    return {
        "SLURM_ARRAY_JOB_ID": job.array.id,
        "SLURM_ARRAY_TASK_COUNT": extent.size,
        "SLURM_ARRAY_TASK_ID": job.index,
        "SLURM_ARRAY_TASK_MAX": extent.last,
        "SLURM_ARRAY_TASK_MIN": extent.first,
        "SLURM_ARRAY_TASK_STEP": extent.step,
    }


def _of_node(node: Node, share: Share) -> _Values:
    held = sum(device.indexes for device in share.devices if device.device.name == "gpu")
    gpus = [str(index) for index in range(MOST_INDEXED_DEVICES) if held >> index & 1] if held else []
    return {
        "CUDA_VISIBLE_DEVICES": ",".join(gpus),
        "SLURMD_NODENAME": node.name,
        "SLURM_CPUS_ON_NODE": share.cpus,
        "SLURM_GPUS_ON_NODE": len(gpus) or None,
        "SLURM_JOB_GPUS": ",".join(gpus),
        "SLURM_TASK_PID": _SCRIPTS_PID,
        "SLURM_TOPOLOGY_ADDR": node.name,
        "SLURM_TOPOLOGY_ADDR_PATTERN": "node",
    }


def _counts(numbers: Iterable[int]) -> str:
    """As in 4(x2),1."""
    repeats = [(number, len(list(same))) for number, same in groupby(numbers)]
    return ",".join(f"{number}(x{times})" if times > 1 else str(number) for number, times in repeats)


def _as_texts(values: _Values) -> dict[str, str]:
    return {name: str(value) for name, value in values.items() if value not in (None, "")}
