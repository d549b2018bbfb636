"""The paths for QOS."""

from pcs_emulator.slurm.model.accounts import QosChange, RecordFilter
from pcs_emulator.slurm.rest import entries
from pcs_emulator.slurm.rest.entries import PostedEntry
from pcs_emulator.slurm.rest.filters import Filters
from pcs_emulator.slurm.rest.records.accounts import QOS_LIMITS, qos_record
from pcs_emulator.slurm.rest.request import RestRequest
from pcs_emulator.slurm.rest.routes.listing import found
from pcs_emulator.slurm.rest.routing import route
from pcs_emulator.slurm.rest.versions import Members

_QOS = ("description", "flags", "id", "name", "preempt.list", "preempt.mode", *QOS_LIMITS)
_FLAGS = (
    *("ADD", "REMOVE"),
    *("DENY_LIMIT", "ENFORCE_USAGE_THRESHOLD", "NO_DECAY", "NO_RESERVE", "NOT_SET", "OVERRIDE_PARTITION_QOS"),
    *("PARTITION_MAXIMUM_NODE", "PARTITION_MINIMUM_NODE", "PARTITION_QOS", "PARTITION_TIME_LIMIT", "RELATIVE"),
    *("REQUIRED_RESERVATION", "USAGE_FACTOR_SAFE"),
)
_PREEMPT_MODES = ("CANCEL", "DISABLED", "GANG", "REQUEUE", "SUSPEND")


@route("GET /slurmdb/qos", "GET /slurmdb/qos/*", empty={"qos": []})
def list_qos(request: RestRequest) -> Members:
    filters = Filters(request, "op_handler_qos")
    wanted = RecordFilter(
        name=request.name.lower(),
        names=filters.lower_names("name"),
        descriptions=filters.names("description"),
        ids=filters.names("id"),
    )
    filters.pass_over("format")
    filters.leave_unapplied("with_deleted", "Include deleted QOS")
    filters.refuse_the_rest()
    records = [qos_record(qos, request.config, request.version) for qos in request.database.qos(wanted)]
    return found(request, "qos", records, "_op_handler_qos")


@route("POST /slurmdb/qos", failure="slurmdb_qos_add() failed", source="_foreach_update_qos")
def put_qos(request: RestRequest) -> Members:
    request.database.put_qos(request.user, [_change(entry) for entry in entries.posted(request, "qos", _QOS)])
    return {}


def _change(entry: PostedEntry) -> QosChange:
    flags = entry.flags("flags", _FLAGS)
    return QosChange(
        name=entry.required_name("name").lower(),
        description=entry.text("description"),
        flags=None if flags == ("NOT_SET",) else flags,
        preempts=entry.lower_names("preempt.list", entries.MAX_QOS) if "preempt.list" in entry else None,
        preempt_modes=entry.flags("preempt.mode", _PREEMPT_MODES),
        limits=entry.limits(QOS_LIMITS),
    )


@route("DELETE /slurmdb/qos/*", failure="slurmdb_qos_remove failed", source="_delete_qos")
def delete_qos(request: RestRequest) -> Members:
    Filters(request, "op_handler_single_qos").refuse_the_rest()
    return {"removed_qos": request.database.remove_qos(request.user, [request.name.lower()])}
