"""sacct's output fields."""

from collections.abc import Callable
from typing import NamedTuple

from pcs_emulator.slurm.cli import columns, words
from pcs_emulator.slurm.cli.columns import Column, DateText, Uncut
from pcs_emulator.slurm.cli.invocation import Invocation
from pcs_emulator.slurm.cli.options import CommandLine
from pcs_emulator.slurm.cli.sacct.rows import SacctRow
from pcs_emulator.slurm.cli.table_limits import check_field_count
from pcs_emulator.slurm.model import hostlist, tres
from pcs_emulator.slurm.model.sluids import sluid
from pcs_emulator.slurm.model.states import JobState

_Value = Callable[[SacctRow], object]

_DEFAULT = "JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode"
_PRESETS = {
    "brief": "JobID,State,ExitCode",
    "long": """JobID,JobIDRaw,JobName,Partition,MaxVMSize,MaxVMSizeNode,MaxVMSizeTask,AveVMSize,MaxRSS,MaxRSSNode,
        MaxRSSTask,AveRSS,MaxPages,MaxPagesNode,MaxPagesTask,AvePages,MinCPU,MinCPUNode,MinCPUTask,AveCPU,NTasks,
        AllocCPUS,Elapsed,State,ExitCode,AveCPUFreq,ReqCPUFreqMin,ReqCPUFreqMax,ReqCPUFreqGov,ReqMem,ConsumedEnergy,
        MaxDiskRead,MaxDiskReadNode,MaxDiskReadTask,AveDiskRead,MaxDiskWrite,MaxDiskWriteNode,MaxDiskWriteTask,
        AveDiskWrite,ReqTRES,AllocTRES,TRESUsageInAve,TRESUsageInMax,TRESUsageInMaxNode,TRESUsageInMaxTask,
        TRESUsageInMin,TRESUsageInMinNode,TRESUsageInMinTask,TRESUsageInTot,TRESUsageOutMax,TRESUsageOutMaxNode,
        TRESUsageOutMaxTask,TRESUsageOutAve,TRESUsageOutTot""",
}
_NAMES_PER_LINE = 4


class SacctField(NamedTuple):
    name: str
    width: int = 0
    value: _Value | None = None  # None if only Slurm has it.
    is_usage: bool = False


def _of_job(name: str, width: int, value: _Value) -> SacctField:
    """It is blank for a step."""
    return SacctField(name, width, lambda row: None if row.step else value(row))


def _usage(layout: str, shown: str = "") -> list[SacctField]:
    """Of `MaxRSS:10 AveRSS:10`."""
    entries = (entry.split(":") for entry in layout.split())
    return [SacctField(name, int(width), lambda _: shown, is_usage=True) for name, width in entries]


def _inert(row: SacctRow, member: str) -> object:
    return row.job.spec.inert.get(member)


def _if_stored(row: SacctRow, store_flag: str, value: object) -> object:
    return value if store_flag in row.view.config.stored else None


def _with_step(row: SacctRow, label: object) -> str:
    return f"{label}.{row.step.id}" if row.step else str(label)


def _date(row: SacctRow, time: float | None, unset: str = "Unknown") -> str:
    text = words.moment(row.view.invocation, time, unset)
    return DateText(text) if time else text


def _duration(seconds: int) -> str:
    return Uncut(words.clock_duration(seconds))


def _state(row: SacctRow) -> str:
    state = row.stretch.state
    if state is JobState.CANCELLED and row.run.killed_by and not row.step:
        return f"{state} by {row.run.killed_by.uid}"
    return state


def _limit(row: SacctRow, written: Callable[[int], str]) -> str:
    if row.job.time_limit is not None:
        return written(row.job.time_limit)
    return "UNLIMITED" if row.record.is_limit_known else "Partition_Limit"


def _allocated(row: SacctRow) -> str:
    config = row.view.config
    if row.step:
        return row.view.tres({"mem": 0} | tres.of_shares(config, row.step.shares))
    return row.view.tres(tres.allocated(config, row.run))


def _requested(row: SacctRow) -> tres.Tres:
    return tres.requested(row.view.config, row.job)


def _flags(row: SacctRow) -> str:
    scheduler = "SchedBackfill" if row.run.was_backfilled else "SchedMain"
    return f"{scheduler},StartReceived" if row.run.shares else "StartReceived"


def _submit_line(row: SacctRow) -> str | None:
    if row.step:
        return row.step.submit_line
    return row.job.spec.submitter.line if row.job.spec.submitter else None


def _wckey_id(row: SacctRow) -> int:
    return row.view.wckey_ids.get((row.job.billing.wckey.removeprefix("*"), row.job.user.name), 0)


_UNORDERED = [
    SacctField("Account", 10, lambda row: row.job.billing.account),
    _of_job("AdminComment", 15, lambda row: _inert(row, "admin_comment")),
    SacctField("AllocCPUS", 10, lambda row: row.cpus),
    SacctField("AllocNodes", 10, lambda row: len(row.part.shares)),
    SacctField("AllocTRES", 10, _allocated),
    SacctField("AssocID", 7, lambda row: row.job.billing.association_id),
    SacctField("BlockID", 16, lambda _: None),
    SacctField("Cluster", 10, lambda row: row.view.config.cluster_name),
    _of_job("Comment", 14, lambda row: _if_stored(row, "job_comment", row.job.spec.comment)),
    _of_job("Constraints", 19, lambda row: row.job.spec.constraints),
    _of_job("Container", 19, lambda row: _inert(row, "container")),
    SacctField("CPUTime", 10, lambda row: _duration(row.elapsed * row.cpus)),
    SacctField("CPUTimeRAW", 10, lambda row: row.elapsed * row.cpus),
    SacctField("DBIndex"),
    _of_job("DerivedExitCode", 15, lambda row: row.run.derived_exit.text),
    SacctField("Elapsed", 10, lambda row: _duration(row.elapsed)),
    SacctField("ElapsedRaw", 10, lambda row: row.elapsed),
    SacctField("Eligible", 19, lambda row: _date(row, row.step.started_at if row.step else row.run.eligible_at)),
    SacctField("End", 19, lambda row: _date(row, row.stretch.end)),
    SacctField("ExitCode", 8, lambda row: (row.step or row.record).exit.text),
    _of_job("Extra", 14, lambda row: _if_stored(row, "job_extra", _inert(row, "extra"))),
    _of_job("FailedNode", 10, lambda row: row.run.failed_node),
    _of_job("Flags", 19, _flags),
    _of_job("GID", 6, lambda row: row.job.user.gid),
    _of_job("Group", 9, lambda row: row.job.user.name),
    SacctField("JobID", -12, lambda row: _with_step(row, row.label)),
    SacctField("JobIDRaw", -12, lambda row: _with_step(row, row.job.id)),
    SacctField("JobName", 10, lambda row: (row.step or row.job).name),
    SacctField("Layout"),
    _of_job("Licenses", 10, lambda row: row.job.spec.licenses),
    _of_job("McsLabel", 12, lambda row: _inert(row, "mcs_label")),
    SacctField("NCPUS", 10, lambda row: row.cpus),
    SacctField("NNodes", 8, lambda row: len(row.part.shares) or row.job.demand.min_nodes),
    SacctField("NodeList", 15, lambda row: hostlist.compress(row.part.shares) or "None assigned"),
    SacctField("NTasks", 8, lambda row: row.step.tasks if row.step else None),
    _of_job("Partition", 10, lambda row: ",".join(row.job.partitions)),
    _of_job("Planned", 10, lambda row: _duration(row.planned)),
    _of_job("PlannedCPU", 10, lambda row: _duration(row.planned * row.job.demand.cpus)),
    _of_job("PlannedCPURAW", 13, lambda row: row.planned * row.job.demand.cpus),
    _of_job("Priority", 10, lambda row: row.job.priority),
    _of_job("QOS", 10, lambda row: row.job.billing.qos),
    _of_job("QOSRAW", 6, lambda row: row.view.qos_ids.get(row.job.billing.qos, 0)),
    _of_job("QOSREQ", 10, lambda row: row.job.spec.qos),
    _of_job("Reason", 22, lambda _: "None"),
    SacctField("ReqCPUFreq", 10, lambda _: "Unknown"),
    SacctField("ReqCPUFreqGov", 13, lambda _: "Unknown"),
    SacctField("ReqCPUFreqMax", 13, lambda _: "Unknown"),
    SacctField("ReqCPUFreqMin", 13, lambda _: "Unknown"),
    SacctField("ReqCPUS", 8, lambda row: row.cpus if row.step else row.job.demand.cpus),
    _of_job("ReqMem", 10, lambda row: row.view.memory(_requested(row).get("mem", 0))),
    SacctField("ReqNodes", 8, lambda row: len(row.step.shares) if row.step else row.job.demand.min_nodes),
    SacctField("ReqReservation", 20, lambda _: None),
    _of_job("ReqTRES", 10, lambda row: row.view.tres(_requested(row))),
    SacctField("Reservation", 20, lambda _: None),
    SacctField("ReservationId", 8, lambda _: None),
    _of_job("Restarts", 8, lambda row: row.run.restarts),
    SacctField("SegmentSize"),
    SacctField("SLUID", -20, lambda row: _with_step(row, sluid(row.job.id, row.run.restarts))),
    SacctField("Start", 19, lambda row: _date(row, row.stretch.start, "None" if row.stretch.end else "Unknown")),
    SacctField("State", 10, _state),
    _of_job("StdErr", 20, lambda row: row.view.files(row.job).error),
    _of_job("StdIn", 20, lambda row: row.view.files(row.job).input or row.record.default_input),
    _of_job("StdOut", 20, lambda row: row.view.files(row.job).output),
    SacctField("Submit", 19, lambda row: _date(row, row.step.started_at if row.step else row.run.submitted_at)),
    SacctField("SubmitLine", 20, _submit_line),
    SacctField("Suspended", 10, lambda _: _duration(0)),
    SacctField("SystemComment", 15, lambda _: None),
    _of_job("Timelimit", 10, lambda row: _limit(row, lambda minutes: words.clock_duration(minutes * 60))),
    _of_job("TimelimitRaw", 10, lambda row: _limit(row, str)),
    _of_job("UID", 6, lambda row: row.job.user.uid),
    _of_job("User", 9, lambda row: row.job.user.name),
    _of_job("WCKey", 10, lambda row: row.job.billing.wckey),
    _of_job("WCKeyID", 10, _wckey_id),
    _of_job("WorkDir", 20, lambda row: row.job.spec.directory),
    *_usage("SystemCPU:10 TotalCPU:10 UserCPU:10", shown="00:00:00"),
    *_usage("AveCPU:10 AveCPUFreq:10 AveDiskRead:14 AveDiskWrite:14 AvePages:10 AveRSS:10 AveVMSize:10"),
    *_usage("ConsumedEnergy:14 ConsumedEnergyRaw:17 MinCPU:10 MinCPUNode:10 MinCPUTask:10"),
    *_usage("MaxDiskRead:12 MaxDiskReadNode:15 MaxDiskReadTask:15 MaxPages:8 MaxPagesNode:12 MaxPagesTask:14"),
    *_usage("MaxDiskWrite:12 MaxDiskWriteNode:16 MaxDiskWriteTask:16 MaxRSS:10 MaxRSSNode:10 MaxRSSTask:10"),
    *_usage("MaxVMSize:10 MaxVMSizeNode:14 MaxVMSizeTask:14"),
    *_usage("TRESUsageInAve:14 TRESUsageInMax:14 TRESUsageInMaxNode:18 TRESUsageInMaxTask:18"),
    *_usage("TRESUsageInMin:14 TRESUsageInMinNode:18 TRESUsageInMinTask:18 TRESUsageInTot:14"),
    *_usage("TRESUsageOutAve:15 TRESUsageOutMax:15 TRESUsageOutMaxNode:19 TRESUsageOutMaxTask:19"),
    *_usage("TRESUsageOutMin:15 TRESUsageOutMinNode:19 TRESUsageOutMinTask:19 TRESUsageOutTot:15"),
]
# An abbreviation stands for the first that it fits.
_FIELDS = sorted(_UNORDERED, key=lambda field: field.name.lower())


def chosen(invocation: Invocation, line: CommandLine) -> list[Column]:
    layouts = [*line.values("format"), *(layout for option, layout in _PRESETS.items() if line.has(option))]
    layout = ",".join(layouts) or invocation.environment.get("SACCT_FORMAT") or _DEFAULT
    fields = []
    widths: dict[str, int] = {}  # A field that is repeated has one width, the last that is given.
    for name, width in columns.read_format(invocation, layout):
        named = [field for field in _FIELDS if field.value] if name.lower() == "all" else [_named(invocation, name)]
        fields += named
        if width is not None:
            widths |= {field.name: width for field in named}
    check_field_count(invocation, len(fields))
    for field in fields:
        if field.is_usage:
            invocation.note_unchecked(field.name, "No usage is measured, so it is zero or empty.")
    return [Column(field.name, widths.get(field.name, field.width), field.value) for field in fields if field.value]


def _named(invocation: Invocation, start: str) -> SacctField:
    field = next((field for field in _FIELDS if field.name.lower().startswith(start.lower())), None)
    if not field or not start:
        invocation.fail(f'Invalid field requested: "{start}"')
    if not field.value:
        invocation.refuse_lacking(f"the field {field.name}")
    return field


def print_names(invocation: Invocation) -> None:
    names = [field.name.ljust(19) for field in _FIELDS if field.value]
    for first in range(0, len(names), _NAMES_PER_LINE):
        invocation.print(" ".join(names[first : first + _NAMES_PER_LINE]))
