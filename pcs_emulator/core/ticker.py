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
    were_waiting = False
    while not world.ended.wait(_SECONDS_APART):
        with lock:
            # Requests that have only just come belong to the call that caused them, which is about to send them.
            are_new = world.space.deliveries.needs_a_sender and not were_waiting
            is_running = not (world.ended.is_set() or world.state.timeline.manual)
            if is_running and world.gateway.is_heard_outside and not are_new:
                _tick(world)
            were_waiting = are_new


def _tick(world: World) -> None:
    try:
        world.state.timeline.catch_up()
        world.gateway.send_reports()
    except TooManySteps:
        pass  # The next call is told.
    except Exception as error:
        report_fault(error)
    world.send_deliveries_aside()
