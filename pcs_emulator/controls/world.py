"""The emulator as a whole: its settings, its account, and what it holds."""

from typing import Annotated, Any

from pydantic import Field

from pcs_emulator.calls.names import signing_name
from pcs_emulator.controls.faults import waiting_faults
from pcs_emulator.controls.table import Nothing, Place, Text, control
from pcs_emulator.core.lock import Core
from pcs_emulator.core.world import World
from pcs_emulator.kernel.ids import Streams
from pcs_emulator.kernel.settings import Input, Settings
from pcs_emulator.pcs import lifecycle
from pcs_emulator.pcs.store.records import AnyResource, Group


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
            state.streams = Streams(state.settings.seed)
        if "enforce_eol" in changes:
            lifecycle.enforce_end_of_life(state)
        return state.settings.model_dump()


class _Prerequisites(Place):
    vpc_id: Annotated[str, Field(pattern=r"^vpc-\w{1,40}$")] | None = None
    subnet_id: Annotated[str, Field(pattern=r"^subnet-\w{1,40}$")] | None = None
    security_group_id: Annotated[str, Field(pattern=r"^sg-\w{1,40}$")] | None = None
    ami_id: Annotated[str, Field(pattern=r"^ami-\w{1,40}$")] | None = None


@control("POST")
def prerequisites(core: Core, given: _Prerequisites) -> Any:
    from pcs_emulator.account.prerequisites import make

    with core as world:
        return make(world.space, given.scope, given.model_dump(exclude={"region", "account"}))


class _Calls(Input):
    service: Text = "pcs"
    after: Annotated[str, Field(pattern=r"^[0-9]{1,18}$")] = "0"  # An id, from the query string.


@control("GET")
def calls(core: Core, given: _Calls) -> Any:
    with core as world:
        return {"calls": world.chain.log.as_json(signing_name(given.service), int(given.after))}


@control("GET")
def state(core: Core, given: Nothing) -> Any:
    with core as world:
        resources = [
            describe_resource(world, resource) | _running_nodes(resource) for resource in world.state.resources()
        ]
        stacks = world.cloudformation.describe_all() if world.has_cloudformation else []
        failed = world.cloudformation.describe_failed() if world.has_cloudformation else []
        return {"resources": resources, "stacks": stacks, "failed_stacks": failed, **waiting_faults(world)}


def _running_nodes(resource: AnyResource) -> dict[str, Any]:
    if not isinstance(resource, Group):
        return {}
    return {"nodes": [{"name": each.node.name, "instance_id": each.id} for each in resource.instances]}


def describe_resource(world: World, resource: AnyResource) -> dict[str, Any]:
    pending = resource.pending
    return {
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
