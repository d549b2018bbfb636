"""A job as the controller shows it."""

from pcs_emulator.slurm.controller import Controller
from pcs_emulator.slurm.model import sizes, streams, tres
from pcs_emulator.slurm.model.config import Config
from pcs_emulator.slurm.model.job import YEAR_IN_MINUTES, Job
from pcs_emulator.slurm.model.sluids import sluid
from pcs_emulator.slurm.model.states import JobState, Reason, reason_text
from pcs_emulator.slurm.rest.records.allocation import job_resources
from pcs_emulator.slurm.rest.records.values import (
    INFINITE,
    SUCCESS,
    UNSET,
    ZERO,
    all_of,
    exit_code,
    expanded_streams,
    moment,
    number,
)
from pcs_emulator.slurm.rest.versions import ApiVersion, Members

_BACKFILL_SECONDS = 30  # Between two of Slurm's backfill passes.
_ECHOED_TEXTS = """admin_comment batch_features burst_buffer container container_id container_type cpus_per_tres extra
    mail_user mcs_label memory_per_tres network prefer selinux_context tres_bind tres_freq"""
_CONSTANT: Members = {
    **all_of(_ECHOED_TEXTS, ""),
    **all_of(
        """array_task_string batch_host burst_buffer_state cluster_features cron federation_origin
        federation_siblings_active federation_siblings_viable het_job_id_set licenses_allocated nodes resv_name
        scheduled_nodes submit_line system_comment tres_alloc_str""",
        "",
    ),
    **all_of(
        """core_spec maximum_switch_wait_time memory_update_delay memory_update_margin minimum_switches
        required_switches segment_size sockets_per_board""",
        0,
    ),
    **all_of(
        """array_job_id array_max_tasks deadline delay_boot het_job_id het_job_offset max_cpus minimum_tmp_disk_per_node
        pre_sus_time preempt_time preemptable_time resize_time suspend_time tasks_per_board tasks_per_tres
        time_minimum""",
        ZERO,
    ),
    **all_of(
        """array_task_id cores_per_socket cpu_frequency_governor cpu_frequency_maximum cpu_frequency_minimum
        sockets_per_node threads_per_core""",
        UNSET,
    ),
    **all_of("tasks_per_core tasks_per_socket", INFINITE),
    **all_of("gres_detail job_size_str mail_type priority_by_partition", []),
    **all_of("contiguous reboot", False),
    "allocating_node": "localhost",
    "batch_flag": True,
    "billable_tres": UNSET | {"number": 0.0},
    "derived_exit_code": SUCCESS,
    "job_resources": None,
    "power": {"flags": []},
    "profile": ["NOT_SET"],
    "show_flags": ["ALL", "DETAIL", "LOCAL"],
    "thread_spec": 32766,
}
# By a field of the description that has no effect, the record's.
_ECHOED = {
    **{name: name for name in f"{_ECHOED_TEXTS} contiguous mail_type profile reboot".split()},
    **{name: name for name in ("required_switches", "segment_size")},
    "cluster_constraint": "cluster_features",
    "core_specification": "core_spec",
    "minimum_sockets_per_board": "sockets_per_board",
    "thread_specification": "thread_spec",
    "wait_for_switch": "maximum_switch_wait_time",
}
_ECHOED_NUMBERS = {
    **{name: name for name in ("deadline", "delay_boot", "sockets_per_node", "threads_per_core", "time_minimum")},
    **{name: name for name in ("tasks_per_board", "tasks_per_core", "tasks_per_socket")},
    "maximum_cpus": "max_cpus",
    "ntasks_per_tres": "tasks_per_tres",
    "temporary_disk_per_node": "minimum_tmp_disk_per_node",
}
_EXCLUSIVE_BY_SHARING = {"none": "true", "oversubscribe": "false"}


def job_record(controller: Controller, job: Job, version: ApiVersion) -> Members:
    config = controller.config
    blocked_seconds = controller.blocked_seconds(job)
    record = _CONSTANT.copy()
    record.update(_identity(config, job))
    record.update(_as_asked(job))
    record.update(_sizes(config, job, is_blocked=blocked_seconds is not None))
    record.update(_progress(job, controller.reason(job)))
    record.update(_allocation(config, job, version))
    record["flags"] = _flags(config, job, blocked_seconds)
    return version.cut("job", record)


def _identity(config: Config, job: Job) -> Members:
    user = job.user
    step = {"sluid": sluid(job.id, job.run.restarts), "job_id": number(job.id), "step_het_component": UNSET}
    members = {
        "account": job.billing.account,
        "association_id": job.billing.association_id,
        "cluster": config.cluster_name,
        "group_id": user.gid,
        "group_name": user.name,
        "job_id": job.id,
        "mail_user": user.name,
        "partition": ",".join(job.partitions),
        "qos": job.billing.qos,
        "step_id": step | {"step_id": "entire"},
        "user_id": user.uid,
        "user_name": user.name,
        "wckey": job.billing.wckey,
    }
    if array := job.array:
        members["array_job_id"] = number(array.id)
        members["array_max_tasks"] = number(array.limit)
        members["array_task_id"] = number(job.index)
        members["array_task_string"] = array.waiting_text if job.waiting_indexes else ""
    return members


def _as_asked(job: Job) -> Members:
    spec = job.spec
    patterns = streams.patterns(job)
    members: Members = {
        "command": spec.command[0] if spec.command else "",
        "comment": spec.comment or "",
        "current_working_directory": spec.directory,
        "excluded_nodes": spec.excluded_nodes or "",
        "exclusive": [_EXCLUSIVE_BY_SHARING.get(spec.sharing, spec.sharing)] if spec.sharing else [],
        "features": spec.constraints or "",
        "licenses": spec.licenses or "",
        "name": job.name,
        "nice": spec.nice or 0,
        "oversubscribe": spec.sharing != "none",
        "requeue": job.may_be_requeued,
        "required_nodes": spec.required_nodes or "",
        "shared": [spec.sharing] if spec.sharing else [],
        "standard_error": patterns.error,
        "standard_input": patterns.input,
        "standard_output": patterns.output,
        "time_limit": number(job.time_limit, INFINITE),
        "tres_per_job": spec.tres_per_job or "",
        "tres_per_node": spec.tres_per_node or "",
        "tres_per_socket": spec.tres_per_socket or "",
        "tres_per_task": spec.tres_per_task or "",
        **expanded_streams(job),
    }
    if submitter := spec.submitter:
        members |= {"allocating_node": submitter.host, "batch_flag": submitter.is_batch, "submit_line": submitter.line}
        if submitter.is_batch and not patterns.input:
            members |= all_of("standard_input stdin_expanded", "/dev/null")
    for name, value in spec.inert.items():
        if name in _ECHOED:
            members[_ECHOED[name]] = value
        elif name in _ECHOED_NUMBERS:
            members[_ECHOED_NUMBERS[name]] = number(value)
    return members


def _sizes(config: Config, job: Job, is_blocked: bool) -> Members:
    demand = job.demand
    shown = sizes.of(config, job, is_blocked)
    return {
        "cpus": number(shown.cpus),
        "cpus_per_task": number(demand.cpus_per_task),
        "max_nodes": number(shown.max_nodes),
        "memory_per_cpu": number(demand.memory_per_cpu),
        "memory_per_node": number(demand.memory_per_node),
        "minimum_cpus_per_node": number(shown.min_cpus_per_node),
        "node_count": number(shown.nodes),
        "tasks": number(shown.tasks),
        "tasks_per_node": number(demand.tasks_per_node or 0),
        "tres_req_str": tres.text(tres.requested(config, job)),
    }


def _progress(job: Job, reason: Reason) -> Members:
    run = job.run
    start = run.started_at or run.ended_at or (job.begins_at if job.begins_at > run.submitted_at else None)
    expected_end = start and start + (job.time_limit or YEAR_IN_MINUTES) * 60
    return {
        "accrue_time": moment(run.eligible_at),
        "dependency": str(job.dependency or ""),
        "eligible_time": moment(run.eligible_at),
        "end_time": moment(run.ended_at or expected_end),
        "exit_code": exit_code(run.exit),
        "failed_node": job.latest_allocation.failed_node,
        "hold": bool(job.hold),
        "job_state": job.states,
        "last_sched_evaluation": moment(run.started_at or run.submitted_at),
        "priority": number(job.priority),
        "restart_cnt": run.restarts,
        "start_time": moment(start),
        "state_description": _description(job, reason),
        "state_reason": reason,
        "submit_time": moment(run.submitted_at),
    }


def _description(job: Job, reason: Reason) -> str:
    text = reason_text(reason, job.run.exit.signal)
    return "" if text == reason else text


def _allocation(config: Config, job: Job, version: ApiVersion) -> Members:
    run = job.latest_allocation
    if not run.shares:
        return _left_of_earlier_run(config, job)
    is_host_named = run.forecast or config.release.names_booting_batch_host
    return {
        "batch_host": next(iter(run.shares)).name if is_host_named else "",
        "billable_tres": number(float(run.cpus)),
        "gres_detail": [",".join(map(str, share.devices)) for share in run.shares.values() if share.devices],
        "job_resources": job_resources(config, job, run, version),
        "nodes": run.node_list,
        "tres_alloc_str": tres.text(tres.allocated(config, run)),
    }


def _left_of_earlier_run(config: Config, job: Job) -> Members:
    """Slurm clears these only in part when it requeues a job."""
    if not job.earlier_runs:
        return {}
    run = job.earlier_runs[-1]
    allocated = "" if run.was_cleared_away else tres.text(tres.allocated(config, run))
    return {"billable_tres": number(float(run.cpus)), "tres_alloc_str": allocated}


def _flags(config: Config, job: Job, blocked_seconds: float | None) -> list[str]:
    """In Slurm's order."""
    spec = job.spec
    has_left_its_nodes = any(run.forecast and run.ended_at and run is not job.completing for run in job.runs)
    is_set = {
        "KILL_INVALID_DEPENDENCY": spec.kills_when_invalid is True,
        "NO_KILL_INVALID_DEPENDENCY": spec.kills_when_invalid is False,
        "SKIP_TRES_STRING_ACCOUNTING": has_left_its_nodes and not config.has_accounting,
        "EXACT_TASK_COUNT_REQUESTED": spec.tasks,
        "JOB_WAS_RUNNING": job.state is JobState.RUNNING,
        "EXACT_MEMORY_REQUESTED": spec.memory_per_node is not None or spec.memory_per_cpu,
        "USING_DEFAULT_ACCOUNT": not spec.account,
        "USING_DEFAULT_PARTITION": not spec.partition,
        "USING_DEFAULT_QOS": not spec.qos,
        "USING_DEFAULT_WCKEY": not spec.wckey,
        "DEPENDENT": job.is_dependent,
        "PARTITION_ASSIGNED": not spec.partition,
        "BACKFILL_ATTEMPTED": job.run.was_backfilled or (blocked_seconds or 0) >= _BACKFILL_SECONDS,
        "SCHEDULING_ATTEMPTED": blocked_seconds is not None,
        "JOB_IMPLICIT_MAX_NODES": sizes.has_implicit_max_nodes(config, job),
    }
    own = [flag for flag, value in is_set.items() if value]
    return [*own, *(flag for flag in spec.inert.get("flags", ()) if flag not in own)]
