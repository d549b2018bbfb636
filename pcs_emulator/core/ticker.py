"""The one thing that ticks. It lets a receiver of HTTP requests hear of what the wall clock brings about."""

import threading

from pcs_emulator.core.world import World
from pcs_emulator.kernel.log import report_fault
from pcs_emulator.kernel.timeline import TooManySteps

_SECONDS_APART = 0.1


def start(world: World, lock: threading.Condition) -> None:
    """It ends with the world."""
    threading.Thread(target=_run, args=[world, lock], name="pcs-ticker", daemon=True).start()


def _run(world: World, lock: threading.Condition) -> None:
    while not world.ended.wait(_SECONDS_APART):
        with lock:
            if _is_needed(world):
                _tick(world)


def _is_needed(world: World) -> bool:
    """Requests that wait already belong to the call that caused them, which is about to send them."""
    is_running = not (world.ended.is_set() or world.state.timeline.manual)
    return is_running and world.gateway.is_heard_outside and not world.space.deliveries.needs_a_sender


def _tick(world: World) -> None:
    try:
        world.state.timeline.catch_up()
        world.gateway.send_reports()
    except TooManySteps:
        pass  # The next call is told.
    except Exception as error:
        report_fault(error)
    world.send_deliveries_aside()
