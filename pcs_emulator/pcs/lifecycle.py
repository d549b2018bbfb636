"""The one transition table of clusters, groups and queues, and the steps that follow it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from pcs_emulator.api.models import ErrorInfo
from pcs_emulator.kernel.log import report_fault
from pcs_emulator.pcs.fleet import fleet, shortages
from pcs_emulator.pcs.rules import versions
from pcs_emulator.pcs.store.facts import ClusterDeleted, GroupChanged
from pcs_emulator.pcs.store.records import AnyResource, Cluster, Group, Pending, Queue
from pcs_emulator.pcs.store.state import Context, State, conflict


@dataclass(frozen=True)
class Transition:
    allowed_from: tuple[str, ...]
    during: str
    success: str
    failure: str | None
    realistic_seconds: dict[type[AnyResource], int]
    cluster_must_be: tuple[str, ...] | None = None  # For a group or a queue.


def _seconds(cluster: int, group: int, queue: int) -> dict[type[AnyResource], int]:
    return {Cluster: cluster, Group: group, Queue: queue}


_USABLE = ("ACTIVE", "UPDATE_FAILED")
_AT_REST = (*_USABLE, "SUSPENDED", "CREATE_FAILED", "DELETE_FAILED")

# DELETED is where a resource leaves: nobody has seen a reply that shows it.
CREATE = Transition((), "CREATING", "ACTIVE", "CREATE_FAILED", _seconds(300, 300, 60), cluster_must_be=("ACTIVE",))
UPDATE = Transition(_USABLE, "UPDATING", "ACTIVE", "UPDATE_FAILED", _seconds(300, 180, 60), cluster_must_be=_USABLE)
DELETE = Transition(_AT_REST, "DELETING", "DELETED", "DELETE_FAILED", _seconds(300, 180, 60))
SUSPEND = Transition(_USABLE, "SUSPENDING", "SUSPENDED", None, _seconds(120, 120, 120))
RESUME = Transition(("SUSPENDED",), "RESUMING", "ACTIVE", "UPDATE_FAILED", _seconds(300, 300, 300))


def check_status(resource: AnyResource, allowed: tuple[str, ...]) -> None:
    if resource.status not in allowed:
        message = f"The {resource.noun} {resource.name} is {resource.status}, but must be {' or '.join(allowed)}."
        raise conflict(resource, message)


def check_cluster_allows(cluster: Cluster, transition: Transition) -> None:
    if transition.cluster_must_be:
        check_status(cluster, transition.cluster_must_be)


def check_allowed(resource: AnyResource, transition: Transition) -> None:
    if not isinstance(resource, Cluster):
        check_cluster_allows(resource.cluster, transition)
    check_status(resource, transition.allowed_from)


def identifiers(*resources: AnyResource | None) -> set[str]:
    return {text for resource in resources if resource for text in (resource.id, resource.name, resource.view.arn)}


def accept(
    context: Context,
    resource: AnyResource,
    transition: Transition,
    view: Any = None,
    failure: ErrorInfo | None = None,
    on_success: Callable[[], None] | None = None,
) -> None:
    """Begin what an operation asked for. It ends badly if `failure` says so, or if a test has asked for that."""
    failures = context.state.failures
    subjects = partial(identifiers, resource, resource.cluster)
    if asked := failures.first("pcs", context.operation, context.scope, subjects):
        failures.spend(asked)
        failure = ErrorInfo(code=asked.code, message=asked.message)
    if view and transition is not CREATE:
        _set(resource, modified_at=view.modified_at)
    begin(context.state, resource, transition, view, failure, on_success)


def begin(
    state: State,
    resource: AnyResource,
    transition: Transition,
    view: Any = None,
    failure: ErrorInfo | None = None,
    on_success: Callable[[], None] | None = None,
) -> None:
    """`view` is the configuration that the transition brings, and `on_success` its other effects."""
    ends_in = transition.failure if failure and transition.failure else transition.success

    def arrive() -> None:
        if not failure:
            resource.view = view or resource.view
            if on_success:
                on_success()
        if ends_in == "DELETED":
            _remove(state, resource)
        else:
            _set(resource, status=ends_in, error_info=[failure] if failure else None)
            _follow_on(state, resource)
        _tell_scheduler(resource)

    def finish() -> None:
        resource.pending = None
        try:
            arrive()
        except Exception as error:
            fault = ErrorInfo(code="InternalFailure", message=report_fault(error))
            _set(resource, status=transition.failure or transition.success, error_info=[fault])
            resource.cluster.region.creating.discard(resource)
        while resource.watchers:
            resource.watchers.pop(0)()

    timer = state.timeline.after(state.duration(transition.realistic_seconds[type(resource)]), finish)
    resource.pending = Pending[Any](ends_in, timer, view)
    _set(resource, status=transition.during)
    if isinstance(resource, Cluster):
        for child in resource.children:
            _follow_cluster(state, child)


def suspend_if_past_grace(state: State, cluster: Cluster) -> None:
    """End of life suspends a cluster once for each version, so that a resumed one stays up."""
    version = cluster.view.scheduler.version
    due = state.settings.enforce_eol and state.timeline.now >= versions.grace_ends(version)
    if due and cluster.suspended_for_version != version and cluster.status in SUSPEND.allowed_from:
        cluster.suspended_for_version = version
        begin(state, cluster, SUSPEND)


def watch_end_of_life(state: State) -> None:
    for version in versions.VERSIONS:
        state.timeline.on_date(versions.grace_ends(version), lambda: enforce_end_of_life(state))


def enforce_end_of_life(state: State) -> None:
    for cluster in state.clusters():
        suspend_if_past_grace(state, cluster)


def _set(resource: Any, **members: Any) -> None:
    resource.view = resource.view.but(**members)


def _follow_on(state: State, resource: AnyResource) -> None:
    if isinstance(resource, Cluster):
        resource.region.creating.discard(resource)
        suspend_if_past_grace(state, resource)
        return
    if isinstance(resource, Group):
        fleet.follow_group(state, resource)
    _follow_cluster(state, resource)


def _follow_cluster(state: State, child: Group | Queue) -> None:
    """A child that is busy when its cluster is suspended or resumed follows as soon as it is free."""
    cluster_status = child.cluster.status
    if cluster_status in (SUSPEND.during, SUSPEND.success):
        if child.status in SUSPEND.allowed_from:
            begin(state, child, SUSPEND)
    elif child.status in RESUME.allowed_from:
        begin(state, child, RESUME)


def _remove(state: State, resource: AnyResource) -> None:
    if isinstance(resource, Cluster):
        resource.region.clusters.remove(resource)
        state.end_meter(resource)
        state.journal.append(ClusterDeleted(state.timeline.now, resource))
        state.account.release_address(resource.region.scope, resource.interface.subnet_id, resource.interface.address)
        shortages.retry_now(state)
    elif isinstance(resource, Group):
        fleet.shut_down(state, resource, "NODE_GROUP_DELETION")
        resource.cluster.groups.remove(resource)
        state.journal.append(GroupChanged(state.timeline.now, resource))
    else:
        resource.cluster.queues.remove(resource)
        _tell_scheduler(resource)
        fleet.follow_queue_deletion(state, resource)


def _tell_scheduler(resource: AnyResource) -> None:
    if workload := resource.cluster.workload:
        workload.cluster_changed()
