"""Keeps the instances behind a group's nodes in line with what is wanted: the minimum, jobs and `scale`."""

import heapq
from collections.abc import Callable
from functools import partial

from pcs_emulator.kernel.timeline import Timer
from pcs_emulator.pcs.fleet import boot_loops, instances, joining, shortages
from pcs_emulator.pcs.store import phases
from pcs_emulator.pcs.store.facts import GroupChanged
from pcs_emulator.pcs.store.phases import Phase
from pcs_emulator.pcs.store.records import Group, Instance, Node, Queue
from pcs_emulator.pcs.store.state import MOMENT_SECONDS, State

BOOT_SECONDS = 150
POWER_DOWN_SECONDS = 10
SILENT_SECONDS = 100  # Until Slurm marks a node that does not answer.
SLURMD_TIMEOUT_SECONDS = 300  # Until it gives the node up.
DOWN_SECONDS = 300  # For how long jobs avoid a node that was given up.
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
        _leave_phase(state, node)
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
    _reconcile(state, group, is_ready=True)


def _reconcile(state: State, group: Group, is_ready: bool = False) -> None:
    """With `is_ready`, a node that had no instance needs no time to boot."""
    shortages.stop_waiting(state, group)
    group.unlaunched.clear()
    reservation = instances.reservation_of(state, group)
    if reservation and reservation.state(state.timeline.now) == "scheduled":
        group.awaits_reservation = True
        shortages.wait(state, group, reservation.start - state.timeline.now, partial(_reconcile, state, group))
    for node in group.nodes:
        reconcile_node(state, node, is_ready and not node.instance)
    _offer_nodes(group)


def reconcile_node(state: State, node: Node, is_ready: bool = False) -> None:
    old = node.instance
    if old and old.status == "PENDING_REPLACEMENT" and not (node.is_busy and old.has_joined):
        _terminate(state, node, _ENDS_FOR.get(old.reason, old.reason), is_ordered=old.reason == "SCHEDULER_REQUESTED")
    is_wanted = node.is_static or node.job_count > 0
    if is_wanted and node.can_power_up:
        power_up(state, node, is_ready)
    if node.is_static or node.job_count:
        _stop_idling(state, node)
    elif node.is_up and not node.idle_timer:
        _start_idling(state, node)
    _report(state, node)


def _report(state: State, node: Node) -> None:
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
    if kind == "idle" and not node.is_static:
        state.capacity.spare.add(node)
    else:
        state.capacity.spare.discard(node)


def _offer_nodes(group: Group) -> None:
    if group.may_launch and group.cluster.workload:
        group.cluster.workload.group_can_launch(group)


def shut_down(state: State, group: Group, reason: str) -> None:
    group.is_running = False
    shortages.stop_waiting(state, group)
    for node in group.nodes:
        lose(state, node, reason)


def follow_queue_deletion(state: State, queue: Queue) -> None:
    for group in queue.cluster.groups:
        if queue.uses(group.id) and not any(other.uses(group.id) for other in queue.cluster.queues):
            for instance in group.instances:
                lose(state, instance.node, "SCHEDULER_REQUESTED")


# Launching


def scale(state: State, group: Group, count: int) -> None:
    """Jobs have just run on `count` nodes: those are up, and the ones above the minimum start to idle."""
    for node in group.nodes[:count]:
        if node.can_power_up:
            power_up(state, node, is_ready=True)
        _stop_idling(state, node)
        reconcile_node(state, node)


def allocate(state: State, node: Node, at_once: bool) -> None:
    """Slurm has given the node a job. If it is off, PCS launches its instance at once or in a moment."""
    node.explain(None)
    if not (at_once or node.instance or node.phase):
        _enter(state, node, Phase.ASKED_FOR, state.passing(MOMENT_SECONDS), partial(_answer_slurm, state, node))
    reconcile_node(state, node)


def _answer_slurm(state: State, node: Node) -> None:
    if node.can_power_up and not _launch(state, node, is_ready=False):
        _enter(state, node, Phase.LAUNCH_FAILING, state.passing(MOMENT_SECONDS), partial(_abort_boot, state, node))


def _abort_boot(state: State, node: Node) -> None:
    _pass_on_to_powering_down(state, node, Phase.BOOT_ABORTED)
    _take_jobs_off(node)


def power_up(state: State, node: Node, is_ready: bool) -> None:
    _leave_phase(state, node)
    if not _launch(state, node, is_ready):
        _take_jobs_off(node)


def _launch(state: State, node: Node, is_ready: bool) -> bool:
    group = node.group
    launched = instances.launch(state, node)
    if isinstance(launched, Instance):
        if node.reason and not node.mark:
            node.explain(None)
        _boot(state, launched, is_ready)
        return True
    node.obstacle = launched.cause
    node.explain(f"Failed to launch backing instance (Error Code: {launched.error_code})", "root", state.timeline.now)
    if node.is_static:
        heapq.heappush(group.unlaunched, node.number)
    if not group.retry:
        shortages.back_off(state, group, partial(_retry, state, group))
    return False


def _retry(state: State, group: Group) -> None:
    """After one failure the rest would fail too, so a retry costs the same for a group of any size."""
    shortages.stop_waiting(state, group)
    while group.unlaunched and not group.retry:
        reconcile_node(state, group.nodes[heapq.heappop(group.unlaunched) - 1])
    _offer_nodes(group)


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


# Joining


def _try_to_join(state: State, instance: Instance, is_ready: bool) -> None:
    obstacle = joining.obstacle(state, instance)
    give_up = partial(_give_up, state, instance)
    waited = state.timeline.now - instance.launched_at
    instance.node.obstacle = obstacle.cause if obstacle else None
    if instance.status == "LAUNCHED" and (not obstacle or obstacle.has_registered):
        instances.move(state, instance, "REGISTERED", "REGISTER_SUCCESS")
    if obstacle:
        instance.boot = _after(state, instance, max(0, obstacle.seconds - waited), give_up)
        state.hindered[instance] = instance.boot
    elif boot_loops.take_failure(state, instance.group):
        instance.fails_to_boot = True
        instance.boot = _after(state, instance, joining.JOIN_TIMEOUT_SECONDS - waited, give_up)
    elif is_ready:
        _join(state, instance)
    else:
        finish = partial(_finish_boot, state, instance)
        instance.boot = _after(state, instance, state.duration(BOOT_SECONDS), finish, is_awaited=True)


def follow_account(state: State) -> None:
    """Something may have been mended. An instance keeps trying, so it joins as soon as it can."""
    state.unchecked.review()
    for group in [group for group in state.capacity.waiting if group.lacks_a_part]:
        if not all(instances.deleted_part(state, group, subnet_id) for subnet_id in group.view.subnet_ids):
            group.lacks_a_part = False
            shortages.wake(state, group)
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


def _join(state: State, instance: Instance) -> None:
    instance.has_joined = True
    instance.group.keeps_failing_to_join = False
    instance.node.joined_at = state.timeline.now
    instance.node.last_busy_at = state.timeline.now
    instances.move(state, instance, "ACTIVE", "BOOTSTRAP_SUCCESS")


def _finish_boot(state: State, instance: Instance) -> None:
    _join(state, instance)
    reconcile_node(state, instance.node)


def _give_up(state: State, instance: Instance) -> None:
    node = instance.node
    cycle = round(state.timeline.now - instance.launched_at)
    is_hindered = instance in state.hindered
    node.group.keeps_failing_to_join = is_hindered or boot_loops.will_last(state, node.group)
    _end_instance(state, node, "BOOTSTRAP_FAILED")
    node.explain("ResumeTimeout reached", "slurm", state.timeline.now)
    if not node.is_static:
        _enter(state, node, Phase.FAILED_TO_JOIN, DOWN_SECONDS)
    _take_jobs_off(node, has_timed_out=True)
    if node.is_static and (skipped := boot_loops.take_unseen(state, node.group, cycle, is_hindered)):
        node.group.cluster.streams.skip(skipped, "instance", node.group.id, node.number)
        _enter(state, node, Phase.FAILED_TO_JOIN, skipped * cycle)
    elif node.is_static and boot_loops.must_pause(state, node.group):
        state.after_settling[node] = partial(_start_again, state, node)
        _report(state, node)
    else:
        reconcile_node(state, node)


def _start_again(state: State, node: Node) -> None:
    """Its group may have been changed or deleted in the meantime."""
    if node.group.is_running and node in node.group.nodes[node.number - 1 : node.number]:
        reconcile_node(state, node)


# Ending


def lose(state: State, node: Node, reason: str) -> None:
    """The instance ends now, whatever runs on it. A static node gets another."""
    workload = node.group.cluster.workload
    if reason == "EXTERNALLY_TERMINATED" and node.is_up and node.job_count and workload:
        _end_instance(state, node, reason)
        _enter(state, node, Phase.SILENT, state.passing(SILENT_SECONDS), partial(_miss, state, node))
        workload.node_fell_silent(node)
    else:
        _terminate(state, node, reason)
    reconcile_node(state, node)


def _miss(state: State, node: Node) -> None:
    seconds = state.passing(SLURMD_TIMEOUT_SECONDS - SILENT_SECONDS)
    _enter(state, node, Phase.NOT_RESPONDING, seconds, partial(_set_down, state, node))


def _set_down(state: State, node: Node) -> None:
    node.explain("Not responding", "slurm", state.timeline.now)
    _enter(state, node, Phase.LOST, state.duration(DOWN_SECONDS))
    _take_jobs_off(node, has_timed_out=True)


def replace(state: State, instance: Instance, reason: str) -> None:
    """The instance ends once its jobs have."""
    instances.move(state, instance, "PENDING_REPLACEMENT", reason)
    reconcile_node(state, instance.node)


def force_down(state: State, node: Node) -> None:
    """An administrator wants it off, whatever runs on it."""
    _terminate(state, node, "SCHEDULER_REQUESTED", is_ordered=True)
    reconcile_node(state, node)


def resume(state: State, node: Node) -> None:
    """An administrator has put it back into service."""
    if node.is_up:
        _enter(state, node, Phase.RESUMED, state.passing(MOMENT_SECONDS))
    elif node.phase in phases.RESTING:
        _leave_phase(state, node)
    reconcile_node(state, node)


def _terminate(state: State, node: Node, reason: str, is_ordered: bool = False) -> None:
    """With `is_ordered`, an administrator asked Slurm to power the node down, which shows first."""
    if not (node.instance or node.phase in phases.KEEPING_JOBS):
        return
    was_up = node.is_up
    _end_instance(state, node, reason)
    if node.is_static:
        _leave_phase(state, node)
    elif is_ordered:
        _pass_on_to_powering_down(state, node, Phase.TOLD_TO_POWER_DOWN if was_up else Phase.BOOT_ABORTED)
    else:
        _power_down(state, node)
    _take_jobs_off(node)


def _end_instance(state: State, node: Node, reason: str) -> None:
    has_idled_out = reason == "SCHEDULER_REQUESTED" and not node.job_count
    _stop_idling(state, node)
    if instance := node.instance:
        instances.end(state, instance, reason)
        shortages.offer_capacity(state, instance, has_idled_out)


def _take_jobs_off(node: Node, has_timed_out: bool = False) -> None:
    if node.job_count and node.group.cluster.workload:
        node.group.cluster.workload.node_lost(node, has_timed_out)


def _pass_on_to_powering_down(state: State, node: Node, first: Phase) -> None:
    _enter(state, node, first, state.passing(2 * MOMENT_SECONDS), partial(_power_down, state, node))


def _power_down(state: State, node: Node) -> None:
    _enter(state, node, Phase.POWERING_DOWN, state.duration(POWER_DOWN_SECONDS))


def _start_idling(state: State, node: Node) -> None:
    power_down = partial(lose, state, node, "SCHEDULER_REQUESTED")
    node.idle_timer = state.timeline.after(node.group.idle_seconds, power_down, in_background=True)


def _stop_idling(state: State, node: Node) -> None:
    state.timeline.cancel(node.idle_timer)
    node.idle_timer = None


def _enter(state: State, node: Node, phase: Phase, seconds: float, then: Callable[[], None] | None = None) -> None:
    def finish() -> None:
        _leave_phase(state, node)
        if then:
            then()
        reconcile_node(state, node)

    _leave_phase(state, node)
    node.phase = phase
    node.phase_timer = state.timeline.after(seconds, finish, in_background=phase in phases.RESTING)
    node.group.nodes_in_a_phase += 1


def _leave_phase(state: State, node: Node) -> None:
    if node.phase:
        state.timeline.cancel(node.phase_timer)
        node.phase = None
        node.group.nodes_in_a_phase -= 1
