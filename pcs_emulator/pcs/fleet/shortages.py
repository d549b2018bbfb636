"""When a group that could not launch tries again."""

from collections.abc import Callable, Iterable

from pcs_emulator.pcs.fleet import instances
from pcs_emulator.pcs.store.records import Group, Instance, Retry
from pcs_emulator.pcs.store.state import State

FIRST_RETRY_SECONDS = 60
AWAITED_RETRIES = 8  # For how many in a row `settle(jobs=True)` waits, if there is room for some instances.
_MOST_DOUBLINGS = 20
_MOST_FUTILE_WAKES = 3


def wait(
    state: State, group: Group, seconds: float, action: Callable[[], None], run_out: Callable[[], None] | None = None
) -> None:
    """`action` is the retry. `run_out` takes its place if nothing wakes the group earlier."""
    if group.retry:
        state.timeline.cancel(group.retry.timer)
    state.capacity.waiting[group] = None
    group.retry = Retry(state.timeline.after(seconds, run_out or action, in_background=True), action)


def back_off(state: State, group: Group, action: Callable[[], None]) -> None:
    """Whatever could help wakes the group, so the waits can double, and a year costs twenty retries."""

    def run_out() -> None:
        group.futile_wakes = 0
        action()

    wait(state, group, FIRST_RETRY_SECONDS * 2 ** min(group.failed_retries, _MOST_DOUBLINGS), action, run_out)
    group.failed_retries += 1


def stop_waiting(state: State, group: Group) -> None:
    if group.retry:
        state.timeline.cancel(group.retry.timer)
    state.capacity.waiting.pop(group, None)
    group.retry = None
    group.awaits_reservation = False


def wake(state: State, group: Group) -> None:
    if group.retry and state.timeline.seconds_left(group.retry.timer):
        wait(state, group, 0, group.retry.action)


def retry_now(state: State) -> None:
    """Something has changed that a launch may have been waiting for."""
    for group in list(state.capacity.waiting):
        _start_afresh(state, group)


def retry_if_there_is_room(state: State, groups: Iterable[Group]) -> None:
    for group in groups:
        if group.retry and instances.could_launch(state, group):
            _start_afresh(state, group)


def _start_afresh(state: State, group: Group) -> None:
    group.failed_retries = 0
    group.futile_wakes = 0
    wake(state, group)


def offer_capacity(state: State, ended: Instance, has_idled_out: bool) -> None:
    """A job that needs more instances than there are launches some, in vain. Their end must not keep it at that."""
    if not (has_idled_out and ended.is_unused):
        retry_if_there_is_room(state, list(state.capacity.waiting))
        return
    ended.group.futile_wakes = _MOST_FUTILE_WAKES
    for group in list(state.capacity.waiting):
        if group.futile_wakes < _MOST_FUTILE_WAKES and instances.could_launch(state, group):
            group.futile_wakes += 1
            wake(state, group)


def may_end(state: State, group: Group) -> bool:
    """Whether time alone could end the group's shortage."""
    if not group.retry:
        return False
    if group.awaits_reservation or state.capacity.spare:
        return True
    return group.failed_retries <= AWAITED_RETRIES and instances.could_launch(state, group)
