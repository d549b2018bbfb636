"""CloudFormation and Cloud Control, for every account and region of a world."""

from typing import NamedTuple

from pcs_emulator.cloudformation.account_client import AccountClient, Handler, Host, acting_as
from pcs_emulator.cloudformation.api import actions, overviews
from pcs_emulator.cloudformation.api.cloud_control import CloudControl
from pcs_emulator.cloudformation.engine.registry import Registry
from pcs_emulator.cloudformation.engine.stacks import Stacks, Submission
from pcs_emulator.cloudformation.errors import NoUpdates
from pcs_emulator.cloudformation.language.template import Template
from pcs_emulator.cloudformation.records import Members, Stack, StackOperation
from pcs_emulator.cloudformation.signals import Callbacks
from pcs_emulator.kernel.outside import current_work
from pcs_emulator.kernel.scope import Caller, Scope
from pcs_emulator.kernel.wire import Reply, Request

_EVERY_CAPABILITY = ["CAPABILITY_IAM", "CAPABILITY_NAMED_IAM", "CAPABILITY_AUTO_EXPAND"]
_INSTANT_PATIENCE_SECONDS = 5


class InRegion(NamedTuple):
    client: AccountClient
    registry: Registry
    stacks: Stacks
    cloud_control: CloudControl


class CloudFormation:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._state = host.state
        self._regions: dict[Scope, InRegion] = {}
        self.handlers: dict[str, Handler] = {}
        self._callbacks = Callbacks()

    def region(self, scope: Scope) -> InRegion:
        if scope not in self._regions:
            client = AccountClient(self._host, scope, self.handlers, self._callbacks, self.serve)
            registry = Registry(client, elsewhere=lambda other: self.region(other).registry)
            cloud_control = CloudControl(client, self._state.pager)
            self._regions[scope] = InRegion(client, registry, Stacks(registry), cloud_control)
        return self._regions[scope]

    def let_work_finish(self, action: str) -> None:
        """Under `instant` a waiter's first look should find its stack done, though custom resources take time."""
        if action == "DescribeStacks" and self._state.settings.timing == "instant" and not current_work.get():
            self._host.outside.wait(_INSTANT_PATIENCE_SECONDS)

    def serve(self, caller: Caller, service: str, request: Request) -> Reply:
        def answer(action: str) -> Reply:
            if service == "cloudformation":
                return actions.serve(self._state, region.stacks, action, request)
            return region.cloud_control.serve(action, request)

        region = self.region(caller.scope)
        with acting_as(caller):
            return self._host.gateway.serve(caller, service, request, answer=lambda parsed: answer(parsed.action))

    def take_callback(self, request: Request) -> Reply | None:
        return self._callbacks.take(request)

    def start_deployment(
        self, caller: Caller, name: str, source: str, parameters: dict[str, str], tags: dict[str, str] | None
    ) -> Stack:
        """Create or update. As with `aws cloudformation deploy`, a parameter that is not given keeps its value."""
        stacks = self.region(caller.scope).stacks
        template = Template(source)
        submission = Submission(template, dict(parameters), tags, _EVERY_CAPABILITY)
        with acting_as(caller):
            if not (stack := stacks.registry.get(name)):
                return stacks.create(name, submission, StackOperation("CREATE_STACK"))
            for key in stack.definition.given.keys() & template.parameters.keys():
                submission.parameters.setdefault(key, None)
            try:
                stacks.update(stack, submission, StackOperation("UPDATE_STACK"))
            except NoUpdates:
                stack.first_failure = None
            return stack

    def describe(self, stack: Stack) -> Members:
        return overviews.in_full(stack, stack.events)

    def describe_all(self) -> list[Members]:
        return [overviews.listed(stack) for region in self._regions.values() for stack in region.registry.live.values()]

    def describe_failed(self) -> list[Members]:
        return [overviews.listed(stack) for region in self._regions.values() for stack in region.registry.failed]

    def describe_briefly(self, in_full: set[str]) -> list[Members]:
        """With resources and events only for the stacks that have these ids."""
        registries = [region.registry for region in self._regions.values()]
        stacks = [stack for registry in registries for stack in (*registry.live.values(), *registry.failed)]
        return [overviews.briefly(stack, stack.id in in_full) for stack in stacks]
