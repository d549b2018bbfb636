"""A job as the controller shows it."""

from pcs_emulator.pcs.store.records import Node
from pcs_emulator.slurm import hostlist
from pcs_emulator.slurm.description import Members
from pcs_emulator.slurm.jobs import Job
from pcs_emulator.slurm.placement import Share
from pcs_emulator.slurm.scheduler import Scheduler
from pcs_emulator.web.slurm.values import INFINITE, UNSET, ZERO, each, exit_code, moment, number, sluid, streams

_YEAR = 365 * 86_400
_SAME_NAME = """admin_comment batch_features burst_buffer comment container container_id cpus_per_tres
    excluded_nodes extra licenses mail_user mcs_label memory_per_tres name network prefer required_nodes selinux_context
    tres_bind tres_freq tres_per_job tres_per_node tres_per_socket tres_per_task wckey current_working_directory"""
_CONSTANT: Members = {
    **each(_SAME_NAME, ""),
    **each(
        """array_task_string burst_buffer_state cluster_features cron failed_node features federation_origin
        federation_siblings_active federation_siblings_viable het_job_id_set licenses_allocated resv_name
        scheduled_nodes system_comment""",
        "",
    ),
    **each(
        "association_id core_spec maximum_switch_wait_time nice required_switches segment_size sockets_per_board", 0
    ),
    **each(
        """array_job_id array_max_tasks deadline delay_boot het_job_id het_job_offset max_cpus minimum_tmp_disk_per_node
        pre_sus_time preempt_time preemptable_time resize_time suspend_time tasks_per_board tasks_per_tres
        time_minimum""",
        ZERO,
    ),
    **each(
        """array_task_id cores_per_socket cpu_frequency_governor cpu_frequency_maximum cpu_frequency_minimum
        sockets_per_node threads_per_core""",
        UNSET,
    ),
    **each("tasks_per_core tasks_per_socket", INFINITE),
    **each("gres_detail job_size_str mail_type priority_by_partition shared", []),
    **each("contiguous reboot", False),
    "allocating_node": "localhost",
    "batch_flag": True,
    "derived_exit_code": exit_code(),
    "profile": ["NOT_SET"],
    "thread_spec": 32766,
}
_BY_VERSION: dict[int, Members] = {
    43: _CONSTANT | {"power": {"flags": []}},
    44: _CONSTANT | {"power": {"flags": []}, "submit_line": ""},
    45: _CONSTANT | {"container_type": "", "submit_line": "", "memory_update_delay": 0, "memory_update_margin": 0},
}
# By a field of the description, the record's.
_ECHOED = {
    **{
        name: name
        for name in (
            f"{_SAME_NAME} contiguous mail_type nice profile reboot required_switches segment_size shared"
        ).split()
    },
    "cluster_constraint": "cluster_features",
    "constraints": "features",
    "core_specification": "core_spec",
    "minimum_sockets_per_board": "sockets_per_board",
    "thread_specification": "thread_spec",
    "wait_for_switch": "maximum_switch_wait_time",
}
_ECHOED_NUMBERS = {
    **{
        name: name
        for name in [
            "deadline",
            "delay_boot",
            "sockets_per_node",
            "tasks_per_board",
            "tasks_per_core",
            "tasks_per_socket",
        ]
    },
    **{name: name for name in ("threads_per_core", "time_minimum")},
    "maximum_cpus": "max_cpus",
    "ntasks_per_tres": "tasks_per_tres",
    "temporary_disk_per_node": "minimum_tmp_disk_per_node",
}
_DEFAULT_FLAGS = {
    "account": "USING_DEFAULT_ACCOUNT",
    "partition": "USING_DEFAULT_PARTITION",
    "qos": "USING_DEFAULT_QOS",
    "wckey": "USING_DEFAULT_WCKEY",
}
_SIGNAL_WORDS = {
    1: "Hangup",
    2: "Interrupt",
    9: "Killed",
    10: "User defined signal 1",
    12: "User defined signal 2",
    15: "Terminated",
}


def cpus(job: Job) -> int:
    return sum(share.cpus for share in job.shares.values()) or job.demand.cpus


def requested_memory(scheduler: Scheduler, job: Job) -> int:
    demand, partition = job.demand, scheduler.config.partitions.get(job.partitions[0])
    whole = scheduler.config.hardware[partition.groups[0]].memory if partition and partition.groups else 0
    return (demand.memory_per_cpu or 0) * demand.cpus or (demand.memory_per_node or whole) * demand.min_nodes


def record(scheduler: Scheduler, job: Job, version: int) -> Members:
    given, demand, user, shown = job.given, job.demand, job.user, _BY_VERSION[version].copy()
    reason, nodes, cpu_count, (patterns, paths) = (
        scheduler.reason(job),
        hostlist.compress(job.shares),
        cpus(job),
        streams(job),
    )
    expected_end = job.started_at and job.started_at + (_YEAR if job.time_limit is None else job.time_limit * 60)
    eligible = 0 if job.hold or job.conditions else max(job.submitted_at, job.begins_at)
    units = {"node": demand.min_nodes, "task": demand.least_tasks, "job": 1}
    gpus = "".join(f",gres/{each.name}={each.count_each * units[each.per]}" for each in demand.gres)
    memory = requested_memory(scheduler, job)
    shown["mail_user"] = user.name
    for name, value in given.items():
        if name in _ECHOED:
            shown[_ECHOED[name]] = value
        elif name in _ECHOED_NUMBERS:
            shown[_ECHOED_NUMBERS[name]] = number(value)
    shown.update(
        account=job.account,
        accrue_time=moment(eligible),
        batch_host=next(iter(job.shares)).name if job.shares else "",
        billable_tres=number(float(cpu_count)) if job.shares else UNSET | {"number": 0.0},
        cluster=scheduler.cluster.name,
        command=(given.get("argv") or [""])[0],
        cpus=number(cpu_count),
        cpus_per_task=number(demand.cpus_per_task),
        dependency=job.dependency,
        eligible_time=moment(eligible),
        end_time=moment(job.ended_at or expected_end),
        exit_code=exit_code(job.exit_code, job.signal),
        flags=[*given.get("flags", ()), *(flag for name, flag in _DEFAULT_FLAGS.items() if name not in given)],
        group_id=user.gid,
        group_name=user.name,
        hold=bool(job.hold),
        job_id=job.id,
        job_resources=_resources(scheduler, job, nodes) if job.shares else None,
        job_state=job.states,
        last_sched_evaluation=moment(job.started_at or job.submitted_at),
        max_nodes=number(demand.max_nodes or 0),
        memory_per_cpu=number(demand.memory_per_cpu),
        memory_per_node=number(demand.memory_per_node),
        minimum_cpus_per_node=number(max(demand.cpus_per_node, demand.cpus_per_task * (demand.tasks_per_node or 1))),
        node_count=number(len(job.shares) or demand.min_nodes),
        nodes=nodes,
        partition=",".join(job.partitions),
        priority=number(0 if job.hold else 1),
        qos=job.qos,
        requeue=given.get("requeue", scheduler.config.requeues),
        restart_cnt=job.restarts,
        standard_input=patterns[0],
        standard_output=patterns[1],
        standard_error=patterns[2],
        start_time=moment(job.started_at or job.ended_at),
        state_description=f"{reason}:{job.signal}({_SIGNAL_WORDS.get(job.signal or 0, 'Unknown signal')})"
        if reason == "RaisedSignal"
        else "",
        state_reason=reason,
        stdin_expanded=paths[0],
        stdout_expanded=paths[1],
        stderr_expanded=paths[2],
        submit_time=moment(job.submitted_at),
        tasks=number(demand.least_tasks),
        tasks_per_node=number(demand.tasks_per_node or 0),
        time_limit=number(job.time_limit, INFINITE),
        tres_alloc_str=f"cpu={cpu_count},node={len(job.shares)},billing={cpu_count}{gpus}" if job.shares else "",
        tres_req_str=f"cpu={demand.cpus},mem={memory}M,node={demand.min_nodes},billing={demand.cpus}{gpus}",
        user_id=user.uid,
        user_name=user.name,
    )
    if array := job.array:
        shown.update(
            array_job_id=number(array.id), array_task_id=number(job.index), array_max_tasks=number(array.limit)
        )
        shown["array_task_string"] = array.text if job.is_waiting_array else ""
    if version >= 44:
        shown["step_id"] = {
            "sluid": sluid(job),
            "job_id": number(job.id),
            "step_het_component": UNSET,
            "step_id": "entire",
        }
    return shown


def _resources(scheduler: Scheduler, job: Job, nodes: str) -> Members:
    allocation = [_allocation(scheduler, index, node, share) for index, (node, share) in enumerate(job.shares.items())]
    return {
        "select_type": ["CPU", "MEMORY"] if scheduler.config.counts_memory else ["CPU"],
        "nodes": {
            "count": len(allocation),
            "select_type": ["ONE_ROW"],
            "list": nodes,
            "whole": job.demand.is_exclusive,
            "allocation": allocation,
        },
        "cpus": cpus(job),
        "threads_per_core": UNSET,
    }


_CORES = {is_used: [{"index": 0, "status": ["ALLOCATED" if is_used else "UNALLOCATED"]}] for is_used in (False, True)}


def _allocation(scheduler: Scheduler, index: int, node: Node, share: Share) -> Members:
    """Which cores a job has is not kept, so they are always the first."""
    hardware = scheduler.config.hardware.get(node.group)
    return {
        "index": index,
        "name": node.name,
        "cpus": {"count": share.cpus, "used": 0},
        "memory": {"used": 0, "allocated": share.memory},
        "sockets": [
            {"index": core, "cores": _CORES[core < share.cpus]}
            for core in range(hardware.cpus if hardware else share.cpus)
        ],
    }
