"""The controls, once. Python, HTTP and `Emulator.connect` all call these, with JSON in and out."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import Field

from pcs_emulator.api.errors import ERRORS, ConflictException
from pcs_emulator.core import Core, World
from pcs_emulator.service import lifecycle, nodes
from pcs_emulator.service.account import DEFAULT_ACCOUNT, DEFAULT_REGION, Scope
from pcs_emulator.service.dispatch import OPERATIONS
from pcs_emulator.service.faults import ANY_OPERATION, Failure, InjectedError
from pcs_emulator.service.ids import Ids
from pcs_emulator.service.records import AnyResource, Cluster, Group
from pcs_emulator.service.state import State
from pcs_emulator.service.timeline import iso8601
from pcs_emulator.settings import ControlError, Input, read, unknown_choice
from pcs_emulator.wire import Refusal

MAX_DELAY_SECONDS = 120
MAX_WAITING_FAULTS = 1000
_YEAR_9000 = 221_845_392_000
FALLIBLE_OPERATIONS = [name for name in sorted(OPERATIONS) if name.startswith(("Create", "Update", "Delete"))]

Members = Mapping[str, Any]
AccountId = Annotated[str, Field(pattern=r"^[0-9]{12}$")]
Text = Annotated[str, Field(min_length=1, max_length=4096)]
R = TypeVar("R", bound=AnyResource)


class _Nothing(Input):
    pass


class _Advance(Input):
    seconds: Annotated[float, Field(ge=0)]


class _OnCluster(Input):
    cluster: Text


class _Scale(Input):
    node_group: Text
    count: int


class Place(Input):
    region: Annotated[str, Field(pattern=r"^[a-z0-9-]{1,40}$")] = DEFAULT_REGION
    account: AccountId = DEFAULT_ACCOUNT

    @property
    def scope(self) -> Scope:
        return Scope(self.account, self.region)


class _Deploy(Place):
    template: str
    name: str = "stack"
    parameters: dict[str, str] = {}
    tags: dict[str, str] | None = None


class _Fault(Input):
    times: Annotated[int, Field(ge=1)] = 1
    resource: Text | None = None
    account: AccountId | None = None
    message: Text | None = None


class _InjectError(_Fault):
    operation: Text | None = None
    error: Text
    after_commit: bool = False
    delay: Annotated[float, Field(ge=0, le=MAX_DELAY_SECONDS)] = 0


class _FailNext(_Fault):
    operation: Text
    code: Text | None = None


def reset(core: Core, members: Members) -> Any:
    read(_Nothing, members)
    core.reset()


def settings(core: Core, members: Members) -> Any:
    with core as world:
        state = world.state
        state.settings = state.settings.changed(members)
        state.timeline.manual = state.settings.timing == "manual"
        if "seed" in members:
            state.ids = Ids(state.settings.seed)
        if "enforce_eol" in members:
            lifecycle.enforce_end_of_life(state)
        return state.settings.model_dump()


def clock(core: Core, members: Members) -> Any:
    with core as world:
        return {"time": iso8601(world.state.timeline.now, 6)}


def advance(core: Core, members: Members) -> Any:
    seconds = read(_Advance, members).seconds
    with core as world:
        if world.state.timeline.now + seconds > _YEAR_9000:
            raise ControlError(f"seconds: {seconds} would take the clock past the year 9000.")
        world.state.timeline.advance(seconds)
        return clock(core, {})


def settle(core: Core, members: Members) -> Any:
    read(_Nothing, members)
    core.settle()
    return clock(core, {})


def suspend(core: Core, members: Members) -> Any:
    _move_cluster(core, members, lifecycle.SUSPEND)


def resume(core: Core, members: Members) -> Any:
    _move_cluster(core, members, lifecycle.RESUME)


def _move_cluster(core: Core, members: Members, transition: lifecycle.Transition) -> None:
    name = read(_OnCluster, members).cluster
    with core as world:
        cluster = _find(world.state, Cluster, name)
        _check_status(cluster, transition.allowed_from)
        lifecycle.begin(world.state, cluster, transition)


def scale(core: Core, members: Members) -> Any:
    given = read(_Scale, members)
    with core as world:
        group = _find(world.state, Group, given.node_group)
        _check_status(group, ("ACTIVE", "UPDATING", "UPDATE_FAILED"))
        scaling = group.view.scaling_configuration
        least, most = scaling.min_instance_count, scaling.max_instance_count
        if not least <= given.count <= most:
            raise ControlError(f"count: {group.name} scales between {least} and {most}, not to {given.count}.")
        nodes.scale(world.state, group, given.count)


def inject_error(core: Core, members: Members) -> Any:
    given = read(_InjectError, members)
    operation = given.operation or ANY_OPERATION
    _check_choice("operation", operation, [*OPERATIONS, ANY_OPERATION])
    _check_choice("error", given.error, ERRORS)
    message = given.message or f"{given.error} was injected by a test."
    with core as world:
        _check_fault(world.state, given)
        world.state.faults.errors.append(InjectedError(**{**vars(given), "operation": operation, "message": message}))


def fail_next(core: Core, members: Members) -> Any:
    given = read(_FailNext, members)
    _check_choice("operation", given.operation, FALLIBLE_OPERATIONS)
    code, message = given.code or "InternalFailure", given.message or f"{given.operation} failed, as a test asked."
    with core as world:
        _check_fault(world.state, given)
        world.state.faults.failures.append(Failure(**{**vars(given), "code": code, "message": message}))


def clear_errors(core: Core, members: Members) -> Any:
    read(_Nothing, members)
    with core as world:
        world.state.faults.errors.clear()


def clear_failures(core: Core, members: Members) -> Any:
    read(_Nothing, members)
    with core as world:
        world.state.faults.failures.clear()


def prerequisites(core: Core, members: Members) -> Any:
    from pcs_emulator.account.prerequisites import make

    scope = read(Place, members).scope
    with core as world:
        world.gateway.was_used = True
        return dataclasses.asdict(make(scope))


def deploy(core: Core, members: Members) -> Any:
    given = read(_Deploy, members)
    with core as world:
        formation = world.formation(given.scope)
        try:
            stack = formation.start_deployment(given.name, given.template, given.parameters, given.tags)
        except Refusal as refusal:
            raise ControlError(refusal.message) from None
        core.settle()
        if world.ended.is_set():
            raise ControlError(f"The emulator was reset while it was deploying {given.name}.")
        return formation.describe(stack)


def calls(core: Core, members: Members) -> Any:
    with core as world:
        return {"calls": world.state.calls.as_json()}


def state(core: Core, members: Members) -> Any:
    with core as world:
        resources = [_describe(world, resource) for resource in world.state.resources()]
        stacks = [stack for formation in world.formations.values() for stack in formation.describe_all()]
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


def _check_choice(what: str, given: str, choices: Iterable[str]) -> None:
    if given not in choices:
        raise unknown_choice(what, given, choices)


def _check_status(resource: AnyResource, allowed: tuple[str, ...]) -> None:
    try:
        lifecycle.check_status(resource, allowed)
    except ConflictException as error:
        raise ControlError(error.message) from None


def _check_fault(state: State, fault: _Fault) -> None:
    if len(state.faults.errors) + len(state.faults.failures) >= MAX_WAITING_FAULTS:
        raise ControlError(f"{MAX_WAITING_FAULTS} errors and failures are waiting already. Use `times` for repeats.")
    if fault.resource:
        candidates = [r for r in state.resources() if fault.account in (None, r.cluster.region.scope.account)]
        # A name may be that of a resource which the code under test has yet to make.
        if fault.resource.startswith(("pcs_", "arn:")) or any(r.name == fault.resource for r in candidates):
            _one_named(candidates, "resource", fault.resource)


def _find(state: State, kind: type[R], name: str) -> R:
    return _one_named([resource for resource in state.resources() if isinstance(resource, kind)], kind.noun, name)


def _one_named(candidates: list[R], noun: str, name: str) -> R:
    found = [resource for resource in candidates if name in lifecycle.identifiers(resource)]
    if not found:
        raise unknown_choice(noun, name, [f"{resource.name} ({resource.id})" for resource in candidates[:50]])
    if len(found) > 1:
        raise ControlError(f"The name {name} is ambiguous. Choose from: {', '.join(r.view.arn for r in found[:50])}.")
    return found[0]


class Control(NamedTuple):
    method: str
    path: str
    run: Callable[[Core, Members], Any]


CONTROLS = {
    "reset": Control("POST", "/_pcs/reset", reset),
    "settings": Control("GET", "/_pcs/settings", settings),
    "configure": Control("PATCH", "/_pcs/settings", settings),
    "clock": Control("GET", "/_pcs/clock", clock),
    "advance": Control("POST", "/_pcs/advance", advance),
    "settle": Control("POST", "/_pcs/settle", settle),
    "suspend": Control("POST", "/_pcs/suspend", suspend),
    "resume": Control("POST", "/_pcs/resume", resume),
    "inject_error": Control("POST", "/_pcs/errors", inject_error),
    "clear_errors": Control("DELETE", "/_pcs/errors", clear_errors),
    "fail_next": Control("POST", "/_pcs/failures", fail_next),
    "clear_failures": Control("DELETE", "/_pcs/failures", clear_failures),
    "scale": Control("POST", "/_pcs/scale", scale),
    "prerequisites": Control("POST", "/_pcs/prerequisites", prerequisites),
    "deploy": Control("POST", "/_pcs/deploy", deploy),
    "calls": Control("GET", "/_pcs/calls", calls),
    "state": Control("GET", "/_pcs/state", state),
}
