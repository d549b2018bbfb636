"""One emulated world and its lock."""

import threading
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from pcs_emulator.account import backends
from pcs_emulator.account.gateway import Gateway
from pcs_emulator.account.lookups import MotoAccount
from pcs_emulator.service import lifecycle, versions
from pcs_emulator.service.account import Scope
from pcs_emulator.service.state import State
from pcs_emulator.settings import Settings

if TYPE_CHECKING:
    from pcs_emulator.cloudformation.formation import Formation
    from pcs_emulator.cloudformation.services import Handler


class World:
    """All that a reset throws away."""

    def __init__(self, core: "Core", settings: Settings) -> None:
        self._core = core
        self.state = State(settings, MotoAccount())
        self.gateway = Gateway(self.state)
        self.formations: dict[Scope, Formation] = {}
        self.custom_resource_handlers: dict[str, Handler] = {}
        self.outside_work = 0
        self.ended = threading.Event()
        self.on_end: set[Callable[[], None]] = set()
        enforce_end_of_life = partial(lifecycle.enforce_end_of_life, self.state)
        for version in versions.VERSIONS:
            self.state.timeline.on_date(versions.grace_ends(version), enforce_end_of_life)

    def formation(self, scope: Scope) -> "Formation":
        if scope not in self.formations:
            from pcs_emulator.cloudformation.formation import Formation

            self.formations[scope] = Formation(self, scope)
        return self.formations[scope]

    def endpoint_url(self) -> str:
        return self._core.endpoint_url()

    def run_outside(self, work: Callable[[], Any], then: Callable[[Any], None]) -> None:
        def run() -> None:
            with self._core:  # The work's time limit should not start while the lock is still busy with its stack.
                if self.ended.is_set():
                    return
            try:
                result = work()
            except Exception as error:
                result = {"Reason": f"The function could not be run: {error!r}"}
            with self._core as world:
                if world is self:
                    self.outside_work -= 1
                    then(result)
                    self.state.timeline.catch_up()
                    self._core.lock.notify_all()

        self.outside_work += 1
        threading.Thread(target=run, name="pcs-custom-resource", daemon=True).start()


class Core:
    """`with core as world:` takes the lock and applies every deadline that is due."""

    def __init__(self, settings: Settings) -> None:
        self._initial_settings = settings
        self.lock = threading.Condition()
        self._world = World(self, settings)
        # Set by whoever serves this core:
        self.endpoint_url: Callable[[], str] = str
        self.after_reset: Callable[[], None] = lambda: None

    def __enter__(self) -> World:
        self.lock.acquire()
        try:
            self._world.state.timeline.catch_up()
        except BaseException:
            self.lock.release()
            raise
        return self._world

    def __exit__(self, *exception: object) -> None:
        self.lock.release()

    def answers_pcs_at_once(self) -> bool:
        """False if a PCS call might first have to step a stack, or wait out an injected delay."""
        return not (self._world.formations or self._world.state.faults.errors)

    def wait_for_custom_resources(self, world: World, seconds: float | None = None) -> None:
        """Gives the lock up meanwhile."""
        self.lock.wait_for(lambda: not world.outside_work or world.ended.is_set(), seconds)

    def settle(self) -> None:
        with self as world:
            while not world.ended.is_set():
                if world.outside_work:
                    self.wait_for_custom_resources(world)
                elif not world.state.timeline.skip_to_next_deadline():
                    return

    def end(self) -> None:
        """Stop whatever still runs or waits for this world. It needs no lock, so a busy emulator can be stopped."""
        self._world.ended.set()
        for stop in list(self._world.on_end):
            stop()

    def clear(self) -> None:
        with self.lock:
            self.end()
            old, self._world = self._world, World(self, self._initial_settings)
            self.lock.notify_all()
            if old.gateway.was_used:
                backends.reset()

    def reset(self) -> None:
        self.clear()
        self.after_reset()
