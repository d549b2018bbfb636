"""The emulator as a whole: its settings, its account, and what it holds."""

import dataclasses
from typing import Any

from pcs_emulator.controls.table import Nothing, Place, control
from pcs_emulator.core.lock import Core
from pcs_emulator.core.world import World
from pcs_emulator.service import lifecycle
from pcs_emulator.service.records import AnyResource, Group
from pcs_emulator.settings import Settings


@control("POST")
def reset(core: Core, given: Nothing) -> None:
    core.reset()


@control("GET")
def settings(core: Core, given: Nothing) -> Any:
    with core as world:
        return world.state.settings.model_dump()


@control("PATCH", "settings")
def configure(core: Core, given: Settings) -> Any:
    changes = given.model_dump(exclude_unset=True)
    with core as world:
        state = world.state
        state.settings = state.settings.changed(changes)
        state.timeline.manual = state.settings.timing == "manual"
        if "seed" in changes:
            state.seed()
        if "enforce_eol" in changes:
            lifecycle.enforce_end_of_life(state)
        return state.settings.model_dump()


@control("POST")
def prerequisites(core: Core, given: Place) -> Any:
    from pcs_emulator.account.prerequisites import make

    with core as world:
        return dataclasses.asdict(make(world.space, given.scope))


@control("GET")
def calls(core: Core, given: Nothing) -> Any:
    with core as world:
        return {"calls": world.state.calls.as_json()}


@control("GET")
def state(core: Core, given: Nothing) -> Any:
    with core as world:
        resources = [_describe(world, resource) for resource in world.state.resources()]
        stacks = world.cloudformation.describe_all() if world.has_cloudformation else []
        return {"resources": resources, "stacks": stacks, **world.state.faults.as_json()}


def _describe(world: World, resource: AnyResource) -> dict[str, Any]:
    pending = resource.pending
    described = {
        "type": type(resource.view).__name__,
        **resource.cluster.region.scope._asdict(),
        "id": resource.id,
        "name": resource.name,
        "arn": resource.view.arn,
        "status": resource.status,
        "pending": pending
        and {"status": pending.ends_in, "seconds_left": world.state.timeline.seconds_left(pending.timer)},
        "tags": dict(resource.tags),
        "details": resource.view.members(),
    }
    if isinstance(resource, Group):
        described["nodes"] = [{"name": node.name, "instance_id": node.id} for _, node in sorted(resource.nodes.items())]
    return described
