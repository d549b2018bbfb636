"""The database's paths for jobs."""

from pcs_emulator.slurm.model.history import HistoryFilter
from pcs_emulator.slurm.rest.filters import Filters
from pcs_emulator.slurm.rest.records.history import history_record
from pcs_emulator.slurm.rest.request import RestRequest, reference_in
from pcs_emulator.slurm.rest.routes.listing import found
from pcs_emulator.slurm.rest.routing import route
from pcs_emulator.slurm.rest.versions import Members


@route("GET /slurmdb/jobs", empty={"jobs": []})
def list_jobs(request: RestRequest) -> Members:
    filters = Filters(request, "op_handler_jobs")
    wanted = HistoryFilter(
        references=filters.references("step", takes_steps=True),
        start=filters.time("start_time"),
        end=filters.time("end_time"),
        is_by_submission=filters.flag("usage_time_as_submit_time"),
        states=filters.states("state"),
        accounts=filters.lower_names("account"),
        association_ids=filters.names("association"),
        clusters=filters.names("cluster"),
        constraints=filters.names("constraints"),
        exit_codes=filters.names("exit_code"),
        groups=filters.names("groups"),
        names=filters.names("job_name"),
        nodes=filters.nodes("node"),
        partitions=filters.names("partition"),
        qos=filters.lower_names("qos"),
        reservations=filters.names("reservation") | filters.names("reservation_id"),
        users=filters.names("users"),
        wckeys=filters.names("wckey"),
        with_earlier_runs=filters.flag("show_duplicates"),
        with_steps=not filters.flag("skip_steps"),
    )
    filters.pass_over("disable_truncate_usage_time", "disable_wait_for_result", "format")
    filters.pass_over("disable_whole_hetjob", "whole_hetjob")
    filters.leave_unapplied("show_batch_script", "show_job_environment")
    filters.refuse_the_rest()
    return _shown(request, wanted)


@route("GET /slurmdb/job/*", empty={"jobs": []})
def get_job(request: RestRequest) -> Members:
    reference = reference_in(request.name, "query parameters")
    Filters(request, "op_handler_job").refuse_the_rest()
    return _shown(request, HistoryFilter(references=(reference,), with_earlier_runs=True))


def _shown(request: RestRequest, wanted: HistoryFilter) -> Members:
    history = request.database.history(wanted)
    records = [history_record(request.controller, record, request.version) for record in history]
    return found(request, "jobs", records, "_dump_jobs")
