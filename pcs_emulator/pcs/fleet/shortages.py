"""When a group that could not launch tries again."""

from collections.abc import Callable, Iterable

from pcs_emulator.pcs.fleet import instances
from pcs_emulator.pcs.store.records import Group, Instance, Retry
from pcs_emulator.pcs.store.state import State

FIRST_RETRY_SECONDS = 60
AWAITED_RETRIES = 8  # For how many in a row `settle(jobs=True)` waits, if there is room for some instances.
_MOST_DOUBLINGS = 20


def wait(state: State, group: Group, seconds: float, action: Callable[[], None]) -> None:
    if group.retry:
        state.timeline.cancel(group.retry.timer)
    state.capacity.waiting[group] = None
    group.retry = Retry(state.timeline.after(seconds, action, in_background=True), action)


def back_off(state: State, group: Group, action: Callable[[], None]) -> None:
    """Whatever could help wakes the group, so the waits can double, and a year costs twenty retries."""
    wait(state, group, FIRST_RETRY_SECONDS * 2 ** min(group.failed_retries, _MOST_DOUBLINGS), action)
    group.failed_retries += 1


def stop_waiting(state: State, group: Group) -> None:
    if group.retry:
        state.timeline.cancel(group.retry.timer)
    state.capacity.waiting.pop(group, None)
    group.retry = None
    group.awaits_reservation = False
    group.has_wasted = False


def wake(state: State, group: Group) -> None:
    if group.retry and state.timeline.seconds_left(group.retry.timer):
        wait(state, group, 0, group.retry.action)


def retry_now(state: State) -> None:
    """Something has changed that a launch may have been waiting for."""
    for group in list(state.capacity.waiting):
        group.failed_retries = 0
        wake(state, group)


def retry_if_there_is_room(state: State, groups: Iterable[Group]) -> None:
    for group in groups:
        if group.retry and instances.could_launch(state, group):
            group.failed_retries = 0
            wake(state, group)


def offer_capacity(state: State, ended: Instance, has_idled_out: bool) -> None:
    """A job that needs more instances than there are launches some, in vain. Their end must not set it off again."""
    if not (has_idled_out and ended.is_unused):
        retry_if_there_is_room(state, list(state.capacity.waiting))
        return
    ended.group.has_wasted = True
    for group in list(state.capacity.waiting):
        if not group.has_wasted and instances.could_launch(state, group):
            wake(state, group)


def may_end(state: State, group: Group) -> bool:
    """Whether time alone could end the group's shortage."""
    if not group.retry:
        return False
    if group.awaits_reservation or state.capacity.spare:
        return True
    return group.failed_retries <= AWAITED_RETRIES and instances.could_launch(state, group)
