"""CloudFormation and Cloud Control for one account and region."""

from typing import Any

from pcs_emulator.cloudformation import api, views
from pcs_emulator.cloudformation.cloud_control import CloudControl
from pcs_emulator.cloudformation.errors import ValidationError
from pcs_emulator.cloudformation.language.template import Template
from pcs_emulator.cloudformation.records import Stack
from pcs_emulator.cloudformation.registry import Registry
from pcs_emulator.cloudformation.services import Host, Services
from pcs_emulator.cloudformation.stacks import NO_UPDATES, Stacks, Submission
from pcs_emulator.cloudformation.tasks import Tasks
from pcs_emulator.service.account import Scope
from pcs_emulator.wire import Reply, Request

EVENTS_IN_STATE = 200
_EVERY_CAPABILITY = ["CAPABILITY_IAM", "CAPABILITY_NAMED_IAM", "CAPABILITY_AUTO_EXPAND"]


class Formation:
    def __init__(self, host: Host, scope: Scope) -> None:
        services = Services(host, scope, Tasks(host.state.timeline))
        self.registry = Registry(services)
        self.stacks = Stacks(self.registry)
        self._cloud_control = CloudControl(services)

    def serve(self, service: str, request: Request) -> Reply:
        return api.serve(self.stacks, request) if service == "cloudformation" else self._cloud_control.serve(request)

    def start_deployment(
        self, name: str, source: str, parameters: dict[str, str], tags: dict[str, str] | None
    ) -> Stack:
        """Create or update. As with `aws cloudformation deploy`, a parameter that is not given keeps its value."""
        template, stack = Template(source), self.registry.get(name)
        if not stack:
            return self.stacks.create(name, Submission(template, dict(parameters), tags, _EVERY_CAPABILITY), "ROLLBACK")
        kept = dict.fromkeys(stack.definition.given.keys() & template.parameters.keys())
        try:
            self.stacks.update(stack, Submission(template, kept | parameters, tags, _EVERY_CAPABILITY), roll_back=True)
        except ValidationError as error:
            if error.message != NO_UPDATES:
                raise
            stack.first_failure = None
        return stack

    def describe(self, stack: Stack) -> dict[str, Any]:
        return views.for_state(stack)

    def describe_all(self) -> list[dict[str, Any]]:
        scope = self.registry.services.scope._asdict()
        return [scope | views.for_state(stack, EVENTS_IN_STATE) for stack in self.registry.live.values()]
