"""What happens around every operation: parsing, injected errors, token replay and the log."""

import logging
from collections.abc import Callable
from typing import Any

from pydantic.alias_generators import to_pascal

from pcs_emulator.api import models
from pcs_emulator.api.errors import ERRORS, PcsError, ValidationException
from pcs_emulator.api.parsing import parse
from pcs_emulator.api.shape import Shape
from pcs_emulator.log import log_line
from pcs_emulator.service import clusters, groups, lifecycle, nodes, queues, tags
from pcs_emulator.service.account import Caller
from pcs_emulator.service.records import Cluster, Group, Queue
from pcs_emulator.service.state import Context, State
from pcs_emulator.service.tokens import TokenUse

_FUNCTIONS: list[Callable[[Context, Any], Shape]] = [
    clusters.create_cluster,
    clusters.delete_cluster,
    clusters.get_cluster,
    clusters.list_clusters,
    clusters.update_cluster,
    groups.create_compute_node_group,
    groups.delete_compute_node_group,
    groups.get_compute_node_group,
    groups.list_compute_node_groups,
    groups.update_compute_node_group,
    nodes.register_compute_node_group_instance,
    queues.create_queue,
    queues.delete_queue,
    queues.get_queue,
    queues.list_queues,
    queues.update_queue,
    tags.list_tags_for_resource,
    tags.tag_resource,
    tags.untag_resource,
]
OPERATIONS = {to_pascal(function.__name__): function for function in _FUNCTIONS}
# The members that say what a request is about, outermost first.
_NAMING_MEMBERS = (
    "resource_arn",
    "cluster_name",
    "cluster_identifier",
    "compute_node_group_name",
    "compute_node_group_identifier",
    "queue_name",
    "queue_identifier",
)


def call(state: State, caller: Caller, operation: str, body: bytes) -> bytes:
    """The reply's JSON, or a PcsError. The caller holds the lock and has caught up with the timeline."""
    names: list[str] = []
    refusal = None
    try:
        if operation not in OPERATIONS:
            operation = operation[:100]
            raise ValidationException(f"AWS PCS has no operation {operation}.", "unknownOperation")
        request = parse(getattr(models, f"{operation}Request"), body)
        members = vars(request)
        names = [members[member] for member in _NAMING_MEMBERS if member in members]
        return _run_with_faults(Context(state, caller, state.region(caller.scope), operation), request, names)
    except PcsError as error:
        refusal = error
        raise
    finally:
        resource = "/".join(names)[:200] or None
        state.calls.add(operation, caller.scope, state.timeline.now, body, resource, refusal)
        log_line(logging.INFO, operation, resource, f"{refusal.code}: {refusal.message}" if refusal else "OK")
        if operation.startswith(("Get", "List")):
            state.timeline.note_poll()


def _run_with_faults(context: Context, request: Shape, names: list[str]) -> bytes:
    faults = context.state.faults
    injected = faults.next_error(context.operation, context.scope.account, lambda: _subjects(context, request, names))
    if not injected:
        return _run_once(context, request)
    if injected.after_commit:
        _run_once(context, request)
    faults.spend_error(injected)
    kind = Queue if "Queue" in context.operation else Group if "Group" in context.operation else Cluster
    error = ERRORS[injected.error].well_formed(injected.message, names[-1] if names else "*", kind.resource_type)
    error.delay = injected.delay
    raise error


def _run_once(context: Context, request: Shape) -> bytes:
    operation = OPERATIONS[context.operation]
    if not (token := vars(request).get("client_token")):
        return operation(context, request).to_json()
    tokens, now = context.state.client_tokens, context.state.timeline.now
    use = TokenUse(context.scope, context.operation, token)
    if (reply := tokens.replay(use, request, now)) is None:
        reply = operation(context, request).to_json()
        tokens.keep(use, request, reply, now)
    return reply


def _subjects(context: Context, request: Shape, names: list[str]) -> set[str]:
    members = vars(request)
    tagged = context.region.by_arn(members.get("resource_arn", ""))
    cluster = tagged.cluster if tagged else context.region.clusters.get(members.get("cluster_identifier", ""))
    group = cluster.groups.get(members.get("compute_node_group_identifier", "")) if cluster else None
    queue = cluster.queues.get(members.get("queue_identifier", "")) if cluster else None
    return {*names} | lifecycle.identifiers(tagged, cluster, group, queue)
