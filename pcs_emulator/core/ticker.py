"""The one thing that ticks. It lets a receiver of HTTP requests hear of what the wall clock brings about."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from pcs_emulator.core.world import World
from pcs_emulator.kernel.timeline import TooManySteps

_SECONDS_APART = 0.1


def start(world: World, lock: threading.Condition) -> None:
    """It ends with the world."""
    threading.Thread(target=_run, args=[world, lock], name="pcs-ticker", daemon=True).start()


def _run(world: World, lock: threading.Condition) -> None:
    while not world.ended.wait(_SECONDS_APART):
        with lock, suppress(TooManySteps):
            if _is_needed(world):
                _tick(world)


def _is_needed(world: World) -> bool:
    """Requests that wait already belong to the call that caused them, which returns once it has sent them."""
    is_in_other_hands = world.space.deliveries or world.outside.is_busy
    is_running = not (world.ended.is_set() or world.state.timeline.manual)
    return is_running and world.gateway.is_heard_outside and not is_in_other_hands


def _tick(world: World) -> None:
    world.state.timeline.catch_up()
    world.gateway.send_reports()
    if requests := list(world.space.deliveries):
        world.space.deliveries.clear()
        world.outside.start(partial(_send, requests), lambda _: None, str)  # So that settling waits for them.


def _send(requests: list[Callable[[], None]]) -> None:
    for send in requests:
        send()
