"""`pcs-emulator check`: a template's whole life on a throw-away emulator."""

import io
import json
import sys
from argparse import Namespace
from contextlib import redirect_stdout
from functools import cached_property
from typing import Any

from pcs_emulator.cli import seeding, starting
from pcs_emulator.cli.parser import Parser, pair
from pcs_emulator.cloudformation.engine.resource_steps import REPLACING
from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.language.parameters import as_text, is_from_ssm, item_type
from pcs_emulator.cloudformation.language.template import Template
from pcs_emulator.cloudformation.records import Event, Stack, StackOperation
from pcs_emulator.controls.world import prerequisites, unchecked
from pcs_emulator.core.lock import Core
from pcs_emulator.kernel.errors import ControlError, Refusal
from pcs_emulator.kernel.log import one_line
from pcs_emulator.kernel.scope import Caller, Scope
from pcs_emulator.pcs.fleet import fleet
from pcs_emulator.policy import least
from pcs_emulator.testing.files import read_template

_KEY_NAME = "pcs-emulator-check"
_IMAGE_ID = "ami-0c0ffee0000000000"  # One that `prerequisites` makes fits every instance type.


def add_flags(parser: Parser) -> None:
    parser.add_argument("template", metavar="TEMPLATE")
    parser.add_list("parameter", type=pair, metavar="KEY=VALUE")
    parser.add_switch("least-policy", help="print the policy that this needs, and all else on stderr")
    parser.add_flag("update-to", metavar="TEMPLATE", help="then update to this one, and say what that replaces")
    starting.add_settings(parser, "timing")
    parser.set_defaults(timing="instant")


def run(options: Namespace) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    core = Core(starting.settings_of(options))
    scope = starting.scope_of(options)
    sources = [read_template(path) for path in (options.template, options.update_to) if path]
    with starting.listening(core, "127.0.0.1", 0), redirect_stdout(sys.stderr if options.least_policy else sys.stdout):
        seeding.seed(core, scope, options.bucket, [])
        try:
            _Check(core, scope, seeding.stack_name_for(options.template), dict(options.parameter)).run(sources)
        except (Refusal, ResourceError, ControlError) as error:
            print(one_line(f"FAILED: {error}", 4000), file=sys.stderr)
            if "prerequisites" in str(error):
                print(
                    "check makes only the ids of parameters that you leave out. For others, add --no-strict.",
                    file=sys.stderr,
                )
            return 1
        finally:
            for entry in unchecked.run(core, {}):
                _say(f"UNCHECKED {entry}")
        steps = "deploys, updates" if options.update_to else "deploys"
        _say(f"OK: {options.template} {steps} and deletes cleanly.")
    if options.least_policy:
        verbs = ("Create", "Update", "Delete") if options.update_to else ("Create", "Delete")
        grants = core.needed() | {(f"cloudformation:{verb}Stack", "*") for verb in verbs}
        print(json.dumps(least.document(grants), indent=2), flush=True)
    return 0


def _say(line: str) -> None:
    print(one_line(line, 4000), flush=True)


class _Check:
    def __init__(self, core: Core, scope: Scope, name: str, parameters: dict[str, str]) -> None:
        self._core = core
        self._scope = scope
        self._name = name
        self._given = parameters
        self._replaced: list[str] = []
        with core as world:
            self._cloudformation = world.cloudformation
        self._stacks = self._cloudformation.region(scope).stacks
        self._stacks.registry.listeners.append(self._show)

    def run(self, sources: list[str]) -> None:
        """Create from the first template, update to the second if there is one, and delete."""
        templates = [Template(source) for source in sources]
        if unknown := self._given.keys() - {key for template in templates for key in template.parameters}:
            raise ControlError(f"Parameters: [{', '.join(sorted(unknown))}] do not exist in the template")
        stack = self._deploy(templates[0])
        for template in templates[1:]:
            events_before = len(stack.events)
            self._deploy(template)
            if len(stack.events) == events_before:
                _say("The update changes nothing.")
            elif self._replaced:
                _say(f"The update replaces: {', '.join(self._replaced)}")
            else:
                _say("The update replaces nothing.")
        self._try_nodes()
        with self._core:
            self._stacks.delete(stack, StackOperation("DELETE_STACK"))
        self._wait(stack)

    def _deploy(self, template: Template) -> Stack:
        values = {key: self._value(key, declared) for key, declared in template.parameters.items()}
        given = {key: value for key, value in values.items() if value is not None}
        with self._core:
            stack = self._cloudformation.start_deployment(Caller(self._scope), self._name, template.source, given, None)
        self._wait(stack)
        return stack

    def _try_nodes(self) -> None:
        """A stack completes although its nodes cannot launch or join, so each group is asked for one."""
        with self._core as world:
            for group in [group for cluster in world.state.clusters() for group in cluster.groups if group.nodes]:
                fleet.scale(world.state, group, 1)
                if reason := group.nodes[0].explained_reason:
                    _say(f"NODES of {group.name} do not come up: {reason}")

    def _wait(self, stack: Stack) -> None:
        self._core.settle()
        if stack.first_failure:
            raise ControlError(stack.first_failure)

    def _value(self, key: str, declaration: dict[str, Any]) -> str | None:
        if key in self._given:
            return self._given[key]
        if declaration.get("Default") is not None:
            return as_text(declaration["Default"])  # Or an update would keep the first template's default.
        kind = item_type(key, declaration)[0]
        if kind.startswith("AWS::EC2::") and not is_from_ssm(declaration):
            return self._stand_ins.get(kind)
        return None

    @cached_property
    def _stand_ins(self) -> dict[str, str]:
        """By the type of a parameter."""
        made = prerequisites.run(self._core, {**self._scope._asdict(), "key_name": _KEY_NAME, "ami_id": _IMAGE_ID})
        subnets = seeding.call(self._core, self._scope, "ec2", "DescribeSubnets", SubnetIds=[made.subnet_id])
        return {
            "AWS::EC2::AvailabilityZone::Name": subnets["Subnets"][0]["AvailabilityZone"],
            "AWS::EC2::Image::Id": made.ami_id,
            "AWS::EC2::KeyPair::KeyName": _KEY_NAME,
            "AWS::EC2::SecurityGroup::Id": made.security_group_id,
            "AWS::EC2::Subnet::Id": made.subnet_id,
            "AWS::EC2::VPC::Id": made.vpc_id,
        }

    def _show(self, stack: Stack, event: Event) -> None:
        is_inside_nested = stack.parent and event.physical_id != stack.id
        path = f"{stack.name}/{event.logical_id}" if is_inside_nested else event.logical_id
        if event.reason == REPLACING:
            self._replaced.append(f"{path} ({event.type})")
        _say(f"{event.status:<28} {path} ({event.type}) {event.reason or ''} {event.hint.strip()}".rstrip())
