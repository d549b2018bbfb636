"""A job in full. What squeue shows too is taken from its row."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from pcs_emulator.slurm.cli import words
from pcs_emulator.slurm.cli.options import CommandLine
from pcs_emulator.slurm.cli.scontrol.request import NULL, ControlRequest, ShownRecord
from pcs_emulator.slurm.cli.squeue.fields import JOB_FIELDS
from pcs_emulator.slurm.cli.squeue.rows import QueueRow, QueueView
from pcs_emulator.slurm.model import hostlist, licenses, streams, tres
from pcs_emulator.slurm.model.job import Job, Run
from pcs_emulator.slurm.model.shares import Share
from pcs_emulator.slurm.model.sluids import sluid
from pcs_emulator.slurm.model.states import Reason

# By the REST API's names, in scontrol's order.
_MAIL_TYPES = {
    "INVALID_DEPENDENCY": "INVALID_DEPEND",
    **{name: name for name in ("BEGIN", "END", "FAIL", "REQUEUE", "STAGE_OUT")},
    "TIME=100%": "TIME_LIMIT",
    **{f"TIME={percent}%": f"TIME_LIMIT_{percent}" for percent in (90, 80, 50)},
    "ARRAY_TASKS": "ARRAY_TASKS",
}
_KILLS_WHEN_INVALID = {None: None, True: "Yes", False: "No"}


def job_records(request: ControlRequest, jobs: list[Job], index: int | None = None) -> Iterator[ShownRecord]:
    """With `index`, the record of an array's waiting tasks reads as that one's."""
    view = QueueView(request.invocation, CommandLine([], []))
    is_detailed = request.line.has("details")
    for job in jobs:
        if index is None:
            row = QueueRow(view, job, ",".join(job.partitions), job.index, tuple(job.waiting_indexes or ()))
        else:
            row = QueueRow(view, job, ",".join(job.partitions), index)
        yield [
            *_identity(row, is_detailed),
            *_progress(row, is_detailed),
            *_times(row),
            *_places(row),
            *_sizes(row),
            *(_shares(job.latest_allocation) if is_detailed else []),
            *_needs(row),
            *_script(row),
            *_extras(job),
        ]


def _as_squeue(row: QueueRow, name: str) -> str:
    return JOB_FIELDS.named(name).text(row)


def _identity(row: QueueRow, is_detailed: bool) -> ShownRecord:
    job = row.job
    array = job.array
    user = job.user
    return [
        {
            "JobId": job.id,
            "ArrayJobId": array.id if array else None,
            "ArrayTaskId": row.tasks if array else None,
            "ArrayTaskThrottle": array.limit if array and array.limit else None,
            "JobName": job.name or NULL,
        },
        {"SLUID": sluid(job.id, job.run.restarts) if is_detailed else None},
        {
            "UserId": f"{user.name}({user.uid})",
            "GroupId": f"{user.name}({user.gid})",
            "MCS_label": job.spec.inert.get("mcs_label") or "N/A",
        },
        {
            "Priority": _as_squeue(row, "PriorityLong"),
            "Nice": job.spec.nice or 0,
            "Account": job.billing.account or NULL,
            "QOS": job.billing.qos or NULL,
            "WCKey": (job.billing.wckey or NULL) if row.view.controller.config.tracks_wckeys else None,
        },
    ]


def _progress(row: QueueRow, is_detailed: bool) -> ShownRecord:
    job = row.job
    return [
        {
            "JobState": row.state,
            "Reason": _as_squeue(row, "Reason").replace(" ", "_"),
            "FailedNode": job.latest_allocation.failed_node or None,
            "Dependency": _as_squeue(row, "Dependency"),
        },
        {
            "Requeue": int(job.may_be_requeued),
            "Restarts": job.run.restarts,
            "BatchFlag": int(job.is_batch),
            "Reboot": _as_squeue(row, "Reboot"),
            "ExitCode": _as_squeue(row, "exit_code"),
        },
        {"DerivedExitCode": _as_squeue(row, "DerivedEC") if is_detailed else None},
    ]


def _times(row: QueueRow) -> ShownRecord:
    job = row.job
    run = job.run
    invocation = row.view.invocation
    is_endless = job.time_limit is None and not job.is_finished
    is_throttled = row.reason is Reason.ARRAY_LIMIT
    return [
        {
            "RunTime": words.clock_duration(row.seconds_used),
            "TimeLimit": _minutes(job.time_limit, unset="UNLIMITED"),
            "TimeMin": _minutes(job.spec.inert.get("time_minimum"), unset="N/A"),
        },
        {
            "SubmitTime": words.moment(invocation, run.submitted_at),
            "EligibleTime": words.moment(invocation, None if is_throttled else run.eligible_at),
        },
        {"AccrueTime": words.moment(invocation, run.eligible_at)},
        {
            "StartTime": words.moment(invocation, row.start),
            "EndTime": words.moment(invocation, None if is_endless else row.end),
            "Deadline": _as_squeue(row, "Deadline"),
        },
        {
            "SuspendTime": "None",
            "SecsPreSuspend": 0,
            "LastSchedEval": _as_squeue(row, "LastSchedEval"),
            "Scheduler": "Backfill" if run.was_backfilled else "Main",
        },
    ]


def _minutes(minutes: int | None, unset: str) -> str:
    return words.clock_duration(minutes * 60) if minutes and minutes > 0 else unset


def _places(row: QueueRow) -> ShownRecord:
    spec = row.job.spec
    expected = row.expected_start
    batch_host = _as_squeue(row, "BatchHost")
    return [
        # There are no processes, and so no sessions.
        {"Partition": row.partition, "AllocNode:Sid": f"{_as_squeue(row, 'AllocNodes')}:0"},
        {"ReqNodeList": spec.required_nodes or NULL, "ExcNodeList": spec.excluded_nodes or NULL},
        {
            "NodeList": row.job.latest_allocation.node_list,
            "SchedNodeList": hostlist.compress(expected.nodes) if expected and expected.nodes else None,
        },
        {"BatchHost": None if batch_host == "n/a" else batch_host},
    ]


def _sizes(row: QueueRow) -> ShownRecord:
    job = row.job
    inert = job.spec.inert
    config = row.view.controller.config
    sizes = row.sizes
    run = job.latest_allocation
    tasks_per_unit = (
        job.demand.tasks_per_node or 0,
        inert.get("tasks_per_board", 0),
        inert.get("tasks_per_socket", "*"),
        inert.get("tasks_per_core", "*"),
    )
    return [
        {
            "NumNodes": f"{sizes.nodes}-{sizes.max_nodes}" if job.is_pending and sizes.max_nodes else sizes.nodes,
            "NumCPUs": sizes.cpus,
            "NumTasks": sizes.tasks or "N/A",
            "CPUs/Task": job.demand.cpus_per_task,
            "ReqB:S:C:T": f"0:0:{_as_squeue(row, 'Cores')}:{_as_squeue(row, 'Threads')}",
        },
        {"ReqTRES": tres.text(tres.requested(config, job))},
        {"AllocTRES": tres.text(tres.allocated(config, run)) or NULL},
        {
            "Socks/Node": _as_squeue(row, "Sockets"),
            "NtasksPerN:B:S:C": ":".join(map(str, tasks_per_unit)),
            "CoreSpec": inert.get("core_specification", "*"),
        },
    ]


def _shares(run: Run) -> ShownRecord:
    """Neighbours of which it has the same are on one line."""
    if not run.shares:
        return []
    devices: Counter[str] = Counter()
    for share in run.shares.values():
        devices.update({held.device.label: held.amount for held in share.devices})
    lines: ShownRecord = [{"JOB_GRES": ",".join(f"{label}:{amount}" for label, amount in devices.items()) or NULL}]
    for fields, nodes in groupby(run.shares, lambda node: _share_fields(run.shares[node])):
        lines.append({"  Nodes": hostlist.compress(nodes), **fields})
    return lines


def _share_fields(share: Share) -> dict[str, object]:
    cores = (core for core in range(share.cores.bit_length()) if share.cores >> core & 1)
    return {"CPU_IDs": hostlist.ranges(cores), "Mem": share.memory, "GRES": ",".join(map(str, share.devices))}


def _needs(row: QueueRow) -> ShownRecord:
    job = row.job
    spec = job.spec
    held_licenses = ",".join(f"{name}:{count}" for name, count in licenses.held_by(job).items())
    return [
        {
            "MinCPUsNode": row.sizes.min_cpus_per_node,
            "MinMemoryCPU" if job.demand.is_memory_per_cpu else "MinMemoryNode": words.memory(job.demand.memory),
            "MinTmpDiskNode": _as_squeue(row, "MinTmpDisk"),
        },
        {
            "Features": spec.constraints or NULL,
            "Prefer": spec.inert.get("prefer") or None,
            "DelayBoot": words.clock_duration(spec.inert.get("delay_boot", 0)),
        },
        {
            "OverSubscribe": _as_squeue(row, "OverSubscribe"),
            "Contiguous": _as_squeue(row, "Contiguous"),
            "Licenses": spec.licenses or NULL,
            "LicensesAlloc": held_licenses or NULL,
            "Network": _as_squeue(row, "Network"),
        },
    ]


def _script(row: QueueRow) -> ShownRecord:
    job = row.job
    spec = job.spec
    lines: ShownRecord = [
        {"Command": _as_squeue(row, "Command")},
        {"SubmitLine": spec.submitter.line if spec.submitter else NULL},
        {"WorkDir": spec.directory},
        {"AdminComment": spec.inert.get("admin_comment") or None},
        {"Comment": spec.comment or None},
        {"Extra": spec.inert.get("extra") or None},
    ]
    if not job.is_batch:
        return lines
    files = streams.paths(job if row.index == job.index else replace(job, index=row.index))
    return [*lines, {"StdErr": files.error}, {"StdIn": files.input or "/dev/null"}, {"StdOut": files.output}]


def _extras(job: Job) -> ShownRecord:
    """Each of these is left out unless it was asked for."""
    spec = job.spec
    mail_types = ",".join(shown for name, shown in _MAIL_TYPES.items() if name in spec.inert.get("mail_type", ()))
    return [
        {"KillOInInvalidDependent": _KILLS_WHEN_INVALID[spec.kills_when_invalid]},  # Slurm's spelling.
        {"CpusPerTres": spec.inert.get("cpus_per_tres")},
        {"MemPerTres": spec.inert.get("memory_per_tres")},
        {"TresBind": spec.inert.get("tres_bind")},
        {"TresFreq": spec.inert.get("tres_freq")},
        {"TresPerJob": spec.tres_per_job or None},
        {"TresPerNode": spec.tres_per_node or None},
        {"TresPerSocket": spec.tres_per_socket or None},
        {"TresPerTask": spec.tres_per_task or None},
        {"MailUser": spec.inert.get("mail_user") or job.user.name, "MailType": mail_types} if mail_types else {},
    ]
