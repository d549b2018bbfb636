"""The paths for workload characterization keys."""

from pcs_emulator.slurm.model.accounts import RecordFilter
from pcs_emulator.slurm.rest import entries
from pcs_emulator.slurm.rest.filters import Filters
from pcs_emulator.slurm.rest.records.accounts import wckey_record
from pcs_emulator.slurm.rest.request import RestRequest
from pcs_emulator.slurm.rest.routes.listing import found
from pcs_emulator.slurm.rest.routing import route
from pcs_emulator.slurm.rest.versions import Members


def _read_filter(request: RestRequest) -> RecordFilter:
    filters = Filters(request, "op_handler_wckeys")
    wanted = RecordFilter(
        name=request.name,
        names=filters.names("name"),
        clusters=filters.names("cluster"),
        ids=filters.names("id"),
        users=filters.names("user"),
        only_defaults=filters.switch("only_defaults"),
    )
    filters.pass_over("format")
    filters.leave_unapplied("usage_end", "usage_start", "with_deleted", "with_usage")
    filters.refuse_the_rest()
    return wanted


@route("GET /slurmdb/wckeys", "GET /slurmdb/wckey/*", empty={"wckeys": []})
def list_wckeys(request: RestRequest) -> Members:
    records = [wckey_record(wckey, request.config) for wckey in request.database.wckeys(_read_filter(request))]
    return found(request, "wckeys", records, "_dump_wckeys")


@route("POST /slurmdb/wckeys", failure="slurmdb_wckeys_add() failed", source="_foreach_update_wckey")
def put_wckeys(request: RestRequest) -> Members:
    wckeys = []
    for entry in entries.posted(request, "wckeys", ("cluster", "id", "name", "user")):
        entry.require("cluster")
        entry.check_cluster("cluster")
        wckeys.append((entry.required_name("name"), entry.required_name("user")))
    request.database.put(request.user, wckeys=wckeys)
    return {}


@route("DELETE /slurmdb/wckey/*", failure="slurmdb_wckeys_remove failed", source="_delete_wckey")
def delete_wckey(request: RestRequest) -> Members:
    wckeys = request.database.remove_wckeys(request.user, _read_filter(request))
    return {"deleted_wckeys": [wckey.name for wckey in wckeys]}
