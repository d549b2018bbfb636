"""From an AWS::CloudFormation::Stack resource to the stack that it stands for."""

from pcs_emulator.cloudformation.engine import definitions
from pcs_emulator.cloudformation.engine.registry import Registry
from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.language.parameters import as_text
from pcs_emulator.cloudformation.language.template import Template, check_capabilities
from pcs_emulator.cloudformation.providers.base import generated_name, own_tags
from pcs_emulator.cloudformation.records import Definition, Desired, Stack

MAX_DEPTH = 10
MAX_RESOURCES = 2500  # In a stack and all those nested in it.


def define(
    registry: Registry, parent: Stack, stack_id: str, desired: Desired, capabilities: list[str] | None = None
) -> Definition:
    properties = desired.properties
    capabilities = capabilities or parent.definition.capabilities
    template = Template(registry.lookups.read_url(properties["TemplateURL"]))
    if template.transforms:
        check_capabilities(["CAPABILITY_AUTO_EXPAND"], capabilities)
    given = {name: as_text(value) for name, value in properties.get("Parameters", {}).items()}
    tags = {key: value for key, value in desired.inherited_tags.items() if not key.startswith("aws:")}
    tags |= own_tags(properties.get("Tags"))
    definition = definitions.define(registry, stack_id, template, given, tags, capabilities, parent.root.budget)
    if definition.failure:
        raise definition.failure
    return definition


def new_stack(registry: Registry, parent: Stack, logical_id: str, desired: Desired) -> Stack:
    if parent.depth >= MAX_DEPTH:
        raise ResourceError(f"Stacks may be nested at most {MAX_DEPTH} deep.", "ServiceLimitExceeded")
    name = generated_name(registry.client, parent.name, logical_id, 128)
    stack_id = registry.new_id("stack", name)
    definition = define(registry, parent, stack_id, desired)
    if len(definition.graph) + sum(len(member.definition.graph) for member in parent.root.family()) > MAX_RESOURCES:
        raise ResourceError(f"Nested stacks may hold at most {MAX_RESOURCES} resources in all.", "ServiceLimitExceeded")
    stack = Stack(stack_id, name, registry.time_for(parent), definition, parent, operation=parent.operation)
    registry.live[name] = stack
    if topics := desired.properties.get("NotificationARNs"):
        stack.options["NotificationARNs"] = topics
    return stack
