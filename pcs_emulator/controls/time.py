"""The clock, and suspension."""

from typing import Annotated, Any

from pydantic import Field

from pcs_emulator.controls.naming import check_status, find
from pcs_emulator.controls.table import Nothing, OnCluster, control
from pcs_emulator.core.lock import Core
from pcs_emulator.kernel.errors import ControlError
from pcs_emulator.kernel.settings import Input
from pcs_emulator.kernel.timeline import iso8601
from pcs_emulator.pcs import lifecycle
from pcs_emulator.pcs.store.records import Cluster

_YEAR_9000 = 221_845_392_000


class _Advance(Input):
    seconds: Annotated[float, Field(ge=0)]


class _Settle(Input):
    jobs: bool = False


@control("GET")
def clock(core: Core, given: Nothing) -> Any:
    with core as world:
        return {"time": iso8601(world.state.timeline.now, 6)}


@control("POST")
def advance(core: Core, given: _Advance) -> Any:
    with core as world:
        if world.state.timeline.now + given.seconds > _YEAR_9000:
            raise ControlError(f"seconds: {given.seconds} would take the clock past the year 9000.")
        world.state.timeline.advance(given.seconds)
        return clock(core, Nothing())


@control("POST")
def settle(core: Core, given: _Settle) -> Any:
    core.settle(given.jobs)
    return clock(core, Nothing())


@control("POST")
def suspend(core: Core, given: OnCluster) -> None:
    _move_cluster(core, given.cluster, lifecycle.SUSPEND)


@control("POST")
def resume(core: Core, given: OnCluster) -> None:
    _move_cluster(core, given.cluster, lifecycle.RESUME)


def _move_cluster(core: Core, name: str, transition: lifecycle.Transition) -> None:
    with core as world:
        cluster = find(world.state, Cluster, name)
        check_status(cluster, transition.allowed_from)
        lifecycle.begin(world.state, cluster, transition)
