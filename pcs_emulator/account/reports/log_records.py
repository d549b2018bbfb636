"""The records of each type of log."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from pcs_emulator.kernel.timeline import iso8601
from pcs_emulator.pcs.store.facts import JobChanged, NodeChanged
from pcs_emulator.pcs.store.records import Cluster
from pcs_emulator.slurm.model import hostlist
from pcs_emulator.slurm.model.releases import RELEASES

_SCHEDULER_LINES = {
    "PENDING": "_slurm_rpc_submit_batch_job: JobId={id} InitPrio=1",
    "RUNNING": "sched: Allocate JobId={id} NodeList={nodes} Partition={partition}",
    "REQUEUED": "Requeuing JobId={id}",
    "TIMEOUT": "Time limit exhausted for JobId={id}",
    "CANCELLED": "_slurm_rpc_kill_job: REQUEST_KILL_JOB JobId={id}",
    "NODE_FAIL": "Killing JobId={id} on failed node {nodes}",
}
_COMPLETION_LINE = "_job_complete: JobId={id} WEXITSTATUS {code}"


class LogLine(NamedTuple):
    log_type: str
    stream: str
    fields: dict[str, Any]


def cluster_of(fact: NodeChanged | JobChanged) -> Cluster:
    return fact.cluster if isinstance(fact, JobChanged) else fact.node.group.cluster


def records(fact: NodeChanged | JobChanged) -> Iterator[LogLine]:
    cluster = cluster_of(fact)
    common = {"resource_id": cluster.id, "resource_type": "PCS_CLUSTER", "event_timestamp": int(fact.time * 1000)}
    lines = _of_job(fact) if isinstance(fact, JobChanged) else [_of_node(fact)]
    for log_type, name, fields in lines:
        yield LogLine(log_type, f"AWSLogs/PCS/{cluster.id}/{name}.log", common | fields)


def _of_node(fact: NodeChanged) -> LogLine:
    details = {"ec2_error_code": fact.error_code}
    if instance := fact.instance:
        details = {"instance_id": instance.id, "instance_type": instance.type, "subnet_id": instance.subnet_id}
    fields = {
        "compute_node_group_id": fact.node.group.id,
        "scheduler_node_id": fact.node.name,
        "status_code": fact.status,
        "reason_code": fact.reason,
        "description": f"{fact.status}: {fact.reason}".replace("_", " ").capitalize(),
        "details": details,
    }
    return LogLine("PCS_SCALING_LOGS", "node_lifecycle", fields)


def _of_job(fact: JobChanged) -> Iterator[LogLine]:
    version = fact.version
    nodes = hostlist.compress(instance.node for instance in fact.instances)
    scheduler = {"scheduler_type": "slurm", "scheduler_major_version": version}
    line = {
        **scheduler,
        "log_level": "info",
        "log_name": "slurmctld",
        "scheduler_patch_version": "0",
        "node_type": "controller_primary",
    }
    template = _SCHEDULER_LINES.get(fact.state, _COMPLETION_LINE)
    text = template.format(id=fact.job_id, nodes=nodes, partition=fact.partition, code=fact.exit_code)
    stamp = f"[{iso8601(fact.time, 3)[:-1]}]"
    yield LogLine("PCS_SCHEDULER_LOGS", f"slurmctld_{version}", line | {"message": f"{stamp} {text}"})
    if fact.state == "PENDING" and RELEASES[version].audits_requests:
        message = f"{stamp} AUDIT_RPCS: msg_type=REQUEST_SUBMIT_BATCH_JOB uid={fact.uid}"
        yield LogLine("PCS_SCHEDULER_AUDIT_LOGS", f"slurmctld_{version}_audit", line | {"message": message})
    if fact.state not in ("PENDING", "RUNNING", "REQUEUED"):
        yield LogLine("PCS_JOBCOMP_LOGS", f"jobcomp_{version}", scheduler | {"fields": _completion(fact, nodes)})


def _completion(fact: JobChanged, nodes: str) -> dict[str, Any]:
    eligible = max(fact.submitted_at, fact.begins_at)
    times = {"submit": fact.submitted_at, "eligible": eligible, "start": fact.started_at or fact.time, "end": fact.time}
    return {
        **{f"{name}_time": iso8601(time)[:-1] for name, time in times.items()},
        "job_id": fact.job_id,
        "name": fact.name,
        "user": fact.user,
        "user_id": fact.uid,
        "group": fact.user,
        "group_id": fact.gid,
        "job_state": fact.state,
        "partition": fact.partition,
        "time_limit": str(fact.time_limit or "UNLIMITED"),
        "node_list": nodes,
        "node_cnt": fact.node_count,
        "proc_cnt": fact.cpus,
        "work_dir": fact.directory,
        "tres": f"cpu={fact.cpus},node={fact.node_count},billing={fact.cpus}",
        "exit_code_status": fact.exit_code,
        "exit_code_signal": fact.signal,
        "node_details": [
            {"name": used.node.name, "instance_id": used.id, "instance_type": used.type} for used in fact.instances
        ],
    }
