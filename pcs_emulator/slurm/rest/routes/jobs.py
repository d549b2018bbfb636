"""The controller's paths for jobs."""

from pcs_emulator.kernel.timeline import iso8601
from pcs_emulator.slurm.model import signals
from pcs_emulator.slurm.model.errors import Code, SlurmError
from pcs_emulator.slurm.model.execution import Reach
from pcs_emulator.slurm.model.job import Job
from pcs_emulator.slurm.model.references import JobReference, Selection, SignalFailure
from pcs_emulator.slurm.model.states import Reason
from pcs_emulator.slurm.rest.description import read_description, spec_of
from pcs_emulator.slurm.rest.filters import Filters
from pcs_emulator.slurm.rest.records.allocation import layout
from pcs_emulator.slurm.rest.records.job import job_record
from pcs_emulator.slurm.rest.records.values import UNSET, ZERO, moment, number
from pcs_emulator.slurm.rest.request import RestRequest, reference_in
from pcs_emulator.slurm.rest.routes.listing import unchanged_since
from pcs_emulator.slurm.rest.routing import route
from pcs_emulator.slurm.rest.versions import Members

_SUBMIT = "slurm_submit_batch_job()"
_NO_JOBS = {"jobs": [], "last_backfill": ZERO, "last_update": ZERO}
_UNAVAILABLE = "Requested partition configuration not available now"
_SUBMIT_WARNINGS = {
    Reason.HELD_BY_USER: "Job is in held state, pending scheduler release",
    Reason.NODE_NOT_AVAILABLE: "Required node not available (down, drained or reserved)",
    Reason.PARTITION_CONFIG: _UNAVAILABLE,
    Reason.PARTITION_NODE_LIMIT: _UNAVAILABLE,
}
_REACHES = {"BATCH_JOB": Reach.SCRIPT, "FULL_STEPS_ONLY": Reach.STEPS}
_APPLIED_SIGNAL_FLAGS = ("ARRAY_TASK", "BATCH_JOB", "FULL_JOB", "FULL_STEPS_ONLY")
_OTHER_SIGNAL_FLAGS = (
    *("CRON_JOBS", "FEDERATION_REQUEUE", "HURRY", "NO_SIBLING_JOBS"),
    *("OUT_OF_MEMORY", "RESERVATION_JOB", "VERBOSE", "WARNING_SENT"),
)


@route("POST /slurm/job/submit", failure="Batch job submission failed", source=_SUBMIT)
def submit(request: RestRequest) -> Members:
    job = request.controller.submit(request.user, spec_of(_read_submission(request)))
    if warning := _SUBMIT_WARNINGS.get(request.controller.reason(job)):
        request.reader.warn(f"Job submission resulted in non-zero return code: {warning}", _SUBMIT)
        request.reader.warn(warning, _SUBMIT)
    shown = {"job_id": job.id, "step_id": "batch", "job_submit_user_msg": ""}
    result = shown | {"error_code": Code.NONE.number, "error": Code.NONE.text}
    return request.version.cut("submission", shown | {"result": result})


def _read_submission(request: RestRequest) -> Members:
    reader = request.reader
    body = reader.fields(request.body, "#/")
    for name, value in body.items():
        if name not in ("job", "jobs", "script"):
            reader.unknown(name, value, "JOB_SUBMIT_REQ", "#/")
    if body.get("job") and body.get("jobs"):
        raise SlurmError(Code.QUERY, 'Specify only one "job" or "jobs" fields but never both', "_job_post")
    if body.get("jobs"):
        raise SlurmError(Code.NOT_SUPPORTED, "The emulator does not run heterogeneous jobs")
    described = read_description(reader, body.get("job") or {}, "#/job/", request.version)
    if body.get("script") is not None:
        described["script"] = reader.text(body["script"], "#/script/")
    if "script" not in described:
        raise SlurmError(Code.QUERY, 'Populated "script" field is required for job submission', "_job_post")
    if not body.get("job"):
        raise SlurmError(Code.QUERY, 'Specifying either "job" or "jobs" fields are required to submit job', "_job_post")
    if not described["script"]:
        raise SlurmError(Code.NO_SCRIPT, "Batch job script empty or missing", "script")
    return described


@route(
    "POST /slurm/job/*", empty={"results": None}, failure="Job update requested failed", source="slurm_update_job2()"
)
def update(request: RestRequest) -> Members:
    reference = reference_in(request.name)
    changes = spec_of(read_description(request.reader, request.body, "#/", request.version))
    request.controller.update(request.user, reference, changes)
    shown = {"results": None, "job_id": str(reference.job_id), "step_id": "", "job_submit_user_msg": ""}
    return request.version.cut("update", shown)


# Reading


def _shown(request: RestRequest, jobs: list[Job]) -> Members:
    records = [job_record(request.controller, job, request.version) for job in jobs]
    return {"jobs": records, "last_backfill": ZERO, "last_update": moment(request.controller.now)}


@route("GET /slurm/jobs", empty=_NO_JOBS, failure="Unable to query jobs", source="slurm_load_jobs()")
def list_jobs(request: RestRequest) -> Members:
    if since := unchanged_since(request, "op_handler_jobs", "OPENAPI_JOB_INFO_QUERY"):
        request.reader.warn(f"No job changes since update_time[{since}]={iso8601(since)[:-1]}", "op_handler_jobs")
        return _shown(request, [])
    if not (jobs := request.controller.jobs(request.user)):
        request.reader.warn("Zero jobs to dump")
    return _shown(request, jobs)


def _named(request: RestRequest, reference: JobReference) -> list[Job]:
    if not (jobs := request.controller.named(request.user, reference)):
        raise SlurmError(Code.JOB_ID)
    return jobs


@route("GET /slurm/job/*", empty=_NO_JOBS, failure="Unable to query JobId={}", source="_handle_job_get")
def get_job(request: RestRequest) -> Members:
    reference = reference_in(request.name)
    unchanged_since(request, "_handle_job_get", "OPENAPI_JOB_INFO_QUERY")  # One job is sent whatever its age.
    jobs = _named(request, JobReference(reference.job_id))
    if reference.indexes:
        request.reader.warn(
            "Job array Ids are not currently supported for job searches. Showing all jobs in array instead.",
            "_handle_job_get",
        )
    return _shown(request, jobs)


@route(
    "GET /slurm/jobs/state", empty={"jobs": []}, failure="Unable to query job states", source="slurm_load_job_state()"
)
def job_states(request: RestRequest) -> Members:
    filters = Filters(request, "op_handler_job_states", "query")
    references = filters.references("job_id", takes_commas=False)
    filters.warn_of_the_rest("OPENAPI_JOB_STATE_QUERY")
    controller = request.controller
    if not references:
        return {"jobs": [entry for job in controller.jobs(request.user) for entry in _states(job, None)]}
    entries = []
    for reference in dict.fromkeys(references):
        wanted = set(reference.indexes) if reference.indexes else None
        entries += [entry for job in controller.named(request.user, reference) for entry in _states(job, wanted)]
    return {"jobs": entries}


def _states(job: Job, wanted: set[int] | None) -> list[Members]:
    if not job.array:
        return [{"job_id": str(job.id), "state": job.states}]
    indexes = job.waiting_indexes or [job.index]
    named = [index for index in indexes if wanted is None or index in wanted]
    return [{"job_id": f"{job.id}_{index}", "state": job.states} for index in named]


@route("GET /slurm/resources/*", empty={"nodes": []}, failure="Unable to query JobId={}", source="op_handler_resources")
def resources(request: RestRequest) -> Members:
    job = _named(request, reference_in(request.name))[0]
    return {"nodes": layout(request.config, job.run)}


# Signalling


@route("DELETE /slurm/job/*", empty={"status": []}, failure="Signal request failed", source="slurm_kill_jobs()")
def signal_job(request: RestRequest) -> Members:
    selection = Selection(references=(reference_in(request.name),))
    filters = Filters(request, "_handle_job_delete")
    signal_number, reach = _read_signal(request, filters)
    filters.warn_of_the_rest("OPENAPI_JOB_INFO_DELETE_QUERY")
    failures = request.controller.signal(request.user, selection, signal_number, reach)
    if request.version.lists_failures_of_one_job:
        return {"status": [_failure(failure) for failure in failures]}
    for failure in failures:
        if failure.code is Code.COMPLETED:
            request.reader.warn(failure.code.text, "_handle_job_delete")
        else:
            request.reader.report(failure.code, "", "")
    return {}


@route("DELETE /slurm/jobs", empty={"status": []}, failure="Signal request failed", source="slurm_kill_jobs()")
def signal_jobs(request: RestRequest) -> Members:
    filters = Filters(request, "op_handler_jobs")
    signal_number, reach = _read_signal(request, filters)
    selection = Selection(
        references=filters.references("jobs"),
        accounts=frozenset(filters.texts("account")),
        names=frozenset(filters.texts("job_name")),
        nodes=filters.nodes("nodes"),
        partitions=filters.names("partition"),
        qos=frozenset(filters.texts("qos")),
        reservations=frozenset(filters.texts("reservation")),
        states=filters.states("job_state"),
        uids=frozenset(filters.texts("user_id")),
        users=frozenset(filters.texts("user_name")),
        wckeys=frozenset(filters.texts("wckey")),
    )
    filters.refuse_the_rest()
    failures = request.controller.signal(request.user, selection, signal_number, reach)
    return {"status": [_failure(failure) for failure in failures]}


def _read_signal(request: RestRequest, filters: Filters) -> tuple[int, Reach]:
    """Its number, and what it reaches. As on Slurm, an unknown one cancels."""
    flags = request.reader.flags(filters.options("flags"), "#/flags/", _APPLIED_SIGNAL_FLAGS + _OTHER_SIGNAL_FLAGS)
    request.leave_unapplied(set(flags).intersection(_OTHER_SIGNAL_FLAGS), "a signal")
    text = "".join(filters.options("signal")[-1:])
    signal_number = signals.read(text)
    if text and not signal_number:
        request.reader.report(Code.NONE, "Unknown signal (null)", "#/signal/")
    reach = next((_REACHES[flag] for flag in flags if flag in _REACHES), Reach.ALL)
    return signal_number or signals.KILL, reach


def _failure(failure: SignalFailure) -> Members:
    code = failure.code
    return {
        "error": {"string": code.text, "code": code.number, "message": code.text},
        "step_id": str(failure.job_id),
        "job_id": UNSET if code is Code.JOB_ID else number(failure.job_id),
        "federation": {"sibling": ""},
    }
