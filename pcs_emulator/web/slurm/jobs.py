"""The paths for jobs."""

import re
from typing import Any

from pcs_emulator.kernel.timeline import iso8601
from pcs_emulator.slurm import commands
from pcs_emulator.slurm.description import Members
from pcs_emulator.slurm.errors import Code, SlurmError
from pcs_emulator.slurm.jobs import Job
from pcs_emulator.web.slurm import job_records
from pcs_emulator.web.slurm.call import RestRequest, rejected, route
from pcs_emulator.web.slurm.values import UNSET, ZERO, moment, number

_ID = re.compile(r"([1-9][0-9]{0,9})(?:_([0-9]{1,9}))?")
_SUBMIT = "slurm_submit_batch_job()"
_NO_JOBS = {"jobs": [], "last_backfill": ZERO, "last_update": ZERO}
_UNAVAILABLE = "Requested partition configuration not available now"
_HELD = "Job is in held state, pending scheduler release"
_SUBMIT_WARNINGS = {"JobHeldUser": _HELD, "PartitionConfig": _UNAVAILABLE, "PartitionNodeLimit": _UNAVAILABLE}
_FILTERS = "account flags job_name job_state jobs nodes partition qos reservation signal user_id user_name wckey"


def read_id(text: str, what: str = "parameters", source: str = "op_handler_job") -> tuple[int, int | None]:
    if not (match := _ID.fullmatch(text)):
        raise rejected(what, source)
    return int(match[1]), None if match[2] is None else int(match[2])


def _visible(call: RestRequest, jobs: Any) -> list[Job]:
    is_private = "jobs" in call.scheduler.config.options("PrivateData")
    return [job for job in jobs if not is_private or commands.owns(call.user, job)]


def _shown(call: RestRequest, jobs: list[Job]) -> Members:
    records = [job_records.record(call.scheduler, job, call.version) for job in jobs]
    return {"jobs": records, "last_backfill": ZERO, "last_update": moment(call.scheduler.now)}


def _all(call: RestRequest) -> list[Job]:
    """The record that keeps an array's id comes after the tasks that split off from it."""

    def place(job: Job) -> tuple[int, bool]:
        return (job.array.id, job.array.id == job.id) if job.array else (job.id, False)

    return sorted(call.scheduler.jobs.values(), key=place)


@route("POST /slurm/job/submit", failure="Batch job submission failed", source=_SUBMIT)
def submit(call: RestRequest) -> Members:
    body = call.reader.fields(call.body, "#/")
    for name in (name for name in body if name not in ("job", "jobs", "script")):
        call.reader.unknown(name, body[name], "JOB_SUBMIT_REQ", "#/")
    if body.get("job") and body.get("jobs"):
        raise SlurmError(Code.QUERY, 'Specify only one "job" or "jobs" fields but never both', "_job_post")
    if body.get("jobs"):
        raise SlurmError(Code.NOT_SUPPORTED, "The emulator does not run heterogeneous jobs")
    given = call.reader.job(body.get("job") or {}, "#/job/")
    if body.get("script") is not None:
        given["script"] = call.reader.text(body["script"], "#/script/")
    if "script" not in given:
        raise SlurmError(Code.QUERY, 'Populated "script" field is required for job submission', "_job_post")
    if not body.get("job"):
        raise SlurmError(Code.QUERY, 'Specifying either "job" or "jobs" fields are required to submit job', "_job_post")
    if not given["script"]:
        raise SlurmError(Code.NO_SCRIPT, "Batch job script empty or missing", "script")
    job = commands.submit(call.scheduler, call.user, given)
    is_drained = any(call.scheduler.config.nodes[name].is_draining for name in job.demand.required)
    if warning := _SUBMIT_WARNINGS.get(
        job.reason, "Required node not available (down, drained or reserved)" if is_drained else None
    ):
        call.warn(f"Job submission resulted in non-zero return code: {warning}", _SUBMIT)
        call.warn(warning, _SUBMIT)
    return {"job_id": job.id, "step_id": "batch", "job_submit_user_msg": ""}


def changed_since(call: RestRequest, source: str) -> int | None:
    """The request's `update_time`, unless something has changed since."""
    if not re.fullmatch("[0-9]{1,11}", text := call.parameter("update_time", "0")):
        call.report(Code.CONVERSION, f"Parsing of {text:.100} for timestamp failed", "#/update_time/")
        raise rejected("query.", source)
    return int(text) if int(text) > call.scheduler.changed_at else None


@route("GET /slurm/jobs", empty=_NO_JOBS, failure="Unable to query jobs", source="slurm_load_jobs()")
def list_jobs(call: RestRequest) -> Members:
    call.take_only("flags update_time", "OPENAPI_JOB_INFO_QUERY")
    call.reader.flags(sorted(call.listed("flags")), "#/flags/", "ALL DETAIL FEDERATION FUTURE LOCAL MIXED SIBLING")
    if since := changed_since(call, "op_handler_jobs"):
        call.warn(f"No job changes since update_time[{since}]={iso8601(since)[:-1]}", "op_handler_jobs")
        return _shown(call, [])
    if not (jobs := _visible(call, _all(call))):
        call.warn("Zero jobs to dump")
    return _shown(call, jobs)


@route("GET /slurm/job/*", empty=_NO_JOBS, failure="Unable to query JobId={}", source="_handle_job_get")
def get_job(call: RestRequest) -> Members:
    job_id, index = read_id(call.name)
    if not (jobs := _visible(call, commands.named(call.scheduler, job_id))):
        raise SlurmError(Code.JOB_ID)
    if index is not None:
        call.warn(
            "Job array Ids are not currently supported for job searches. Showing all jobs in array instead.",
            "_handle_job_get",
        )
    return _shown(call, jobs)


@route(
    "GET /slurm/jobs/state", empty={"jobs": []}, failure="Unable to query job states", source="slurm_load_job_state()"
)
def job_states(call: RestRequest) -> Members:
    ids = [read_id(text, "query", "op_handler_job_states")[0] for text in call.query.get("job_id", [])]
    jobs, states = (
        [job for each in dict.fromkeys(ids) for job in commands.named(call.scheduler, each)] if ids else _all(call),
        [],
    )
    for job in _visible(call, jobs):
        indexes = job.array.waiting if job.array and job.is_waiting_array else [job.index]
        states += [
            {"job_id": str(job.id) if index is None else f"{job.id}_{index}", "state": job.states} for index in indexes
        ]
    return {"jobs": states}


@route(
    "GET /slurm/resources/*",
    empty={"nodes": []},
    failure="Unable to query JobId={}",
    source="op_handler_resources",
    since=44,
)
def resources(call: RestRequest) -> Members:
    if not (jobs := _visible(call, commands.named(call.scheduler, read_id(call.name)[0]))):
        raise SlurmError(Code.JOB_ID)
    hardware = call.scheduler.config.hardware
    return {
        "nodes": [
            {"node": node.name, "sockets_per_node": each.sockets, "cores_per_socket": each.cpus // each.sockets}
            | {"mem_alloc": share.memory, "core_bitmap": hex(2**share.cpus - 1), "channel": UNSET, "gres": []}
            for node, share in jobs[0].shares.items()
            if (each := hardware.get(node.group))
        ]
    }


def _tasks(call: RestRequest, job_id: int, index: int | None) -> list[Job]:
    jobs = commands.named(call.scheduler, job_id)
    if index is None:
        return [job for job in jobs if job.unfinished] or jobs[:1]
    return [
        job for job in jobs if job.index == index or (job.array and job.is_waiting_array and index in job.array.waiting)
    ]


@route(
    "POST /slurm/job/*", empty={"results": None}, failure="Job update requested failed", source="slurm_update_job2()"
)
def update_job(call: RestRequest) -> Members:
    job_id, index = read_id(call.name)
    given = call.reader.job(call.body, "#/")
    if not (jobs := _tasks(call, job_id, index)):
        raise SlurmError(Code.JOB_ID)
    if index is not None and jobs[0].is_waiting_array:
        raise SlurmError(Code.NOT_SUPPORTED, "The emulator updates an array's waiting tasks only all together")
    for job in jobs:
        commands.update(call.scheduler, call.user, job, given)
    return {"results": None}


def _signal(call: RestRequest, text: str) -> int:
    if text and not (number := commands.signal_number(text)):
        call.report(Code.NONE, "Unknown signal (null)", "#/signal/")
    return (text and number) or commands.KILL


def _send(call: RestRequest, signal: int, job_id: int, index: int | None) -> list[Members]:
    """What went wrong, if anything."""
    jobs = _tasks(call, job_id, index)
    try:
        if not jobs:
            raise SlurmError(Code.JOB_ID)
        for job in jobs:
            commands.send_signal(call.scheduler, call.user, job, signal, index if job.is_waiting_array else None)
    except SlurmError as error:
        problem = {"string": error.code.text, "code": error.code.number, "message": error.code.text}
        return [
            {
                "error": problem,
                "step_id": str(job_id),
                "job_id": number(job_id) if jobs else UNSET,
                "federation": {"sibling": ""},
            }
        ]
    return []


@route("DELETE /slurm/job/*", empty={"status": []}, failure="Signal request failed", source="slurm_kill_jobs()")
def cancel_job(call: RestRequest) -> Members:
    named = read_id(call.name)
    call.take_only("flags signal", "OPENAPI_JOB_INFO_DELETE_QUERY")
    return {"status": _send(call, _signal(call, call.parameter("signal")), *named)}


@route("DELETE /slurm/jobs", empty={"status": []}, failure="Signal request failed", source="slurm_kill_jobs()")
def cancel_jobs(call: RestRequest) -> Members:
    given = {name: value for name, value in call.reader.fields(call.body, "#/").items() if value}
    for name in given.keys() - _FILTERS.split():
        call.reader.unknown(name, given.pop(name), "KILL_JOBS_MSG", "#/")
    signal = _signal(call, str(given.get("signal", "")))
    if not (filters := {name: value for name, value in given.items() if name not in ("flags", "signal")}):
        raise SlurmError(Code.NO_FILTER)
    ids = [read_id(text) for text in call.reader.texts(filters.pop("jobs", []), "#/jobs/")]
    known = call.scheduler.jobs
    ids = ids or [(job.id, None) for job in known.values() if job.unfinished]
    chosen = [(job_id, index) for job_id, index in ids if job_id not in known or _matches(known[job_id], filters)]
    return {"status": [problem for each in chosen for problem in _send(call, signal, *each)]}


def _matches(job: Job, filters: Members) -> bool:
    own = {
        "account": [job.account],
        "job_name": [job.name],
        "job_state": [job.state],
        "qos": [job.qos],
        "nodes": [node.name for node in job.shares],
        "partition": list(job.partitions),
        "reservation": [],
        "user_id": [str(job.user.uid)],
        "user_name": [job.user.name],
        "wckey": [job.given.get("wckey", "")],
    }
    return all(
        any(str(each) in own[name] for each in (value if isinstance(value, list) else [value]))
        for name, value in filters.items()
    )
