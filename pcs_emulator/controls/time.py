"""The clock, and suspension."""

from typing import Annotated

from pydantic import Field

from pcs_emulator.controls.control import Text, control
from pcs_emulator.controls.naming import check_status, find
from pcs_emulator.controls.results import Time, as_time
from pcs_emulator.core.lock import Core
from pcs_emulator.core.world import World
from pcs_emulator.kernel.errors import ControlError
from pcs_emulator.pcs import lifecycle
from pcs_emulator.pcs.store.records import Cluster


@control("GET", member="time")
def clock(world: World) -> Time:
    return as_time(world.state.timeline.now)


@control("POST", member="time")
def advance(world: World, seconds: Annotated[float, Field(ge=0)]) -> Time:
    return _advance_by(world, seconds)


def _advance_by(world: World, seconds: float) -> Time:
    if not world.state.timeline.can_reach(seconds):
        raise ControlError(f"seconds: {seconds} would take the clock past the year 9000.")
    world.state.timeline.advance(seconds)
    return as_time(world.state.timeline.now)


@control("POST", member="time")
def settle(core: Core, jobs: bool = False) -> Time:
    core.settle(jobs)
    return clock.run(core, {})


@control("POST", member="time")
def step(world: World) -> Time:
    """The page's. What is due next may have changed since it last looked."""
    return _advance_by(world, world.state.timeline.seconds_to_next_deadline or 0)


@control("POST", member="time")
def pause_clock(world: World) -> Time:
    world.state.timeline.is_paused = True
    return as_time(world.state.timeline.now)


@control("POST", member="time")
def resume_clock(world: World) -> Time:
    world.state.timeline.is_paused = False
    return as_time(world.state.timeline.now)


@control("POST")
def suspend(world: World, cluster: Text) -> None:
    _move_cluster(world, cluster, lifecycle.SUSPEND)


@control("POST")
def resume(world: World, cluster: Text) -> None:
    _move_cluster(world, cluster, lifecycle.RESUME)


def _move_cluster(world: World, name: str, transition: lifecycle.Transition) -> None:
    cluster = find(world.state, Cluster, name)
    check_status(cluster, transition.allowed_from)
    lifecycle.begin(world.state, cluster, transition)
