"""The paths for jobs under /slurmdb."""

import datetime
import re
from collections.abc import Callable

from pcs_emulator.slurm import hostlist
from pcs_emulator.slurm.description import Members
from pcs_emulator.slurm.errors import Code
from pcs_emulator.slurm.jobs import Job
from pcs_emulator.web.slurm import job_records
from pcs_emulator.web.slurm.call import RestRequest, rejected, route
from pcs_emulator.web.slurm.jobs import read_id
from pcs_emulator.web.slurm.values import INFINITE, UNSET, ZERO, each, exit_code, moment, number, sluid, streams

TRES_IDS = {"cpu": 1, "mem": 2, "energy": 3, "node": 4, "billing": 5, "fs": 6, "vmem": 7, "pages": 8}
_DAY = 86_400
_USAGE = {"suspended": 0} | each("system total user", {"seconds": 0, "microseconds": 0})
_STATISTICS = each("average max min total", [])
_FILTERS: dict[str, Callable[[Job], list[str]]] = {
    "account": lambda job: [job.account],
    "exit_code": lambda job: [str(job.exit_code)],
    "job_name": lambda job: [job.name],
    "node": lambda job: [node.name for node in job.shares],
    "partition": lambda job: list(job.partitions),
    "qos": lambda job: [job.qos],
    "state": lambda job: [job.state, job.state.lower()],
    "step": lambda job: [str(job.id), *([str(job.array.id), f"{job.array.id}_{job.index}"] if job.array else [])],
    "users": lambda job: [job.user.name, str(job.user.uid)],
}


def tres(**counts: int) -> list[Members]:
    return [
        {"type": kind, "name": "disk" if kind == "fs" else "", "id": TRES_IDS[kind], "count": count}
        for kind, count in counts.items()
    ]


def _kept(call: RestRequest) -> list[Job]:
    config, now = call.scheduler.config, call.scheduler.now
    oldest = now - config.purge_days * _DAY if config.purge_days > 0 else 0
    return (
        []
        if "nojobs" in config.enforced
        else [job for job in call.scheduler.history.values() if (job.ended_at or now) >= oldest]
    )


def _time(call: RestRequest, name: str, default: float) -> float:
    if not (text := call.parameter(name)):
        return default
    try:
        if re.fullmatch("[0-9]{1,11}", text):
            return int(text)
        return datetime.datetime.fromisoformat(text).replace(tzinfo=datetime.UTC).timestamp()
    except ValueError:
        call.report(Code.CONVERSION, f"Parsing of {text:.100} for timestamp failed", f"#/{name}/")
        raise rejected("query parameters", "op_handler_jobs") from None


@route("GET /slurmdb/jobs", empty={"jobs": []})
def list_jobs(call: RestRequest) -> Members:
    call.take_only(f"{' '.join(_FILTERS)} cluster end_time skip_steps start_time", "JOB_CONDITION")
    now, filters = call.scheduler.now, {name: call.listed(name) for name in _FILTERS if call.listed(name)}
    # As in sacct: since midnight, but a state means now and an id means ever.
    start, end = (
        _time(call, "start_time", 0 if "step" in filters else now if "state" in filters else now // _DAY * _DAY),
        _time(call, "end_time", now),
    )
    in_time = (
        job for job in _kept(call) if int(job.submitted_at) <= end and (job.ended_at is None or job.ended_at > start)
    )
    eligible = (job for job in in_time if "step" in filters or not (job.unfinished and (job.hold or job.conditions)))
    return _shown(
        call,
        [job for job in eligible if all(wanted.intersection(_FILTERS[name](job)) for name, wanted in filters.items())],
    )


@route("GET /slurmdb/job/*", empty={"jobs": []})
def get_job(call: RestRequest) -> Members:
    job_id, index = read_id(call.name, "query parameters")
    found = (job for job in _kept(call) if job_id in (job.id, job.array and job.array.id))
    return _shown(call, [job for job in found if index in (None, job.index)])


def _shown(call: RestRequest, jobs: list[Job]) -> Members:
    if not jobs:
        call.warn("slurmdb_jobs_get() found nothing", "_dump_jobs")
    return {"jobs": [_record(call, job) for job in jobs]}


def _record(call: RestRequest, job: Job) -> Members:
    scheduler, given, demand, array = call.scheduler, job.given, job.demand, job.array
    (patterns, paths), cpus = streams(job), job_records.cpus(job)
    start, end = int(job.started_at or 0), int(job.ended_at or 0)
    eligible = int(max(job.submitted_at, job.begins_at))
    time = _USAGE | {
        "elapsed": (end or int(scheduler.now)) - start if start else 0,
        "limit": number(job.time_limit, INFINITE),
    }
    association = scheduler.accounting.associations.get((job.account, job.user.name))
    has_step = (
        start
        and not job.booting
        and call.parameter("skip_steps").lower() != "true"
        and "nosteps" not in scheduler.config.enforced
    )
    newer = (
        each("sluid original_sluid", sluid(job)) | each("exclusive oversubscribe", "NO") if call.version >= 45 else {}
    )
    return newer | {
        **each("block failed_node script submit_line used_gres", ""),
        **{name: given.get(name, "") for name in ("constraints", "container", "extra", "licenses", "name")},
        **dict(zip(("stdin", "stdout", "stderr"), patterns, strict=True)),
        **dict(zip(("stdin_expanded", "stdout_expanded", "stderr_expanded"), paths, strict=True)),
        **each("user group", job.user.name),
        "account": job.account,
        "allocation_nodes": len(job.shares),
        "array": {
            "job_id": array.id if array else 0,
            "limits": {"max": {"running": {"tasks": array.limit if array else 0}}},
            "task_id": number(job.index),
            "task": array.text if array and job.is_waiting_array else "",
        },
        "association": {"account": job.account, "cluster": scheduler.cluster.name, "partition": ""}
        | {"user": job.user.name if association else "", "id": association.id if association else 0},
        "cluster": scheduler.cluster.name,
        "comment": {"administrator": "", "job": given.get("comment", ""), "system": ""},
        "derived_exit_code": exit_code(),
        "exit_code": exit_code(job.exit_code, job.signal),
        "flags": ["STARTED_ON_SCHEDULE", "START_RECEIVED"] if start else [],
        "het": {"job_id": 0, "job_offset": UNSET},
        "hold": bool(job.hold),
        "job_id": job.id,
        "kill_request_user": job.killed_by,
        "mcs": {"label": ""},
        "nodes": hostlist.compress(job.shares) or "None assigned",
        "partition": ",".join(job.partitions),
        "priority": number(0 if job.hold else 1),
        "qos": job.qos,
        "qosreq": given.get("qos", ""),
        "required": {
            "CPUs": demand.cpus,
            "memory_per_cpu": number(demand.memory_per_cpu),
            "memory_per_node": number(demand.memory_per_node),
        },
        "reservation": {"id": 0, "name": "", "requested": ""},
        "restart_cnt": job.restarts,
        "segment_size": 0,
        "state": {"current": [job.state], "reason": "None"},
        "steps": [_batch_step(call, job, time)] if has_step else [],
        "time": time
        | {
            "eligible": eligible,
            "end": end,
            "planned": number(max(0, start - eligible)),
            "start": start,
            "submission": int(job.submitted_at),
        },
        "tres": {
            "allocated": tres(cpu=cpus, node=len(job.shares), billing=cpus) if job.shares else [],
            "requested": tres(
                cpu=demand.cpus,
                mem=job_records.requested_memory(scheduler, job),
                node=demand.min_nodes,
                billing=demand.cpus,
            ),
        },
        "wckey": {"wckey": given.get("wckey", ""), "flags": []},
        "working_directory": given["current_working_directory"],
    }


def _batch_step(call: RestRequest, job: Job, time: Members) -> Members:
    node, share = next(iter(job.shares.items()))
    return {"submit_line" if call.version >= 45 else "pid": ""} | {
        "CPU": {"requested_frequency": each("min max", ZERO), "governor": "0"},
        "exit_code": exit_code(job.exit_code, job.signal),
        "kill_request_user": "",
        "nodes": {"count": 1, "range": node.name, "list": [node.name]},
        "state": [job.state],
        "statistics": {"CPU": {"actual_frequency": 0}, "energy": {"consumed": ZERO}},
        "step": {"id": f"{job.id}.batch", "name": "batch"}
        | each("stderr stderr_expanded stdin stdin_expanded stdout stdout_expanded", ""),
        "task": {"distribution": "Unknown"},
        "tasks": {"count": 1},
        "time": time | {"start": moment(job.started_at), "end": moment(job.ended_at)},
        "tres": each("requested consumed", _STATISTICS) | {"allocated": tres(cpu=share.cpus, mem=share.memory, node=1)},
    }
