"""The emulator as a whole: its settings, its account, and what it holds."""

from dataclasses import asdict
from typing import Annotated, Any

from pydantic import Field

from pcs_emulator.calls.names import signing_name
from pcs_emulator.controls.control import AccountId, RegionName, Text, control
from pcs_emulator.controls.naming import service_model
from pcs_emulator.controls.results import Call, Prerequisites
from pcs_emulator.controls.rules import rules_by_kind
from pcs_emulator.core.lock import Core
from pcs_emulator.core.world import World
from pcs_emulator.kernel.scope import DEFAULT_ACCOUNT, DEFAULT_REGION, Scope
from pcs_emulator.kernel.settings import Settings
from pcs_emulator.kernel.unchecked import Unchecked
from pcs_emulator.pcs.store.records import AnyResource

_PROFILE_ARN = r"^arn:[a-z-]+:iam::[0-9]{12}:instance-profile(/[\w+=,.@-]+)+$"


@control("POST")
def reset(core: Core) -> None:
    core.reset()


@control("GET")
def settings(world: World) -> Settings:
    return world.state.settings


@control("PATCH", "settings", base=Settings)
def configure(core: Core, **changes: Any) -> Settings:
    return core.configure(changes)


@control("POST")
def prerequisites(
    world: World,
    region: RegionName = DEFAULT_REGION,
    account: AccountId = DEFAULT_ACCOUNT,
    vpc_id: Annotated[str, Field(pattern=r"^vpc-\w{1,40}$")] | None = None,
    subnet_id: Annotated[str, Field(pattern=r"^subnet-\w{1,40}$")] | None = None,
    security_group_id: Annotated[str, Field(pattern=r"^sg-\w{1,40}$")] | None = None,
    ami_id: Annotated[str, Field(pattern=r"^ami-\w{1,40}$")] | None = None,
    launch_template_id: Annotated[str, Field(pattern=r"^lt-\w{1,40}$")] | None = None,
    instance_profile_arn: Annotated[str, Field(pattern=_PROFILE_ARN, max_length=700)] | None = None,
    key_name: Annotated[str, Field(pattern=r"^[ -~]{1,255}$")] | None = None,
) -> Prerequisites:
    from pcs_emulator.account.prerequisites import Parts, make

    chosen = Parts(vpc_id, subnet_id, security_group_id, ami_id, launch_template_id, instance_profile_arn)
    return Prerequisites(**make(world.space, Scope(account, region), chosen, key_name)._asdict())


@control("GET", member="calls")
def calls(world: World, service: Text = "pcs") -> list[Call]:
    logged = world.chain.log.as_json(signing_name(service))
    if not logged and service not in ("*", "pcs", "slurm"):
        # Or a test that asserts there was no call would pass on a misspelt name, or on one that the log does not use.
        logged = world.chain.log.as_json(service_model("service", service).signing_name)
    return calls.from_json({"calls": logged})


@control("GET", member="unchecked")
def unchecked(world: World) -> list[Unchecked]:
    world.gateway.send_reports()  # One of them may be dropped.
    return world.unchecked.listed()


@control("GET")
def state(world: World) -> dict[str, Any]:
    resources = [describe_resource(world, resource) for resource in world.state.resources()]
    stacks = world.cloudformation.describe_all() if world.has_cloudformation else []
    failed = world.cloudformation.describe_failed() if world.has_cloudformation else []
    rules = {kind: list(map(asdict, found)) for kind, found in rules_by_kind(world).items()}
    return {"resources": resources, "stacks": stacks, "failed_stacks": failed, **rules}


def describe_resource(world: World, resource: AnyResource) -> dict[str, Any]:
    pending = None
    if resource.pending:
        seconds_left = world.state.timeline.seconds_left(resource.pending.timer)
        pending = {"status": resource.pending.ends_in, "seconds_left": seconds_left}
    return {
        "type": type(resource.view).__name__,
        **resource.cluster.region.scope._asdict(),
        "id": resource.id,
        "name": resource.name,
        "arn": resource.view.arn,
        "status": resource.status,
        "pending": pending,
        "tags": dict(resource.tags),
        "details": resource.view.members(),
    }
