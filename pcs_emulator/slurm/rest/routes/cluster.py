"""The paths for the daemons and the cluster as a whole."""

from pcs_emulator.slurm.model import hostlist, tres
from pcs_emulator.slurm.model.accounts import AssociationFilter
from pcs_emulator.slurm.model.config import DYNAMIC_TRES_OFFSET
from pcs_emulator.slurm.model.errors import Code, SlurmError
from pcs_emulator.slurm.model.states import JobState
from pcs_emulator.slurm.rest.filters import Filters
from pcs_emulator.slurm.rest.records.accounts import short_association
from pcs_emulator.slurm.rest.records.values import ZERO, all_of, moment, tres_list
from pcs_emulator.slurm.rest.request import RestRequest
from pcs_emulator.slurm.rest.routing import route
from pcs_emulator.slurm.rest.versions import Members

_LATENCY = 1000
# Nothing here has cycles, threads or a backfill pass to count.
_STATISTICS: Members = {
    **all_of(
        """agent_count agent_queue_size agent_thread_count bf_backfilled_het_jobs bf_backfilled_jobs bf_cycle_counter
        bf_cycle_last bf_cycle_max bf_cycle_mean bf_cycle_sum bf_depth_mean bf_depth_mean_try bf_depth_sum
        bf_depth_try_sum bf_last_backfilled_jobs bf_last_depth bf_last_depth_try bf_queue_len bf_queue_len_mean
        bf_queue_len_sum bf_table_size bf_table_size_mean bf_table_size_sum dbd_agent_queue_size gettimeofday_latency
        parts_packed schedule_cycle_depth schedule_cycle_last schedule_cycle_max schedule_cycle_mean
        schedule_cycle_mean_depth schedule_cycle_per_minute schedule_cycle_sum schedule_cycle_total
        schedule_queue_length""",
        0,
    ),
    **all_of("pending_rpcs pending_rpcs_by_hostlist rpcs_by_message_type rpcs_by_user", []),
    "bf_active": False,
    "bf_exit": all_of("bf_max_job_start bf_max_job_test bf_max_time bf_node_space_size end_job_queue state_changed", 0),
    "bf_when_last_cycle": ZERO,
    "schedule_exit": all_of("default_queue_depth end_job_queue licenses max_job_start max_rpc_cnt max_sched_time", 0),
    "server_thread_count": 1,
}


def _pinged(request: RestRequest, code: Code) -> Members | None:
    """A ping that gets no answer is no error."""
    if code not in (Code.NONE, Code.AUTHENTICATION, Code.CONTROLLER):
        return None
    is_up = code is Code.NONE
    shown = {
        "hostname": "slurmctld-primary",
        "pinged": "UP" if is_up else "DOWN",
        "responding": is_up,
        "latency": _LATENCY,
        "mode": "primary",
        "primary": True,
        "status": code.text,
    }
    return {"pings": [request.version.cut("ping", shown)]}


@route("GET /slurm/ping", unreached=_pinged)
def ping(request: RestRequest) -> Members:
    return _pinged(request, Code.NONE) or {}


@route("GET /slurm/diag", failure="slurm_get_statistics() failed to get slurmctld statistics", source="op_handler_diag")
def diag(request: RestRequest) -> Members:
    counted = request.controller.statistics()
    shown = _STATISTICS | {
        "req_time": moment(request.controller.now),
        "req_time_start": moment(counted.since),
        "job_states_ts": moment(request.controller.now),
        "jobs_submitted": counted.submitted,
        "jobs_started": counted.started,
        "jobs_completed": counted.ended[JobState.COMPLETED],
        "jobs_canceled": counted.ended[JobState.CANCELLED],
        "jobs_failed": counted.ended[JobState.FAILED],
        "jobs_pending": counted.pending,
        "jobs_running": counted.running,
    }
    return {"statistics": request.version.cut("statistics", shown)}


@route(
    "GET /slurm/licenses", empty={"licenses": []}, failure="Unable to query licenses", source="slurm_load_licenses()"
)
def licenses(request: RestRequest) -> Members:
    counts = request.controller.licenses()
    if not counts:
        request.reader.warn("Zero licenses to dump")
    shown = [
        {
            "LicenseName": count.name,
            "Total": count.total,
            "Used": count.used,
            "Free": count.free,
            "Remote": count.is_remote,
        }
        for count in counts
    ]
    return {"licenses": shown, "last_update": moment(request.controller.now)}


@route(
    "GET /slurm/reservations",
    "GET /slurm/reservation/*",
    failure="Unable to query reservations",
    source="slurm_load_reservations()",
)
def reservations(request: RestRequest) -> Members:
    """None can be made."""
    if request.name:
        raise SlurmError(Code.NONE)
    return {"reservations": [], "last_update": moment(request.controller.now)}


@route("GET /slurm/shares", failure="slurm_associations_get_shares() failed")
def shares(request: RestRequest) -> Members:
    if request.config.has_accounting:
        request.controller.note_unchecked("shares of a cluster", "There is no fair share here, so none is listed.")
    else:
        request.reader.warn("Shares list is empty because slurm accounting storage is disabled.")
    return {"shares": {"shares": [], "total_shares": 0}}


@route("GET /slurm/reconfigure", failure="slurm_reconfigure() failed", source="op_handler_reconfigure")
def reconfigure(request: RestRequest) -> Members:
    request.controller.reconfigure(request.user)
    return {}


@route("GET /slurmdb/ping")
def ping_database(request: RestRequest) -> Members:
    shown = {"hostname": "localhost", "responding": True, "latency": _LATENCY, "primary": True}
    return {"pings": [request.version.cut("ping", shown | {"status": Code.NONE.text})]}


@route("GET /slurmdb/tres")
def list_tres(request: RestRequest) -> Members:
    Filters(request, "op_handler_tres").refuse_the_rest()
    listed = tres_list(request.config, dict.fromkeys(request.config.tres_ids, 0))
    listed.append({"type": "dynamic_offset", "name": "", "id": DYNAMIC_TRES_OFFSET, "count": 0})
    return {"TRES": sorted(listed, key=lambda entry: entry["id"])}


@route("GET /slurmdb/clusters")
def clusters(request: RestRequest) -> Members:
    filters = Filters(request, "op_handler_clusters")
    filters.leave_unapplied("update_time")
    filters.refuse_the_rest()
    config = request.config
    root = request.database.associations(AssociationFilter(ids=frozenset(["1"])))[0]
    shown = {
        "associations": {"root": short_association(root.association, config)},
        "controller": {"host": config.address, "port": 6817},
        "flags": ["REGISTERING"],
        "name": config.cluster_name,
        "nodes": hostlist.compress(config.nodes.values()),
        "rpc_version": config.release.rpc_version,
        "select_plugin": "",
        "tres": tres_list(config, dict.fromkeys(config.tres_ids, 0) | tres.of_groups(config, config.hardware)),
    }
    return {"clusters": [request.version.cut("cluster", shown)]}
