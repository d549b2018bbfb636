"""The present World and its lock."""

import threading
from collections.abc import Callable
from contextlib import suppress

from pcs_emulator.account.moto.space import Ownership, is_mock_active
from pcs_emulator.core.world import World
from pcs_emulator.kernel import timeline
from pcs_emulator.kernel.outside import current_work
from pcs_emulator.kernel.settings import Settings


class Core:
    """`with core as world:` takes the lock and applies every deadline that is due."""

    def __init__(self, settings: Settings, ownership: Ownership = "private") -> None:
        self._initial_settings = settings
        self._lock = threading.Condition()
        self._resetting_thread: int | None = None
        # Set by whoever serves this core:
        self.endpoint_url: Callable[[], str] = str
        self.fill: Callable[[], None] = lambda: None  # Makes what a new world starts with.
        self._world = self._new_world(ownership)

    def __enter__(self) -> World:
        self._lock.acquire()
        try:
            if self._resetting_thread:
                self._lock.wait_for(self._may_see_the_world)
            self._world.state.timeline.catch_up()
        except BaseException:
            self._lock.release()
            raise
        return self._world

    def __exit__(self, *exception: object) -> None:
        self._lock.release()

    def _may_see_the_world(self) -> bool:
        """A world that is still being filled is seen by nobody but its own custom resources."""
        is_filler = self._resetting_thread in (None, threading.get_ident())
        return is_filler or current_work.get() in self._world.outside.unfinished

    def send_deliveries(self) -> None:
        """For whoever has just let go of the lock."""
        waiting = self._world.space.deliveries
        while waiting:
            with suppress(IndexError):  # Another thread took the last one.
                waiting.pop(0)()

    def settle(self, jobs: bool = False) -> None:
        with self as world:
            clock = world.state.timeline
            last_step = clock.steps + timeline.MAX_STEPS
            while not world.ended.is_set():
                if clock.steps >= last_step:
                    raise timeline.TooManySteps
                if world.space.deliveries and not world.outside.is_busy:  # What they cause is part of settling.
                    world.outside.start(self.send_deliveries, lambda _: None, str)
                if world.outside.is_busy:
                    world.outside.wait()
                elif not clock.skip_to_next_deadline(jobs and clock.is_settled and world.state.has_jobs_under_way):
                    return

    def needed(self) -> list[set[tuple[str, str]]]:
        """The permissions that calls have needed. It does not move the clock, so it cannot fail."""
        with self._lock:
            return [set(grants) for grants in self._world.chain.needed.values()]

    def end(self) -> None:
        """Stop whatever still runs or waits for this world. It needs no lock, so a busy emulator can be stopped."""
        self._world.outside.end()

    def reset(self, ownership: Ownership | None = None) -> None:
        """Others see the old world or the new one filled. If filling fails, the old one stays."""
        with self._lock:
            self._lock.wait_for(lambda: not self._resetting_thread)
            old = self._world
            if old.space.ownership == "borrowed" and not is_mock_active():
                ownership = ownership or "private"
            self._world = self._new_world(ownership or old.space.ownership)
            self._resetting_thread = threading.get_ident()
            try:
                self.fill()
            except BaseException:
                old, self._world = self._world, old
                raise
            finally:
                self._resetting_thread = None
                self._lock.notify_all()
                old.close()

    def _new_world(self, ownership: Ownership) -> World:
        return World(self._initial_settings, ownership, self._lock, lambda: self.endpoint_url())
