"""The records of each type of log."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from pcs_emulator.account.reports.log_places import AUDIT, COMPLETION, SCALING, SCHEDULER, Log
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
_WHAT_HAPPENED = {
    "ACTIVE": "The node can take jobs",
    "LAUNCHED": "An instance was launched",
    "LAUNCH_FAILED": "No instance could be launched",
    "PENDING_REPLACEMENT": "The instance is to be replaced",
    "REGISTERED": "The instance has registered",
    "TERMINATED": "The instance was terminated",
}
_WHY = {
    "BOOTSTRAP_FAILED": "since it did not join the cluster",
    "BOOTSTRAP_SUCCESS": "now that it has booted",
    "EC2_HEALTH_CHECK_FAILED": "since it failed a health check",
    "EC2_SCHEDULED_EVENT": "since EC2 has scheduled an event for it",
    "EXTERNALLY_TERMINATED": "from outside PCS",
    "INSUFFICIENT_CAPACITY": "for lack of capacity",
    "LAUNCH_ERROR": "because of an error",
    "LIMIT_EXCEEDED": "within the account's limits",
    "MAINTAIN_MIN_CAPACITY": "to keep the group at its minimum",
    "NODE_GROUP_DELETION": "since its group is being deleted",
    "NODE_GROUP_UPDATE": "since its group was updated",
    "REGISTER_SUCCESS": "with the cluster",
    "REPLACEMENT_REQUESTED": "to make way for another",
    "SCHEDULER_REQUESTED": "at the scheduler's request",
    "UNHEALTHY_NODE": "since its node was unhealthy",
}

_OF_ALL = ("resource_id", "resource_type", "event_timestamp")
_OF_SLURM = (*_OF_ALL, "scheduler_type", "scheduler_major_version")
_OF_DAEMONS = (*_OF_SLURM, "log_level", "log_name", "scheduler_patch_version", "node_type", "message")
_OF_NODES = ("compute_node_group_id", "scheduler_node_id", "status_code", "reason_code", "description", "details")
FIELDS = {
    AUDIT: _OF_DAEMONS,
    COMPLETION: (*_OF_SLURM, "fields"),
    SCALING: (*_OF_ALL, *_OF_NODES),
    SCHEDULER: _OF_DAEMONS,
}


class LogLine(NamedTuple):
    log: Log
    fields: dict[str, Any]


def cluster_of(fact: NodeChanged | JobChanged) -> Cluster:
    return fact.cluster if isinstance(fact, JobChanged) else fact.node.group.cluster


def records(fact: NodeChanged | JobChanged) -> Iterator[LogLine]:
    cluster = cluster_of(fact)
    common = {"resource_id": cluster.id, "resource_type": "PCS_CLUSTER", "event_timestamp": int(fact.time * 1000)}
    lines = _of_job(fact) if isinstance(fact, JobChanged) else [_of_node(fact)]
    for log, fields in lines:
        yield LogLine(log, common | fields)


def _of_node(fact: NodeChanged) -> LogLine:
    details = {"ec2_error_code": fact.error_code}
    if instance := fact.instance:
        details = {"instance_id": instance.id, "instance_type": instance.type, "subnet_id": instance.subnet_id}
    fields = {
        "compute_node_group_id": fact.node.group.id,
        "scheduler_node_id": fact.node.name,
        "status_code": fact.status,
        "reason_code": fact.reason,
        "description": f"{_WHAT_HAPPENED[fact.status]} {_WHY[fact.reason]}.",
        "details": details,
    }
    return LogLine(Log(SCALING), fields)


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
    stamp = f"[{iso8601(fact.time, 3)[:-1]}+00:00]"
    if fact.state == "PENDING":
        kind = AUDIT if RELEASES[version].has_audit_log else SCHEDULER
        message = f"{stamp} AUDIT_RPCS: msg_type=REQUEST_SUBMIT_BATCH_JOB uid={fact.uid}\n"
        yield LogLine(Log(kind, version), line | {"message": message})
    yield LogLine(Log(SCHEDULER, version), line | {"message": f"{stamp} {text}\n"})
    if fact.state not in ("PENDING", "RUNNING", "REQUEUED"):
        yield LogLine(Log(COMPLETION, version), scheduler | {"fields": _completion(fact, nodes)})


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
