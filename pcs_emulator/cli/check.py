"""`pcs-emulator check`: a template's whole life on a throw-away emulator."""

import sys
from typing import Any

from pcs_emulator.cli import seeding
from pcs_emulator.cloudformation.engine.resource_steps import REPLACING
from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.language.parameters import as_text, is_from_ssm, item_type
from pcs_emulator.cloudformation.language.template import Template
from pcs_emulator.cloudformation.records import Event, Stack, StackOperation
from pcs_emulator.controls import CONTROLS
from pcs_emulator.core.lock import Core
from pcs_emulator.kernel.errors import ControlError, Refusal
from pcs_emulator.kernel.log import one_line
from pcs_emulator.kernel.scope import Caller, Scope
from pcs_emulator.testing.files import read_template

_PREREQUISITES = {
    "AWS::EC2::VPC::Id": "vpc_id",
    "AWS::EC2::Subnet::Id": "subnet_id",
    "AWS::EC2::SecurityGroup::Id": "security_group_id",
    "AWS::EC2::Image::Id": "ami_id",
}
_KEY_NAME = "pcs-emulator-check"


class _Failed(Exception):
    pass


def _say(line: str) -> None:
    print(one_line(line, 4000), flush=True)


class Check:
    def __init__(self, core: Core, scope: Scope, parameters: dict[str, str]) -> None:
        self._core, self._scope, self._given = core, scope, parameters
        self._filled: dict[str, str] = {}
        self._replaced: list[str] = []
        with core as world:
            self._cloudformation = world.cloudformation
        self._stacks = self._cloudformation.region(scope).stacks
        self._stacks.registry.listeners.append(self._show)

    def run(self, paths: list[str]) -> int:
        """Create from the first template, update to the second if there is one, and delete."""
        sources, name = [read_template(path) for path in paths], seeding.stack_name_for(paths[0])
        try:
            templates = [Template(source) for source in sources]
            if unknown := self._given.keys() - {key for template in templates for key in template.parameters}:
                raise _Failed(f"Parameters: [{', '.join(sorted(unknown))}] do not exist in the template")
            stack = self._deploy(name, templates[0])
            for template in templates[1:]:
                events_before = len(stack.events)
                self._deploy(name, template)
                if len(stack.events) == events_before:
                    _say("The update changes nothing.")
                else:
                    _say(
                        f"The update replaces: {', '.join(self._replaced)}"
                        if self._replaced
                        else "The update replaces nothing."
                    )
            with self._core:
                self._stacks.delete(stack, StackOperation("DELETE_STACK"))
            self._wait(stack)
        except (_Failed, Refusal, ResourceError, ControlError) as error:
            print(one_line(f"FAILED: {error}", 4000), file=sys.stderr)
            return 1
        _say(f"OK: {paths[0]} deploys{', updates' * (len(paths) > 1)} and deletes cleanly.")
        return 0

    def _deploy(self, name: str, template: Template) -> Stack:
        with self._core:
            values = {key: self._value(key, declared) for key, declared in template.parameters.items()}
            given = {key: value for key, value in values.items() if value is not None}
            stack = self._cloudformation.start_deployment(Caller(self._scope), name, template.source, given, None)
        self._wait(stack)
        return stack

    def _wait(self, stack: Stack) -> None:
        self._core.settle()
        if stack.first_failure:
            raise _Failed(stack.first_failure)

    def _value(self, key: str, declaration: dict[str, Any]) -> str | None:
        if key in self._given:
            return self._given[key]
        if declaration.get("Default") is not None:
            return as_text(declaration["Default"])  # Or an update would keep the first template's default.
        kind = item_type(key, declaration)[0]
        if kind.startswith("AWS::EC2::") and not self._filled:
            made, registry = CONTROLS["prerequisites"].run(self._core, self._scope._asdict()), self._stacks.registry
            registry.client.call("ec2", "CreateKeyPair", {"KeyName": _KEY_NAME, "KeyType": "ed25519"})
            self._core._world.chain.needed[""].discard(("ec2:CreateKeyPair", "*"))  # Ours, not the template's.
            self._filled = {parameter_type: made[member] for parameter_type, member in _PREREQUISITES.items()} | {
                "AWS::EC2::KeyPair::KeyName": _KEY_NAME,
                "AWS::EC2::AvailabilityZone::Name": registry.lookups.zones(self._scope.region)[0],
            }
        return None if is_from_ssm(declaration) else self._filled.get(kind)

    def _show(self, stack: Stack, event: Event) -> None:
        path = (
            event.logical_id
            if event.physical_id == stack.id or not stack.parent
            else f"{stack.name}/{event.logical_id}"
        )
        if event.reason == REPLACING:
            self._replaced.append(f"{path} ({event.type})")
        _say(f"{event.status:<28} {path} ({event.type}) {event.reason or ''} {event.hint.strip()}".rstrip())
