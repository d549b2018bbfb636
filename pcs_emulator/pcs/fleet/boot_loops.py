"""Boots that a test has asked to fail, and loops of failing boots that nobody would see."""

from pcs_emulator.pcs.fleet import instances
from pcs_emulator.pcs.store.capacity import FailingBoots
from pcs_emulator.pcs.store.records import Group
from pcs_emulator.pcs.store.state import State

REPORTED_SECONDS = 7 * 86_400  # How much of a boot loop one jump of the clock reports to logs and rules.
LASTING_FAILURES = 5000  # With more to come, a group's nodes are taken never to join.
MOST_FAILURES_WHILE_SETTLING = 1000


def _failing_boots(state: State, group: Group) -> FailingBoots | None:
    for name in (group.id, group.view.arn, group.name):
        if boots := state.failing_boots.get(name):
            return boots
    return None


def take_failure(state: State, group: Group) -> bool:
    """Whether the boot that begins now is to fail."""
    if not (boots := _failing_boots(state, group)):
        return False
    boots.times -= 1
    if not boots.times:
        del state.failing_boots[boots.node_group]
    return True


def will_last(state: State, group: Group) -> bool:
    boots = _failing_boots(state, group)
    return bool(boots and boots.times > LASTING_FAILURES)


def must_pause(state: State, group: Group) -> bool:
    """Asked when a static node fails to join. Settling cannot skip boots, since it does not know where it will end."""
    if not (state.job_settlers and group.keeps_failing_to_join):
        return False
    state.static_failures_while_settling += 1
    return state.static_failures_while_settling > MOST_FAILURES_WHILE_SETTLING


def take_unseen(state: State, group: Group, cycle: int, is_hindered: bool) -> int:
    """Take the failing boots that a long jump of the clock would leave no trace of, so that they cost nothing."""
    if _may_get_jobs(group) or state.capacity.waiting or not state.timeline.is_settled:
        return 0
    is_reported = state.account.has_listeners(group.scope)
    seen = REPORTED_SECONDS if is_reported else 2 * instances.LISTED_SECONDS
    count = int((state.timeline.seconds_ahead - seen) // cycle)
    if count < 1:
        return 0
    if is_hindered:
        return count
    boots = _failing_boots(state, group)
    # With fewer left, the order in which the nodes use them up would show.
    if not boots or boots.times < (count + 8) * len(group.nodes):
        return 0
    boots.times -= count
    return count


def _may_get_jobs(group: Group) -> bool:
    cluster = group.cluster
    if not (cluster.workload and cluster.workload.has_unfinished_jobs):
        return False
    return any(queue.uses(group.id) for queue in cluster.queues)
