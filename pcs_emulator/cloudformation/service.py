"""CloudFormation and Cloud Control, for every account and region of a world."""

from functools import partial
from typing import Any, NamedTuple

from pcs_emulator.cloudformation import api
from pcs_emulator.cloudformation.account_client import AccountClient, Handler, Host, acting_as
from pcs_emulator.cloudformation.api import views
from pcs_emulator.cloudformation.api.cloud_control import CloudControl
from pcs_emulator.cloudformation.engine.registry import Registry
from pcs_emulator.cloudformation.engine.stacks import Stacks, Submission
from pcs_emulator.cloudformation.errors import NoUpdates
from pcs_emulator.cloudformation.language.template import Template
from pcs_emulator.cloudformation.records import Stack, StackOperation
from pcs_emulator.cloudformation.signals import Callbacks
from pcs_emulator.kernel.outside import current_work
from pcs_emulator.kernel.scope import Caller, Scope
from pcs_emulator.kernel.wire import Reply, Request

EVENTS_IN_STATE = 200
_EVERY_CAPABILITY = ["CAPABILITY_IAM", "CAPABILITY_NAMED_IAM", "CAPABILITY_AUTO_EXPAND"]
_INSTANT_PATIENCE_SECONDS = 5


class InRegion(NamedTuple):
    client: AccountClient
    stacks: Stacks
    cloud_control: CloudControl


class CloudFormation:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._regions: dict[Scope, InRegion] = {}
        self.handlers: dict[str, Handler] = {}
        self._callbacks = Callbacks()

    def region(self, scope: Scope) -> InRegion:
        if scope not in self._regions:
            client = AccountClient(self._host, scope, self.handlers, self._callbacks, self.serve)
            self._regions[scope] = InRegion(
                client, Stacks(Registry(client, lambda other: self.region(other).stacks.registry)), CloudControl(client)
            )
        return self._regions[scope]

    def let_work_finish(self, action: str) -> None:
        """Under `instant` a waiter's first look should find its stack done, though custom resources take time."""
        if action == "DescribeStacks" and self._host.state.settings.timing == "instant" and not current_work.get():
            self._host.outside.wait(_INSTANT_PATIENCE_SECONDS)

    def serve(self, caller: Caller, service: str, request: Request) -> Reply:
        region = self.region(caller.scope)
        run = partial(api.serve, region.stacks) if service == "cloudformation" else region.cloud_control.serve
        with acting_as(caller):
            return self._host.gateway.serve(caller, service, request, answer=lambda parsed: run(parsed.action, request))

    def take_callback(self, request: Request) -> Reply | None:
        return self._callbacks.take(request)

    def start_deployment(
        self, caller: Caller, name: str, source: str, parameters: dict[str, str], tags: dict[str, str] | None
    ) -> Stack:
        """Create or update. As with `aws cloudformation deploy`, a parameter that is not given keeps its value."""
        stacks, template = self.region(caller.scope).stacks, Template(source)
        with acting_as(caller):
            if not (stack := stacks.registry.get(name)):
                return stacks.create(
                    name,
                    Submission(template, dict(parameters), tags, _EVERY_CAPABILITY),
                    StackOperation("CREATE_STACK"),
                )
            kept = dict.fromkeys(stack.definition.given.keys() & template.parameters.keys())
            try:
                stacks.update(
                    stack,
                    Submission(template, kept | parameters, tags, _EVERY_CAPABILITY),
                    StackOperation("UPDATE_STACK"),
                )
            except NoUpdates:
                stack.first_failure = None
            return stack

    def describe(self, stack: Stack) -> dict[str, Any]:
        return views.for_state(stack)

    def describe_all(self) -> list[dict[str, Any]]:
        return [
            scope._asdict() | views.for_state(stack, EVENTS_IN_STATE)
            for scope, region in self._regions.items()
            for stack in region.stacks.registry.live.values()
        ]

    def describe_failed(self) -> list[dict[str, Any]]:
        return [
            scope._asdict() | views.for_state(stack, EVENTS_IN_STATE)
            for scope, region in self._regions.items()
            for stack in _failed(region)
        ]

    def describe_briefly(self, in_full: set[str]) -> list[dict[str, Any]]:
        """With resources and events only for the stacks that have these ids."""
        return [
            scope._asdict()
            | views.briefly(stack)
            | (views.for_state(stack, EVENTS_IN_STATE) if stack.id in in_full else {})
            for scope, region in self._regions.items()
            for stack in (*region.stacks.registry.live.values(), *_failed(region))
        ]


def _failed(region: InRegion) -> list[Stack]:
    """The latest that were deleted because their creation failed."""
    return [stack for stack in region.stacks.registry.deleted.values() if stack.first_failure and not stack.parent][-5:]
