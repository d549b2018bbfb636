"""The paths for nodes and partitions."""

from pcs_emulator.slurm.model.errors import Code, SlurmError
from pcs_emulator.slurm.model.nodes import NodeOrder, NodeReport
from pcs_emulator.slurm.rest.envelope import NOT_MODIFIED
from pcs_emulator.slurm.rest.records.node import node_record
from pcs_emulator.slurm.rest.records.partition import partition_record
from pcs_emulator.slurm.rest.records.values import moment
from pcs_emulator.slurm.rest.request import RestRequest
from pcs_emulator.slurm.rest.routes.listing import unchanged_since
from pcs_emulator.slurm.rest.routing import route
from pcs_emulator.slurm.rest.versions import Members

_ORDERS = {
    **{frozenset([name]): NodeOrder[name] for name in ("DOWN", "DRAIN", "FAIL", "IDLE", "RESUME", "UNDRAIN")},
    frozenset(["POWER_UP"]): NodeOrder.POWER_UP,
    frozenset(["POWER_DOWN"]): NodeOrder.POWER_DOWN,
    frozenset(["POWER_DOWN", "POWER_DRAIN"]): NodeOrder.POWER_DOWN_ASAP,
    frozenset(["POWER_DOWN", "POWERED_DOWN"]): NodeOrder.POWER_DOWN_FORCE,
}
_STATE_FLAGS = frozenset().union(*_ORDERS)


@route("GET /slurm/nodes", "GET /slurm/node/*", failure="Failure to query nodes", source="_dump_nodes")
def list_nodes(request: RestRequest) -> Members:
    if unchanged_since(request, "op_handler_nodes", "OPENAPI_NODES_QUERY"):
        request.status = NOT_MODIFIED
    records = [node_record(report, request.config, request.version) for report in _reports(request)]
    return {"nodes": records, "last_update": moment(request.controller.now)}


def _reports(request: RestRequest) -> list[NodeReport]:
    if not request.name:
        return request.controller.nodes()
    if not (report := request.controller.node(request.name)):
        raise SlurmError(Code.NONE, f"Failure to query node {request.name}")
    return [report]


@route("POST /slurm/node/*", "POST /slurm/nodes", failure="Failure to update node {}", source="_update_node")
def update_nodes(request: RestRequest) -> Members:
    reader = request.reader
    given = {name: value for name, value in reader.fields(request.body, "#/").items() if value is not None}
    order = None
    if given.get("state"):
        order = _ORDERS.get(frozenset(reader.flags(given["state"], "#/state/", _STATE_FLAGS)), NodeOrder.INVALID)
    reason = reader.text(given.get("reason", ""), "#/reason/")
    names = request.name or reader.comma_separated(given.get("name", ""), "#/name/")
    request.controller.update_nodes(request.user, names, order, reason)
    request.leave_unapplied(given.keys() - {"name", "reason", "state"}, "a node")
    return {}


@route("DELETE /slurm/node/*", failure="Failure to delete node {}", source="op_handler_node")
def delete_node(request: RestRequest) -> Members:
    request.controller.delete_node(request.user)
    return {}


def _refuse_without_a_word(request: RestRequest, code: Code) -> Members | None:
    if code is not Code.AUTHENTICATION:
        return None
    request.status = 511
    return {}


@route("GET /slurm/partitions", "GET /slurm/partition/*", unreached=_refuse_without_a_word)
def list_partitions(request: RestRequest) -> Members:
    config = request.config
    if unchanged_since(request, "op_handler_partitions", "OPENAPI_PARTITIONS_QUERY"):
        request.status = NOT_MODIFIED
    if request.name and request.name not in config.partitions:
        if not config.release.warns_of_unknown_partition:
            raise SlurmError(Code.QUERY, f"Unable to find partition {request.name}", "op_handler_partition")
        request.reader.warn(f"Unable to find partition {request.name}", "_partition_get")
        return {}
    if not config.has_accounting:
        request.reader.warn("Slurm accounting storage is disabled. Could not query the following: [TRES].")
    partitions = [partition for name, partition in config.partitions.items() if request.name in ("", name)]
    records = [partition_record(partition, config, request.version) for partition in partitions]
    return {"partitions": records, "last_update": moment(request.controller.now)}
