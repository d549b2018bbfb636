"""What squeue can show of a job."""

import math
from collections.abc import Callable
from posixpath import join

from pcs_emulator.slurm.cli import words
from pcs_emulator.slurm.cli.formats import FieldTable, OutputField, name_order
from pcs_emulator.slurm.cli.squeue.rows import QueueRow
from pcs_emulator.slurm.model import hostlist, streams, tres
from pcs_emulator.slurm.model.job import YEAR_IN_MINUTES
from pcs_emulator.slurm.model.states import JobState, abbreviation, reason_text

_Field = OutputField[QueueRow]
_HIGHEST_PRIORITY = 0xFFFFFFFF
_EXPLAINED_STATES = (JobState.PENDING, JobState.FAILED, JobState.TIMEOUT, JobState.OUT_OF_MEMORY, JobState.DEADLINE)
_SHARING = {"none": "NO", "oversubscribe": "YES", "user": "USER", "mcs": "MCS", "topo": "TOPO"}
_LAYOUT = ("sockets_per_node", "cores_per_socket", "threads_per_core")
_LACKING = """AllocSID BoardsPerNode BurstBufferState CronJob HetJobID HetJobIDSet HetJobOffset LicensesAlloc Origin
    OriginRaw Profile SegmentSize SiblingsActive SiblingsActiveRaw SiblingsViable SiblingsViableRaw Sluid SPerBoard"""


def _number(names: str, letter: str, header: str, value: Callable[[QueueRow], int]) -> _Field:
    return _Field(names, letter, header, value, order=value)


def _time(names: str, letter: str, header: str, value: Callable[[QueueRow], float | None]) -> _Field:
    return _Field(names, letter, header, lambda row: _moment(row, value(row)), lambda row: int(value(row) or 0))


def _duration(names: str, letter: str, header: str, seconds: Callable[[QueueRow], float]) -> _Field:
    return _Field(names, letter, header, lambda row: _duration_text(seconds(row)), seconds, overflows=True)


def _inert(names: str, letter: str, header: str, member: str, unset: object = None) -> _Field:
    """It shows what was asked for, which has no effect."""
    return _Field(names, letter, header, lambda row: row.job.spec.inert.get(member) or unset)


def _moment(row: QueueRow, time: float | None) -> str:
    return words.moment(row.view.invocation, time, unset="N/A")


def _duration_text(seconds: float) -> str:
    if seconds == math.inf:
        return "UNLIMITED"
    return words.short_duration(seconds) if 0 <= seconds <= YEAR_IN_MINUTES * 60 else "INVALID"


def _limit_seconds(row: QueueRow) -> float:
    return math.inf if row.job.time_limit is None else row.job.time_limit * 60


def _start_order(row: QueueRow) -> tuple[bool, int]:
    """Jobs without a start come after the others, by their ids."""
    start = row.start
    return not start, int(start or row.job.id)


def _end(row: QueueRow) -> str:
    is_endless = row.job.time_limit is None and row.start and not row.job.is_finished
    return "NONE" if is_endless else _moment(row, row.end)


def _pending_seconds(row: QueueRow) -> int:
    run = row.job.run
    return int(run.started_at or run.ended_at or row.view.controller.now) - int(run.submitted_at)


def _priority(row: QueueRow) -> int:
    return row.job.priority


def _qos(row: QueueRow) -> str | None:
    """Without accounting there is none, whatever was asked for."""
    return row.job.billing.qos if row.view.controller.config.has_accounting else None


def _nodes(row: QueueRow) -> str:
    return row.job.latest_allocation.node_list


def _reason(row: QueueRow) -> str:
    return reason_text(row.reason, row.job.run.exit.signal)


def _nodes_or_reason(row: QueueRow) -> str:
    return f"({_reason(row)})" if row.state in _EXPLAINED_STATES else _nodes(row)


def _scheduled_nodes(row: QueueRow) -> str | None:
    expected = row.expected_start
    return hostlist.compress(expected.nodes) if expected and expected.nodes else None


def _batch_host(row: QueueRow) -> str:
    run = row.job.latest_allocation
    if not run.shares or not (run.forecast or row.view.controller.config.release.names_booting_batch_host):
        return "n/a"
    submitter = row.job.spec.submitter
    return submitter.host if submitter and not submitter.is_batch else next(iter(run.shares)).name


def _submit_host(row: QueueRow) -> str:
    submitter = row.job.spec.submitter
    return submitter.host if submitter else "localhost"


def _command(row: QueueRow) -> str | None:
    command = row.job.spec.command
    return command[0] if command and command[0] else None


def _memory(row: QueueRow, megabytes: int) -> str:
    return words.memory(megabytes) if row.view.converts_units else words.amount(megabytes, "M")


def _temporary_disk(row: QueueRow) -> int:
    return int(row.job.spec.inert.get("temporary_disk_per_node") or 0)


def _allocated(row: QueueRow) -> str:
    """What it asks for, until it has any."""
    config = row.view.controller.config
    run = row.job.latest_allocation
    return tres.text(tres.allocated(config, run) if run.shares else tres.requested(config, row.job))


def _sharing(row: QueueRow) -> str:
    partition = row.view.controller.config.partitions.get(row.job.partitions[0])
    return "NO" if partition and partition.is_exclusive else _SHARING.get(row.job.spec.sharing or "", "OK")


def _layout(row: QueueRow) -> str:
    return ":".join(str(row.job.spec.inert.get(member) or "*") for member in _LAYOUT)


def _files(row: QueueRow) -> streams.StandardFiles:
    if row.view.expands_patterns:
        return streams.paths(row.job)
    directory = row.job.spec.directory or ""
    return streams.StandardFiles(*(pattern and join(directory, pattern) for pattern in streams.patterns(row.job)))


_IDENTITY = [
    _Field("JobArrayID", "i", "JOBID", lambda row: row.id, lambda row: row.id_order),
    _number("JobID", "A", "JOBID", lambda row: row.job.id),
    _number("ArrayJobID", "F", "ARRAY_JOB_ID", lambda row: row.job.submission_id),
    _Field("ArrayTaskID", "K", "ARRAY_TASK_ID", lambda row: row.tasks, lambda row: row.id_order[1]),
    _Field("Name", "j", "NAME", lambda row: row.job.name or None),
    _Field("Comment", "k", "COMMENT", lambda row: row.job.spec.comment or None),
    _Field("Cluster", "", "CLUSTER", lambda row: row.view.controller.config.cluster_name),
    _Field("Partition", "P", "PARTITION", lambda row: row.partition),
    _Field("UserName", "u", "USER", lambda row: row.job.user.name),
    _number("UserID", "U", "UID", lambda row: row.job.user.uid),
    _Field("GroupName", "g", "GROUP", lambda row: row.job.user.name),
    _number("GroupID", "G", "GROUP", lambda row: row.job.user.gid),
    _Field("Account", "a", "ACCOUNT", lambda row: row.job.billing.account or None),
    _number("AssocID", "", "ASSOC_ID", lambda row: row.job.billing.association_id),
    _Field("QOS", "q", "QOS", _qos),
    _Field("WCKey", "w", "WCKEY", lambda row: row.job.billing.wckey or None),
    _Field("AllocNodes", "", "ALLOC_NODES", _submit_host),
    _number("BatchFlag", "", "BATCH_FLAG", lambda row: int(row.job.is_batch)),
    _Field("Command", "o", "COMMAND", _command),
    _Field("WorkDir", "Z", "WORK_DIR", lambda row: row.job.spec.directory),
    _Field("StdIn", "", "STDIN", lambda row: _files(row).input or "/dev/null"),
    _Field("StdOut", "", "STDOUT", lambda row: _files(row).output),
    _Field("StdErr", "", "STDERR", lambda row: _files(row).error),
]
_PROGRESS = [
    _Field("State", "T", "STATE", lambda row: row.state),
    _Field("StateCompact", "t", "ST", lambda row: abbreviation(row.state)),
    _Field("Reason", "r", "REASON", _reason),
    _Field("ReasonList", "R", "NODELIST(REASON)", _nodes_or_reason),
    _Field("Dependency", "E", "DEPENDENCY", lambda row: str(row.job.dependency or "") or None),
    _Field("Priority", "p", "PRIORITY", lambda row: f"{_priority(row) / _HIGHEST_PRIORITY:.14f}", _priority),
    _number("PriorityLong", "Q", "PRIORITY", _priority),
    _number("Nice", "y", "NICE", lambda row: row.job.spec.nice or 0),
    _number("Requeue", "", "REQUEUE", lambda row: int(row.job.may_be_requeued)),
    _number("RestartCnt", "", "RESTART_COUNT", lambda row: row.job.run.restarts),
    _Field("exit_code", "", "EXIT_CODE", lambda row: row.job.run.exit.text),
    _Field("DerivedEC", "", "DERIVED_EC", lambda row: row.job.run.derived_exit.text),
]
_TIMES = [
    _time("SubmitTime", "V", "SUBMIT_TIME", lambda row: row.job.run.submitted_at),
    _time("EligibleTime", "", "ELIGIBLE_TIME", lambda row: row.job.run.eligible_at),
    _time("AccrueTime", "", "ACCRUE_TIME", lambda row: row.job.run.eligible_at),
    _time("LastSchedEval", "", "LAST_SCHED_EVAL", lambda row: row.job.run.started_at or row.job.run.submitted_at),
    _time("Deadline", "", "DEADLINE", lambda row: row.job.spec.inert.get("deadline")),
    _time("PreemptTime", "", "PREEMPT_TIME", lambda row: None),
    _time("ResizeTime", "", "RESIZE_TIME", lambda row: None),
    _Field("StartTime", "S", "START_TIME", lambda row: _moment(row, row.start), _start_order),
    _Field("EndTime", "e", "END_TIME", _end, lambda row: int(row.end or 0)),
    _number("PendingTime", "", "PENDING_TIME", _pending_seconds),
    _duration("TimeLimit", "l", "TIME_LIMIT", _limit_seconds),
    _duration("TimeLeft", "L", "TIME_LEFT", lambda row: _limit_seconds(row) - row.seconds_used),
    _duration("TimeUsed", "M", "TIME", lambda row: row.seconds_used),
    _duration("MinTime", "", "TIME_MIN", lambda row: (row.job.spec.inert.get("time_minimum") or 0) * 60),
    _duration("DelayBoot", "", "DELAY_BOOT", lambda row: row.job.spec.inert.get("delay_boot") or 0),
    _duration("Wait4Switch", "", "WAIT4SWITCH", lambda row: row.job.spec.inert.get("wait_for_switch") or 0),
]
_RESOURCES = [
    _Field("NodeList", "N", "NODELIST", _nodes, lambda row: name_order(_nodes(row)), overflows=True),
    _Field("BatchHost", "B", "EXEC_HOST", _batch_host),
    _Field("SchedNodes", "Y", "SCHEDNODES", _scheduled_nodes),
    _Field("ReqNodes", "n", "REQ_NODES", lambda row: row.job.spec.required_nodes or ""),
    _Field("ExcNodes", "x", "EXC_NODES", lambda row: row.job.spec.excluded_nodes or ""),
    _Field("Feature", "f", "FEATURES", lambda row: row.job.spec.constraints or None),
    _Field("Licenses", "W", "LICENSES", lambda row: row.job.spec.licenses or None),
    _Field("Reservation", "v", "RESERVATION", lambda row: None),
    _Field("OverSubscribe", "h", "OVER_SUBSCRIBE", _sharing),
    _number("NumNodes", "D", "NODES", lambda row: row.sizes.nodes),
    _number("MaxNodes", "", "MAX_NODES", lambda row: row.sizes.max_nodes or row.sizes.nodes),
    _number("NumCPUs", "C", "CPUS", lambda row: row.sizes.cpus),
    _number("MaxCPUs", "", "MAX_CPUS", lambda row: row.job.spec.inert.get("maximum_cpus") or row.sizes.cpus),
    _number("MinCpus", "c", "MIN_CPUS", lambda row: row.sizes.min_cpus_per_node),
    _number("NumTasks", "", "TASKS", lambda row: row.sizes.tasks or row.job.demand.least_tasks),
    _number("cpus-per-task", "", "CPUS_PER_TASK", lambda row: row.job.demand.cpus_per_task),
    _number("NTPerNode", "", "NTASKS_PER_NODE", lambda row: row.job.demand.tasks_per_node or 0),
    _Field(
        "MinMemory",
        "m",
        "MIN_MEMORY",
        lambda row: _memory(row, row.job.demand.memory),
        lambda row: row.job.demand.memory,
    ),
    _Field("MinTmpDisk", "d", "MIN_TMP_DISK", lambda row: _memory(row, _temporary_disk(row)), _temporary_disk),
    _Field("tres-alloc tres", "", "TRES_ALLOC", _allocated),
    _Field("tres-per-job", "", "TRES_PER_JOB", lambda row: row.job.spec.tres_per_job or "N/A"),
    _Field("tres-per-node gres", "b", "TRES_PER_NODE", lambda row: row.job.spec.tres_per_node or "N/A"),
    _Field("tres-per-socket", "", "TRES_PER_SOCKET", lambda row: row.job.spec.tres_per_socket or "N/A"),
    _Field("tres-per-task", "", "TRES_PER_TASK", lambda row: row.job.spec.tres_per_task or "N/A"),
]
_WITHOUT_EFFECT = [
    _inert("admin_comment", "", "ADMIN_COMMENT", "admin_comment"),
    _inert("BurstBuffer", "", "BURST_BUFFER", "burst_buffer"),
    _inert("ClusterFeature", "", "CLUSTER_FEATURES", "cluster_constraint"),
    _inert("Container", "", "CONTAINER", "container"),
    _inert("ContainerID", "", "CONTAINERID", "container_id"),
    _inert("Cores", "I", "CORES_PER_SOCKET", "cores_per_socket", "*"),
    _inert("CoreSpec", "X", "CORE_SPEC", "core_specification", "N/A"),
    _inert("cpus-per-tres", "", "CPUS_PER_TRES", "cpus_per_tres", "N/A"),
    _inert("MCSLabel", "", "MCSLABEL", "mcs_label"),
    _inert("mem-per-tres", "", "MEM_PER_TRES", "memory_per_tres", "N/A"),
    _inert("Network", "", "NETWORK", "network"),
    _inert("NTPerBoard", "", "NTASKS_PER_BOARD", "tasks_per_board", 0),
    _inert("NTPerCore", "", "NTASKS_PER_CORE", "tasks_per_core", "N/A"),
    _inert("NTPerSocket", "", "NTASKS_PER_SOCKET", "tasks_per_socket", "N/A"),
    _inert("Prefer", "", "PREFER", "prefer"),
    _inert("ReqSwitch", "", "REQ_SWITCH", "required_switches", 0),
    _inert("Sockets", "H", "SOCKETS_PER_NODE", "sockets_per_node", "*"),
    _inert("system_comment", "", "SYSTEM_COMMENT", "system_comment"),
    _inert("Threads", "J", "THREADS_PER_CORE", "threads_per_core", "*"),
    _inert("tres-bind", "", "TRES_BIND", "tres_bind", "N/A"),
    _inert("tres-freq", "", "TRES_FREQ", "tres_freq", "N/A"),
    _number("Contiguous", "O", "CONTIGUOUS", lambda row: int(bool(row.job.spec.inert.get("contiguous")))),
    _number("Reboot", "", "REBOOT", lambda row: int(bool(row.job.spec.inert.get("reboot")))),
    _Field("SCT", "z", "S:C:T", _layout),
]
JOB_FIELDS = FieldTable("job", [*_IDENTITY, *_PROGRESS, *_TIMES, *_RESOURCES, *_WITHOUT_EFFECT], _LACKING)
