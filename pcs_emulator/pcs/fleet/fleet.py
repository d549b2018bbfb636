"""Keeps the instances behind a group's nodes in line with what is wanted: the minimum, jobs and `scale`."""

from collections.abc import Callable
from functools import partial

from pcs_emulator.kernel.timeline import Timer
from pcs_emulator.pcs.fleet import instances, joining
from pcs_emulator.pcs.store.facts import GroupChanged
from pcs_emulator.pcs.store.records import FAILED_TO_JOIN, Group, Instance, Node, Queue
from pcs_emulator.pcs.store.state import State

BOOT_SECONDS = 150
POWER_DOWN_SECONDS = 10
DOWN_SECONDS = 60  # For how long jobs avoid a node that has failed to join.
FIRST_RETRY_SECONDS = 60
REPORTED_SECONDS = 7 * 86_400  # How much of a boot loop one jump of the clock reports to logs and rules.
# Changing any of these members replaces the group's instances.
_MADE_FROM = {
    "custom_launch_template",
    "iam_instance_profile_arn",
    "instance_health_checks",
    "launch_template_mode",
    "node_lifecycle_actions",
    "purchase_option",
}
_ENDS_FOR = {"EC2_HEALTH_CHECK_FAILED": "UNHEALTHY_NODE"}


def follow_group(state: State, group: Group) -> None:
    """For a group that has finished a transition."""
    if group.status == "SUSPENDED":
        shut_down(state, group, "SCHEDULER_REQUESTED")
    if group.status != "ACTIVE":
        return
    most = group.view.scaling_configuration.max_instance_count
    surplus = group.nodes[most:]
    group.nodes = group.nodes[:most]
    for node in surplus:
        _terminate(state, node, "NODE_GROUP_UPDATE")
        _count(state, node)
    group.nodes += [Node(group, number) for number in range(len(group.nodes) + 1, most + 1)]
    made_from = (group.launch, group.view.model_dump(include=_MADE_FROM))
    for instance in group.instances:
        if made_from != group.nodes_made_from or instance.subnet_id not in group.view.subnet_ids:
            instances.move(state, instance, "PENDING_REPLACEMENT", "NODE_GROUP_UPDATE")
    if made_from != group.nodes_made_from:
        state.journal.append(GroupChanged(state.timeline.now, group))
    group.nodes_made_from = made_from
    group.is_running = True
    group.failed_retries = 0
    reconcile(state, group, is_ready=True)


def reconcile(state: State, group: Group, is_ready: bool = False) -> None:
    """With `is_ready`, a node that had no instance needs no time to boot."""
    _stop_retrying(state, group)
    reservation = instances.reservation_of(state, group)
    if reservation and reservation.state(state.timeline.now) == "scheduled":
        group.awaits_reservation = True
        _retry_after(state, group, reservation.start - state.timeline.now)
    for node in group.nodes:
        reconcile_node(state, node, is_ready and not node.instance)


def reconcile_node(state: State, node: Node, is_ready: bool = False) -> None:
    old = node.instance
    if old and old.status == "PENDING_REPLACEMENT" and not (node.job_count and old.has_joined):
        _terminate(state, node, _ENDS_FOR.get(old.reason, old.reason))
    is_wanted = node.is_static or node.job_count > 0
    if is_wanted and not node.instance and node.group.is_running and not node.group.awaits_reservation:
        power_up(state, node, is_ready)
    if node.is_static or node.job_count:
        _stop_idling(state, node)
    elif node.instance and node.instance.has_joined and not node.idle_timer:
        _start_idling(state, node)
    _count(state, node)
    if workload := node.group.cluster.workload:
        workload.node_changed(node)


def _count(state: State, node: Node) -> None:
    kind = "pending" if node.is_static and node.group.is_running else None
    if node.instance:
        kind = "utilized" if node.job_count else "idle"
    if kind != node.counted_as:
        node.group.cluster.meter.move(state.timeline.now, node.counted_as, kind)
        node.counted_as = kind


def scale(state: State, group: Group, count: int) -> None:
    """Jobs have just run on `count` nodes: those are up, and the ones above the minimum start to idle."""
    for node in group.nodes[:count]:
        if not node.instance and not group.awaits_reservation:
            power_up(state, node, is_ready=True)
        _stop_idling(state, node)
        reconcile_node(state, node)


def lose(state: State, node: Node, reason: str) -> None:
    """The instance ends now, whatever runs on it. A static node gets another."""
    _terminate(state, node, reason)
    reconcile_node(state, node)


def replace(state: State, instance: Instance, reason: str) -> None:
    """The instance ends once its jobs have."""
    instances.move(state, instance, "PENDING_REPLACEMENT", reason)
    reconcile_node(state, instance.node)


def shut_down(state: State, group: Group, reason: str) -> None:
    group.is_running = False
    _stop_retrying(state, group)
    for node in group.nodes:
        lose(state, node, reason)


def follow_queue_deletion(state: State, queue: Queue) -> None:
    for group in queue.cluster.groups:
        if queue.uses(group.id) and not any(other.uses(group.id) for other in queue.cluster.queues):
            for instance in group.instances:
                lose(state, instance.node, "SCHEDULER_REQUESTED")


def retry_now(state: State, besides: Group | None = None) -> None:
    """Something has changed that a launch may have been waiting for."""
    for group in list(state.capacity.waiting):
        if group is not besides and group.retry and state.timeline.seconds_left(group.retry):
            group.failed_retries = 0
            _retry_after(state, group, 0)


def _retry_after(state: State, group: Group, seconds: float) -> None:
    state.timeline.cancel(group.retry)
    state.capacity.waiting[group] = None
    group.retry = state.timeline.after(seconds, partial(reconcile, state, group), in_background=True)


def _stop_retrying(state: State, group: Group) -> None:
    state.timeline.cancel(group.retry)
    state.capacity.waiting.pop(group, None)
    group.retry = None
    group.awaits_reservation = False


def power_up(state: State, node: Node, is_ready: bool) -> None:
    group = node.group
    state.timeline.cancel(node.pause)
    node.pause = None
    launched = instances.launch(state, node)
    if isinstance(launched, Instance):
        node.reason = None
        _boot(state, launched, is_ready)
        return
    node.obstacle = launched.cause
    node.reason = f"Failed to launch backing instance (Error Code: {launched.error_code})"
    if not group.retry:
        # Whatever could help calls `retry_now`, so the waits can double, and a year costs twenty retries.
        _retry_after(state, group, FIRST_RETRY_SECONDS * 2 ** min(group.failed_retries, 20))
        group.failed_retries += 1
        if workload := group.cluster.workload:
            for other in group.nodes:  # None of them is worth trying until the retry.
                workload.node_changed(other)
    if node.job_count and group.cluster.workload:
        group.cluster.workload.node_lost(node, had_joined=False)


def _boot(state: State, instance: Instance, is_ready: bool) -> None:
    reservation = instances.reservation_of(state, instance.group)
    if reservation and reservation.is_block and reservation.end:
        expire = partial(lose, state, instance.node, "EXTERNALLY_TERMINATED")
        _after(state, instance, reservation.end - state.timeline.now, expire)
    _try_to_join(state, instance, is_ready)


def _after(
    state: State, instance: Instance, seconds: float, action: Callable[[], None], is_awaited: bool = False
) -> Timer:
    timer = state.timeline.after(seconds, action, in_background=not is_awaited)
    instance.timers.append(timer)
    return timer


def _try_to_join(state: State, instance: Instance, is_ready: bool) -> None:
    obstacle = joining.obstacle(state, instance)
    give_up = partial(_give_up, state, instance)
    waited = state.timeline.now - instance.launched_at
    instance.node.obstacle = obstacle.cause if obstacle else None
    if instance.status == "LAUNCHED" and (not obstacle or obstacle.has_registered):
        instances.move(state, instance, "REGISTERED", "REGISTER_SUCCESS")
    if obstacle:
        state.hindered[instance] = _after(state, instance, max(0, obstacle.seconds - waited), give_up)
    elif name := _failing_name(state, instance.group):
        state.failing_boots[name] -= 1
        _after(state, instance, joining.JOIN_TIMEOUT_SECONDS - waited, give_up)
    elif is_ready:
        _join(state, instance)
    else:
        _after(state, instance, state.duration(BOOT_SECONDS), partial(_finish_boot, state, instance), is_awaited=True)


def follow_account(state: State) -> None:
    """Something may have been mended. An instance keeps trying, so it joins as soon as it can."""
    state.unchecked.review()
    for group in [group for group in state.capacity.waiting if group.lacks_a_part]:
        if not all(instances.deleted_part(state, group, subnet_id) for subnet_id in group.view.subnet_ids):
            group.lacks_a_part = False
            _retry_after(state, group, 0)
    unchanged = set()
    for instance, end in list(state.hindered.items()):
        place = (instance.group, instance.subnet_id)
        if place in unchanged:
            continue
        obstacle = joining.obstacle(state, instance)
        if obstacle and obstacle.cause == instance.node.obstacle:
            unchanged.add(place)
            continue
        state.timeline.cancel(end)
        del state.hindered[instance]
        _try_to_join(state, instance, is_ready=False)


def _failing_name(state: State, group: Group) -> str | None:
    return next((name for name in (group.id, group.view.arn, group.name) if state.failing_boots.get(name)), None)


def _join(state: State, instance: Instance) -> None:
    instance.has_joined = True
    instances.move(state, instance, "ACTIVE", "BOOTSTRAP_SUCCESS")


def _finish_boot(state: State, instance: Instance) -> None:
    _join(state, instance)
    reconcile_node(state, instance.node)


def _give_up(state: State, instance: Instance) -> None:
    node = instance.node
    cycle = round(state.timeline.now - instance.launched_at)
    is_hindered = instance in state.hindered
    _terminate(state, node, "BOOTSTRAP_FAILED")
    node.reason = FAILED_TO_JOIN
    if not node.is_static:
        _pause(state, node, DOWN_SECONDS)
    if node.is_static and (skipped := _unseen_boots(state, node.group, cycle, is_hindered)):
        node.group.cluster.streams.skip(skipped, "instance", node.group.id, node.number)
        _pause(state, node, skipped * cycle)
    else:
        reconcile_node(state, node)


def _unseen_boots(state: State, group: Group, cycle: int, is_hindered: bool) -> int:
    """Take the failing boots that a long jump of the clock would leave no trace of, so that they cost nothing."""
    is_reported = state.account.has_listeners(group.scope)
    seen = REPORTED_SECONDS if is_reported else 2 * instances.LISTED_SECONDS
    count = int((state.timeline.seconds_ahead - seen) // cycle)
    has_jobs = group.cluster.workload and group.cluster.workload.has_unfinished_jobs
    if count < 1 or state.capacity.waiting or has_jobs or not state.timeline.is_settled:
        return 0
    if is_hindered:
        return count
    name = _failing_name(state, group)
    # With fewer left, the order in which the nodes use them up would show.
    if not name or state.failing_boots[name] < (count + 8) * len(group.nodes):
        return 0
    state.failing_boots[name] -= count
    return count


def _terminate(state: State, node: Node, reason: str) -> None:
    _stop_idling(state, node)
    if not (instance := node.instance):
        return
    instances.end(state, instance, reason)
    if not node.is_static:
        _pause(state, node, state.duration(POWER_DOWN_SECONDS))
    if node.job_count and node.group.cluster.workload:
        node.group.cluster.workload.node_lost(node, instance.has_joined)
    retry_now(state, besides=node.group)


def _start_idling(state: State, node: Node) -> None:
    power_down = partial(lose, state, node, "SCHEDULER_REQUESTED")
    node.idle_timer = state.timeline.after(node.group.idle_seconds, power_down, in_background=True)


def _stop_idling(state: State, node: Node) -> None:
    state.timeline.cancel(node.idle_timer)
    node.idle_timer = None


def _pause(state: State, node: Node, seconds: float) -> None:
    def resume() -> None:
        node.pause = None
        reconcile_node(state, node)

    state.timeline.cancel(node.pause)
    node.pause = state.timeline.after(seconds, resume, in_background=True)
