"""The present World, its lock, and those who share it."""

import itertools
import threading
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pcs_emulator.account.moto.space import Ownership, is_mock_active
from pcs_emulator.core import ticker
from pcs_emulator.core.world import World
from pcs_emulator.kernel import timeline
from pcs_emulator.kernel.outside import current_work
from pcs_emulator.kernel.scope import Origin
from pcs_emulator.kernel.settings import Settings, merged
from pcs_emulator.pcs.fleet import fleet
from pcs_emulator.policy.least import Grant


class Peer(NamedTuple):
    """The other end of a request's socket."""

    address: str
    port: str
    named_host: str  # What it calls the emulator.


current_peer: ContextVar[Peer | None] = ContextVar("current_peer", default=None)


@dataclass(eq=False)
class _Choice:
    """The settings that were asked for through one core."""

    at_start: Mapping[str, Any]
    since_reset: Mapping[str, Any] = field(default_factory=dict)


class Core:
    """`with core as world:` takes the lock and applies every deadline that is due."""

    def __init__(self, settings: Settings, ownership: Ownership = "private") -> None:
        self._lock = threading.Condition()
        self._resetting_thread: int | None = None
        self._choice = _Choice(settings.model_dump())
        self._choices = [self._choice]  # With those of its guests. The later wins.
        # Set by whoever serves this core:
        self.endpoint_url: Callable[[], str] = str
        self.is_redirected: Callable[[Peer | None], bool] = lambda peer: False
        self.before_reset: Callable[[], None] = lambda: None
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
        try:
            self._report_to_outsiders(self._world)
        finally:
            self._lock.release()

    def _report_to_outsiders(self, world: World) -> None:
        """They make no call, so their reports go out as soon as there are any."""
        if not world.gateway.is_heard_outside:
            return
        world.gateway.send_reports()
        if not world.has_ticker:
            world.has_ticker = True
            ticker.start(world, self._lock)

    def _may_see_the_world(self) -> bool:
        """A world that is still being filled is seen by nobody but its own custom resources."""
        is_filler = self._resetting_thread in (None, threading.get_ident())
        return is_filler or current_work.get() in self._world.outside.unfinished

    def origin(self) -> Origin:
        """Of the request or the control that this thread serves."""
        peer = current_peer.get()
        return Origin(peer.named_host if peer else "", self.is_redirected(peer))

    def send_deliveries(self) -> None:
        """For whoever has just let go of the lock."""
        self._world.space.deliveries.send()

    def settle(self, jobs: bool = False) -> None:
        with self as world:
            fleet.follow_account(world.state)  # A control, or moto's own client, may have changed it.
            self.move_clock(world, jobs)

    def move_clock(self, world: World, jobs: bool, is_done: Callable[[], bool] = lambda: False) -> None:
        """Until nothing is under way, unless it is done sooner. The caller holds the lock."""
        clock = world.state.timeline
        last_step = clock.steps + timeline.MAX_STEPS
        with world.state.settling_jobs() if jobs else nullcontext():
            while not (world.ended.is_set() or is_done()):
                if clock.steps >= last_step:
                    raise timeline.TooManySteps
                self._report_to_outsiders(world)
                world.send_deliveries_aside()
                if world.outside.is_busy:
                    world.outside.wait()
                elif not clock.skip_to_next_deadline(jobs and clock.is_settled and world.state.has_jobs_under_way):
                    return

    def needed(self) -> set[Grant]:
        """The permissions that calls have needed. It does not move the clock, so it cannot fail."""
        with self._lock:
            return set().union(*self._world.chain.needed.values())

    def configure(self, changes: Mapping[str, Any]) -> Settings:
        with self as world:
            world.configure(changes)
            for name, value in changes.items():
                choice = self._deciding(name)
                choice.since_reset = merged(choice.since_reset, {name: value})
            return world.state.settings

    def _deciding(self, setting: str) -> _Choice:
        """A change lasts as long as the choice that it overrides, such as a test's marker."""
        for choice in reversed(self._choices):
            if choice is self._choice or setting in choice.at_start:
                return choice
        return self._choice

    def hand_over(self) -> None:
        """moto's state is somebody else's from now on, and no reset clears it."""
        with self._lock:
            self._world.space.ownership = "borrowed"

    def leave(self) -> None:
        """Take back the settings that were asked for through this core. The world goes on for those who share it."""
        with self._lock:
            if self._choice in self._choices:
                self._choices.remove(self._choice)
                self._adopt(self._chosen())

    def end(self) -> None:
        """Stop whatever still runs or waits for this world. It needs no lock, so a busy emulator can be stopped."""
        self._world.outside.end()

    def reset(self, ownership: Ownership | None = None) -> None:
        """Others see the old world or the new one filled. If filling fails, the old one stays."""
        with self._lock:
            self._lock.wait_for(lambda: not self._resetting_thread)
            self.before_reset()
            for choice in self._choices:
                choice.since_reset = {}
            old = self._world
            if old.space.ownership == "borrowed" and not is_mock_active():
                ownership = ownership or "private"
            new = self._new_world(ownership or old.space.ownership)
            self._world = new
            self._resetting_thread = threading.get_ident()
            try:
                self.fill()
            except BaseException:
                self._world = old
                new.close()
                raise
            else:
                old.close()
            finally:
                self._resetting_thread = None
                self._lock.notify_all()

    def _new_world(self, ownership: Ownership) -> World:
        return World(self._chosen(), ownership, self._lock, lambda: self.endpoint_url())

    def _chosen(self) -> Settings:
        settings = Settings()
        for choice in self._choices:
            settings = settings.changed(merged(choice.at_start, choice.since_reset))
        return settings

    def _adopt(self, settings: Settings) -> None:
        """Only what differs, since setting the seed again would restart its ids."""
        present = self._world.state.settings
        if changes := {name: value for name, value in settings if value != getattr(present, name)}:
            with self as world:
                world.configure(changes)


class GuestCore(Core):
    """Its host's world, with these settings on top until it leaves. It clears nothing."""

    def __init__(self, host: Core, settings: Mapping[str, Any]) -> None:
        self._host = host
        self._choice = _Choice(settings)
        with self._lock:
            self._adopt(self._world.state.settings.changed(settings))
            self._choices.append(self._choice)

    def __getattr__(self, name: str) -> Any:
        """The lock, the world and all else that is not set above."""
        return getattr(self._host, name)

    def reset(self, ownership: Ownership | None = None) -> None:
        with self._lock:
            for choice in itertools.dropwhile(lambda earlier: earlier is not self._choice, self._choices):
                choice.since_reset = {}
            self._adopt(self._chosen())
