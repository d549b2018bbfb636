"""One emulated world and its lock."""

import threading
from collections.abc import Callable
from functools import partial

from pcs_emulator.account import backends
from pcs_emulator.account.gateway import Gateway
from pcs_emulator.account.lookups import MotoAccount
from pcs_emulator.service import lifecycle, versions
from pcs_emulator.service.state import State
from pcs_emulator.settings import Settings


class World:
    """All that a reset throws away."""

    def __init__(self, settings: Settings) -> None:
        self.state = State(settings, MotoAccount())
        self.gateway = Gateway(self.state)
        self.ended = threading.Event()
        for version in versions.VERSIONS:
            self.state.timeline.on_date(
                versions.grace_ends(version), partial(lifecycle.enforce_end_of_life, self.state)
            )


class Core:
    """`with core as world:` takes the lock and applies every deadline that is due."""

    def __init__(self, settings: Settings) -> None:
        self._initial_settings = settings
        self._lock = threading.Condition()
        self._world = World(settings)
        self.after_reset: Callable[[], None] = lambda: None

    def __enter__(self) -> World:
        self._lock.acquire()
        try:
            self._world.state.timeline.catch_up()
        except BaseException:
            self._lock.release()
            raise
        return self._world

    def __exit__(self, *exception: object) -> None:
        self._lock.release()

    def settle(self) -> None:
        with self as world:
            world.state.timeline.settle()

    def clear(self) -> None:
        with self._lock:
            old, self._world = self._world, World(self._initial_settings)
            old.ended.set()
            if old.gateway.was_used:
                backends.reset()

    def reset(self) -> None:
        self.clear()
        self.after_reset()
