"""From a template and its parameters to what it asks of each resource."""

import dataclasses
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from pcs_emulator.cloudformation import providers
from pcs_emulator.cloudformation.engine.registry import Registry
from pcs_emulator.cloudformation.errors import FailsLater, ResourceError, ValidationError, format_error
from pcs_emulator.cloudformation.language import decode, parameters, references, schemas, transforms, validation
from pcs_emulator.cloudformation.language.budget import Budget
from pcs_emulator.cloudformation.language.intrinsics import NO_VALUE, Evaluator, NoEnvironment, NotYetKnown
from pcs_emulator.cloudformation.language.made_up import is_made_up
from pcs_emulator.cloudformation.language.schemas import Properties
from pcs_emulator.cloudformation.language.template import Template, check_capabilities, check_resources, iam_capability
from pcs_emulator.cloudformation.records import Definition, Desired, Output, Stack, StackResource
from pcs_emulator.kernel.arn import Arn
from pcs_emulator.kernel.scope import Scope

_POLICIES = ("Delete", "Retain", "RetainExceptOnCreate", "Snapshot")


class StackEnvironment:
    """What a template sees of the resources made so far, and of the account."""

    def __init__(self, registry: Registry, resources: dict[str, StackResource]) -> None:
        self._registry = registry
        self._resources = resources
        self.imports: set[str] = set()
        self.zones = registry.lookups.zones
        self.dynamic_reference = registry.lookups.dynamic_reference
        self.describe = registry.lookups.describe

    def ref(self, logical_id: str) -> Any:
        return self._resource(logical_id).physical_id

    def attribute(self, logical_id: str, name: str) -> Any:
        resource = self._resource(logical_id)
        properties = {} if schemas.is_custom(resource.type) else resource.desired.properties
        for source in (resource.attributes, properties):
            value = source.get(name, schemas.at(source, name.split(".")))
            if value is not None:
                return value
        value = providers.of(resource.type).current_attribute(self._registry.client, resource, name)
        if value is not None:
            return value
        problem = f"Vendor response doesn't contain {name} attribute in object {logical_id}"
        raise ResourceError(f"CustomResource attribute error: {problem}")

    def stack_output(self, stack_name: str, output_name: str, region: str | None, role_arn: str | None) -> str:
        """Unlike an import, it does not hold the other stack to its output."""
        own = self._registry.scope
        account = Arn.parse(role_arn).account if role_arn else own.account
        stack = self._registry.elsewhere(Scope(account, region or own.region)).get(stack_name)
        if not stack:
            raise ResourceError(f"Fn::GetStackOutput: Stack with id {stack_name} does not exist")
        if output_name not in stack.outputs:
            hint = f"It has: {', '.join(stack.outputs) or 'none'}."
            raise ResourceError(f"Fn::GetStackOutput: Output {output_name} not found in stack {stack_name}", hint=hint)
        return stack.outputs[output_name].value

    def import_value(self, name: str) -> str:
        if not (stack := self._registry.exporter(name)):
            raise ResourceError(f"No export named {name} found")
        self.imports.add(name)
        return stack.exports[name]

    def _resource(self, logical_id: str) -> StackResource:
        if logical_id not in self._resources:
            raise format_error(f"Unresolved resource dependencies [{logical_id}].")
        return self._resources[logical_id]


class _BeforeResources(NoEnvironment):
    def __init__(self, registry: Registry) -> None:
        self._lookups = registry.lookups

    def zones(self, region: str) -> list[str]:
        return self._lookups.zones(region)


@contextmanager
def _as_refusal() -> Iterator[None]:
    """For what is evaluated before there is a resource to fail."""
    try:
        yield
    except ResourceError as error:
        raise ValidationError(error.message, error.hint) from None
    except NotYetKnown:
        raise format_error("What a transform works on cannot depend on resources or on other stacks.") from None
    except RecursionError:
        raise format_error("Conditions or includes are nested too deeply.") from None


def define(
    registry: Registry,
    stack_id: str,
    template: Template,
    given: dict[str, str],
    tags: dict[str, str],
    capabilities: list[str],
    budget: Budget,
    notification_arns: list[str] | None = None,
) -> Definition:
    """Everything that can be refused before a stack operation starts."""
    scope = registry.scope
    given = parameters.with_defaults(template.parameters, given)
    with _as_refusal():
        bound = parameters.bind(template.parameters, given, registry.lookups.ssm_parameter)
        registry.lookups.check_exist(list(parameters.typed_values(template.parameters, bound)))
        for name in parameters.with_unreadable_pattern(template.parameters):
            registry.client.unchecked.add(
                "property", f"AllowedPattern of {name}", "Python cannot read it, so all passes."
            )
        values = bound | {
            "AWS::AccountId": scope.account,
            "AWS::NotificationARNs": notification_arns or [],
            "AWS::NoValue": NO_VALUE,
            "AWS::Partition": scope.partition,
            "AWS::Region": scope.region,
            "AWS::StackId": stack_id,
            "AWS::StackName": Arn.parse(stack_id).name,
            "AWS::URLSuffix": "amazonaws.com.cn" if scope.partition == "aws-cn" else "amazonaws.com",
        }
        evaluator = Evaluator(template.document, values, _BeforeResources(registry), budget)
        try:
            document = _expanded(registry, template, evaluator)
        except FailsLater as failure:
            nothing: dict[str, Any] = template.document | {"Resources": {}, "Outputs": {}}
            return Definition(template, nothing, given, values, {}, tags, capabilities, {}, failure)
        evaluator = Evaluator(document, values, StackEnvironment(registry, {}), budget)
        for name in document["Conditions"]:
            located(f"Conditions/{name}", evaluator.condition, name)
        graph = references.active_graph(document, evaluator.condition, evaluator.value)
    check_capabilities([iam_capability(document["Resources"])], capabilities)
    definition = Definition(template, document, given, values, graph, tags, capabilities, evaluator.conditions)
    try:
        for name, rule in document["Rules"].items():
            if not any(is_made_up(given.get(parameter)) for parameter in references.names_in(rule)):
                located(f"Rules/{name}", _check_rule, evaluator, rule)
    except FailsLater as failure:
        return dataclasses.replace(definition, failure=failure)
    return definition


def check_unbound(registry: Registry, template: Template) -> dict[str, Any]:
    """The checks that need no parameter values. Gives the resources, if they are known without any."""
    for name, declaration in template.parameters.items():
        parameters.item_type(name, declaration)
    if template.needs_expansion:
        return {}
    evaluator = Evaluator(template.document, {}, NoEnvironment(), Budget())
    with _as_refusal():
        document = _expanded(registry, template, evaluator)
        for name, entry in document["Outputs"].items():
            if "Condition" not in entry:
                with suppress(NotYetKnown):
                    located(f"Outputs/{name}", evaluator.value, entry["Value"])
    return dict(document["Resources"])


def _expanded(registry: Registry, template: Template, evaluator: Evaluator) -> dict[str, Any]:
    has_extensions = transforms.LANGUAGE_EXTENSIONS in template.transforms
    expansion = transforms.Expansion(evaluator, registry.lookups.read_url, has_extensions)
    document = expansion.of_template(template.document, template.includes)
    decode.measure(document)
    check_resources(document, template)
    references.check(document)
    return document


def located(place: str, function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except ValidationError as error:
        raise error.at(place) from None


def _check_rule(evaluator: Evaluator, rule: dict[str, Any]) -> None:
    assertions = rule["Assertions"]
    if not (isinstance(assertions, list) and all(isinstance(item, dict) and "Assert" in item for item in assertions)):
        raise format_error("Assertions must be a list of maps, each with an Assert.")
    for assertion in assertions:
        try:
            holds = not evaluator.truth(rule.get("RuleCondition", True)) or evaluator.truth(assertion["Assert"])
        except ResourceError:
            continue  # It asks about an id that is only trusted.
        if not holds:
            words = ["Parameter validation failed", "assertion error", assertion.get("AssertDescription")]
            raise FailsLater(": ".join(str(word) for word in words if word))


def inherited_tags(stack: Stack, definition: Definition, logical_id: str) -> dict[str, str]:
    return definition.tags | {
        "aws:cloudformation:logical-id": logical_id,
        "aws:cloudformation:stack-id": stack.id,
        "aws:cloudformation:stack-name": stack.name,
    }


def policy(evaluator: Evaluator, entry: dict[str, Any], name: str) -> str:
    with _as_refusal():
        value = evaluator.value(entry.get(name, "Delete"))
    if value not in _POLICIES:
        raise format_error(f"Unrecognized {name} {value!s:.100}", f"{name} must be one of {', '.join(_POLICIES)}.")
    return str(value)


def conformed(type_name: str, values: Any, checks_values: bool = True) -> tuple[Properties, list[validation.Problem]]:
    if not schemas.is_custom(type_name):
        return validation.conform(schemas.of(type_name), values, checks_values)
    if not isinstance(schemas.at(values, ["ServiceToken"]), str | NotYetKnown):
        return {}, [validation.Problem("", "required key [ServiceToken] not found")]
    return decode.all_text(values), []


def desired(registry: Registry, stack: Stack, logical_id: str, checks_values: bool) -> Desired:
    environment = StackEnvironment(registry, stack.resources)
    evaluator = stack.definition.evaluator(environment, stack.root.budget)
    entry = stack.definition.document["Resources"][logical_id]
    evaluator.reads_secrets = not schemas.is_custom(entry["Type"])  # Its handler gets the reference as it is written.

    def evaluated() -> Any:
        value = evaluator.property(entry.get("Properties") or {})
        return {} if value is NO_VALUE else value

    written = evaluated()
    properties, problems = conformed(entry["Type"], written, checks_values)
    if problems:
        message = f"Properties validation failed for resource {logical_id} with message: {problems[0]}"
        raise ResourceError(message, hint=problems[0].hint)
    evaluator.reads_secrets = False
    if evaluator.has_read_secrets:
        written = evaluated()
    return Desired(
        properties=properties,
        inherited_tags=inherited_tags(stack, stack.definition, logical_id),
        metadata=evaluator.value(entry.get("Metadata")),
        deletion_policy=policy(evaluator, entry, "DeletionPolicy"),
        replace_policy=policy(evaluator, entry, "UpdateReplacePolicy"),
        written=decode.all_text(written),
        creation_policy=evaluator.value(entry.get("CreationPolicy")),
        update_policy=evaluator.value(entry.get("UpdatePolicy")),
        imports=frozenset(environment.imports),
        needs=frozenset(stack.definition.graph[logical_id]),
    )


def active_outputs(definition: Definition, evaluator: Evaluator) -> dict[str, Any]:
    entries = definition.document["Outputs"].items()
    return {name: item for name, item in entries if "Condition" not in item or evaluator.condition(item["Condition"])}


def outputs(definition: Definition, environment: StackEnvironment, budget: Budget) -> dict[str, Output]:
    evaluator = definition.evaluator(environment, budget)
    evaluator.reads_secrets = False
    active = active_outputs(definition, evaluator).items()
    found = {name: located(f"Outputs/{name}", _output, evaluator, name, entry) for name, entry in active}
    return {name: output for name, output in found.items() if output}


def _output(evaluator: Evaluator, name: str, entry: dict[str, Any]) -> Output | None:
    value = evaluator.property(entry["Value"])
    export = evaluator.value(entry.get("Export"))
    export_name = schemas.at(export, ["Name"])
    if value is NO_VALUE:
        return None
    if isinstance(value, dict | list):
        raise format_error("The Value field of every Outputs member must evaluate to a String.")
    if export not in (None, NO_VALUE):
        if not isinstance(export_name, str):
            raise format_error("The Name field of every Export member must evaluate to a String.")
        if not decode.text(value).strip():
            raise ResourceError(f"Cannot export output {name}. Exported values must not be empty or whitespace-only.")
        if not re.fullmatch("[A-Za-z0-9:-]{1,255}", export_name):
            raise format_error(
                f"Output {name} is malformed. The Name field of every Export member must be specified and consist "
                "only of alphanumeric characters, colons, or hyphens."
            )
    description = entry.get("Description")
    return Output(decode.text(value), description if isinstance(description, str) else None, export_name)
