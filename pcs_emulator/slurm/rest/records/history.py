"""A run of a job as the database shows it."""

from pcs_emulator.slurm.controller import Controller
from pcs_emulator.slurm.model import hostlist, streams, tres
from pcs_emulator.slurm.model.config import Config
from pcs_emulator.slurm.model.history import Record
from pcs_emulator.slurm.model.job import Job, Run, Step
from pcs_emulator.slurm.model.sluids import sluid
from pcs_emulator.slurm.rest.records.values import (
    INFINITE,
    UNSET,
    ZERO,
    all_of,
    exit_code,
    expanded_streams,
    moment,
    number,
    tres_list,
)
from pcs_emulator.slurm.rest.versions import ApiVersion, Members

_NO_USAGE = {"suspended": 0} | all_of("system total user", {"seconds": 0, "microseconds": 0})
_NO_STATISTICS = all_of("average max min total", [])
_NO_ENERGY = -2  # Slurm's mark for a figure that was not measured.
_OVERSUBSCRIBE_BY_SHARING = {"oversubscribe": "YES"}
_EXCLUSIVE_BY_SHARING = {"mcs": "MCS", "none": "NODE", "topo": "TOPO", "user": "USER"}


def history_record(controller: Controller, record: Record, version: ApiVersion) -> Members:
    config = controller.config
    job, run, steps = record
    shown = {
        **_identity(config, job, run),
        **_as_asked(config, job),
        "allocation_nodes": len(run.shares),
        "derived_exit_code": exit_code(run.derived_exit),
        "exit_code": exit_code(record.exit),
        "failed_node": run.failed_node,
        "flags": [*_start_flags(run), "START_RECEIVED"],
        "hold": bool(job.hold),
        "kill_request_user": run.killed_by.name if run.killed_by else "",
        "nodes": run.node_list or "None assigned",
        "priority": number(job.priority),
        "restart_cnt": run.restarts,
        "state": {"current": [run.state], "reason": "None"},
        "steps": [_step(controller, job, step, version) for step in steps],
        "time": _times(controller.now, record),
        "tres": {
            "allocated": tres_list(config, tres.allocated(config, run) | {"energy": _NO_ENERGY}) if run.shares else [],
            "requested": tres_list(config, tres.requested(config, job)),
        },
    }
    if not shown["stdin"]:
        shown |= all_of("stdin stdin_expanded", record.default_input)
    return version.cut("history", shown)


def _start_flags(run: Run) -> list[str]:
    if not run.shares:
        return []
    return ["STARTED_ON_BACKFILL" if run.was_backfilled else "STARTED_ON_SCHEDULE"]


def _identity(config: Config, job: Job, run: Run) -> Members:
    array = job.array
    billing = job.billing
    return {
        "account": billing.account,
        "array": {
            "job_id": array.id if array else 0,
            "limits": {"max": {"running": {"tasks": array.limit if array else 0}}},
            "task_id": number(job.index),
            "task": array.waiting_text if array and job.waiting_indexes else "",
        },
        "association": {
            "account": billing.account if billing.association_id else "",
            "cluster": config.cluster_name,
            "partition": billing.association_partition,
            "user": job.user.name if billing.association_id else "",
            "id": billing.association_id,
        },
        "cluster": config.cluster_name,
        "group": job.user.name,
        "het": {"job_id": 0, "job_offset": UNSET},
        "job_id": job.id,
        "original_sluid": sluid(job.id, 0),
        "partition": ",".join(job.partitions),
        "qos": billing.qos,
        "sluid": sluid(job.id, run.restarts),
        "user": job.user.name,
        "wckey": {"wckey": billing.wckey.removeprefix("*"), "flags": _wckey_flags(billing.wckey)},
    }


def _wckey_flags(wckey: str) -> list[str]:
    return ["ASSIGNED_DEFAULT"] if wckey.startswith("*") else []


def _as_asked(config: Config, job: Job) -> Members:
    spec = job.spec
    demand = job.demand
    patterns = streams.patterns(job)
    comment = spec.comment if "job_comment" in config.stored else None
    return {
        **all_of("block script used_gres", ""),
        **expanded_streams(job),
        "comment": {"administrator": spec.inert.get("admin_comment", ""), "job": comment or "", "system": ""},
        "constraints": spec.constraints or "",
        "container": spec.inert.get("container", ""),
        "exclusive": _EXCLUSIVE_BY_SHARING.get(spec.sharing or "", "NO"),
        "extra": spec.inert.get("extra", "") if "job_extra" in config.stored else "",
        "licenses": spec.licenses or "",
        "mcs": {"label": spec.inert.get("mcs_label", "")},
        "name": job.name,
        "oversubscribe": _OVERSUBSCRIBE_BY_SHARING.get(spec.sharing or "", "NO"),
        "qosreq": spec.qos or "",
        "required": {
            "CPUs": demand.cpus,
            "memory_per_cpu": number(demand.memory_per_cpu),
            "memory_per_node": number(demand.memory_per_node),
        },
        "reservation": {"id": 0, "name": "", "requested": ""},
        "segment_size": spec.inert.get("segment_size", 0),
        "stderr": patterns.error,
        "stdin": patterns.input,
        "stdout": patterns.output,
        "submit_line": spec.submitter.line if spec.submitter else "",
        "working_directory": spec.directory,
    }


def _elapsed(now: float, start: float | None, end: float | None) -> int:
    return int(end or now) - int(start) if start else 0


def _times(now: float, record: Record) -> Members:
    job, run, _ = record
    return _NO_USAGE | {
        "elapsed": _elapsed(now, run.started_at, run.ended_at),
        "eligible": int(run.eligible_at or 0),
        "end": int(run.ended_at or 0),
        "limit": number(job.time_limit, INFINITE if record.is_limit_known else UNSET),
        "planned": number(record.planned_seconds(now)),
        "start": int(run.started_at or 0),
        "submission": int(run.submitted_at),
    }


def _step(controller: Controller, job: Job, step: Step, version: ApiVersion) -> Members:
    allocated = tres_list(controller.config, {"mem": 0} | tres.of_shares(controller.config, step.shares))
    no_streams = all_of("stderr stderr_expanded stdin stdin_expanded stdout stdout_expanded", "")
    shown = {
        "CPU": {"requested_frequency": all_of("min max", ZERO), "governor": "0"},
        "exit_code": exit_code(step.exit),
        "kill_request_user": "",
        "nodes": {
            "count": len(step.shares),
            "range": hostlist.compress(step.shares),
            "list": [node.name for node in step.shares],
        },
        "pid": "",
        "state": [step.state],
        "statistics": {"CPU": {"actual_frequency": 0}, "energy": {"consumed": ZERO}},
        "step": {"id": f"{job.id}.{step.id}", "name": step.name} | no_streams,
        "submit_line": step.submit_line,
        "task": {"distribution": "Unknown"},
        "tasks": {"count": step.tasks},
        "time": _NO_USAGE
        | {
            "elapsed": _elapsed(controller.now, step.started_at, step.ended_at),
            "end": moment(step.ended_at),
            "limit": INFINITE,
            "start": moment(step.started_at),
        },
        "tres": all_of("requested consumed", _NO_STATISTICS) | {"allocated": allocated},
    }
    return version.cut("step", shown)
