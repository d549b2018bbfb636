"""From a template and its parameters to what it asks of each resource."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from pcs_emulator.cloudformation import providers
from pcs_emulator.cloudformation.errors import ResourceError, ValidationError, format_error
from pcs_emulator.cloudformation.language import decode, parameters, references, schemas, transforms
from pcs_emulator.cloudformation.language.budget import Budget
from pcs_emulator.cloudformation.language.intrinsics import NO_VALUE, Evaluator
from pcs_emulator.cloudformation.language.template import Template, check_capabilities, check_resources, iam_capability
from pcs_emulator.cloudformation.records import Definition, Desired, Output, Resource, Stack
from pcs_emulator.cloudformation.registry import Registry

_POLICIES = ("Delete", "Retain", "RetainExceptOnCreate", "Snapshot")


class StackEnvironment:
    """What a template sees of the resources made so far, and of the account."""

    def __init__(self, registry: Registry, resources: dict[str, Resource]) -> None:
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
        sources = (resource.attributes, {} if schemas.is_custom(resource.type) else resource.desired.properties)
        for source in sources:
            if (value := source.get(name, schemas.at(source, name.split(".")))) is not None:
                return value
        provider = providers.of(resource.type)
        if (value := provider.current_attribute(self._registry.client, resource.physical_id or "", name)) is not None:
            return value
        raise ResourceError(f"The resource {logical_id} ({resource.type}) has no value for the attribute {name}.")

    def import_value(self, name: str) -> str:
        if not (stack := self._registry.exporter(name)):
            raise ResourceError(f"No export named {name} found.")
        self.imports.add(name)
        return stack.exports[name]

    def _resource(self, logical_id: str) -> Resource:
        if logical_id not in self._resources:
            raise format_error(f"Unresolved resource dependencies [{logical_id}].")
        return self._resources[logical_id]


@contextmanager
def _as_refusal() -> Iterator[None]:
    """For what is evaluated before there is a resource to fail."""
    try:
        yield
    except ResourceError as error:
        raise ValidationError(error.message) from None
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
    scope, lookups = registry.client.scope, registry.lookups
    given = parameters.with_defaults(template.parameters, given)
    with _as_refusal():
        values = parameters.bind(template.parameters, given, lookups.ssm_parameter, lookups.exists) | {
            "AWS::AccountId": scope.account,
            "AWS::NotificationARNs": notification_arns or [],
            "AWS::NoValue": NO_VALUE,
            "AWS::Partition": scope.partition,
            "AWS::Region": scope.region,
            "AWS::StackId": stack_id,
            "AWS::StackName": stack_id.split("/")[1],
            "AWS::URLSuffix": "amazonaws.com.cn" if scope.partition == "aws-cn" else "amazonaws.com",
        }
        environment = StackEnvironment(registry, {})
        document = _expanded(registry, template, Evaluator(template.document, values, environment, budget))
        evaluator = Evaluator(document, values, environment, budget)
        for name in document["Conditions"]:
            located(f"Conditions/{name}", evaluator.condition, name)
        graph = references.active_graph(document, evaluator.condition, evaluator.value)
    for name, rule in document["Rules"].items():
        located(f"Rules/{name}", _check_rule, evaluator, rule)
    check_capabilities([iam_capability(document["Resources"])], capabilities)
    return Definition(template, document, given, values, graph, tags, capabilities, evaluator.conditions)


def check_unbound(registry: Registry, template: Template) -> dict[str, Any]:
    """The checks that need no parameter values. Gives the resources, if they are known without any."""
    for name, declaration in template.parameters.items():
        parameters.item_type(name, declaration)
    if "Fn::ForEach::" in template.source or "AWS::Include" in template.source:
        return {}
    evaluator = Evaluator(template.document, {}, StackEnvironment(registry, {}), Budget())
    with _as_refusal():
        return dict(_expanded(registry, template, evaluator)["Resources"])


def _expanded(registry: Registry, template: Template, evaluator: Evaluator) -> dict[str, Any]:
    has_extensions = transforms.LANGUAGE_EXTENSIONS in template.transforms
    expansion = transforms.Expansion(evaluator, registry.client.read_url, has_extensions)
    document: dict[str, Any] = expansion.expand(template.document)
    decode.measure(document)
    check_resources(document, template)
    references.check(document)
    return document


def located(place: str, function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except ValidationError as error:
        raise ValidationError(f"{error.message} [/{place}]") from None


def _check_rule(evaluator: Evaluator, rule: dict[str, Any]) -> None:
    assertions = rule["Assertions"]
    if not (isinstance(assertions, list) and all(isinstance(each, dict) and "Assert" in each for each in assertions)):
        raise format_error("Assertions must be a list of maps, each with an Assert.")
    for assertion in assertions:
        try:
            holds = not evaluator.truth(rule.get("RuleCondition", True)) or evaluator.truth(assertion["Assert"])
        except ResourceError:
            continue  # It asks about an id that is only trusted.
        if not holds:
            raise ValidationError(
                f"Parameter validation failed: {assertion.get('AssertDescription', 'assertion error')}"
            )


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
        raise format_error(f"{name} must be one of {', '.join(_POLICIES)}, not {value!s:.100}.")
    return str(value)


def conformed(type_name: str, properties: Any) -> schemas.Properties:
    if not isinstance(properties, dict):
        raise ResourceError("#: expected type: object")
    if not schemas.is_custom(type_name):
        return schemas.of(type_name).conform(properties)
    if not isinstance(properties.get("ServiceToken"), str):
        raise ResourceError("#: required key [ServiceToken] not found")
    return dict(all_text(properties))


def all_text(value: Any) -> Any:
    """A custom resource gets every scalar as a string."""
    if isinstance(value, dict):
        return {key: all_text(part) for key, part in value.items() if part is not None}
    return [all_text(item) for item in value] if isinstance(value, list) else decode.text(value)


def desired(registry: Registry, stack: Stack, definition: Definition, logical_id: str) -> Desired:
    environment = StackEnvironment(registry, stack.resources)
    evaluator = definition.evaluator(environment, stack.root.budget)
    entry = definition.document["Resources"][logical_id]
    properties = evaluator.property(entry.get("Properties") or {})
    try:
        properties = conformed(entry["Type"], {} if properties is NO_VALUE else properties)
    except ResourceError as error:
        raise ResourceError(f"Properties validation failed for resource {logical_id} with message: {error}") from None
    return Desired(
        properties,
        inherited_tags(stack, definition, logical_id),
        evaluator.value(entry.get("Metadata")),
        policy(evaluator, entry, "DeletionPolicy"),
        policy(evaluator, entry, "UpdateReplacePolicy"),
        frozenset(environment.imports),
        frozenset(definition.graph[logical_id]),
    )


def outputs(definition: Definition, environment: StackEnvironment, budget: Budget) -> dict[str, Output]:
    evaluator = definition.evaluator(environment, budget)
    entries = definition.document["Outputs"].items()
    active = {
        name: entry for name, entry in entries if "Condition" not in entry or evaluator.condition(entry["Condition"])
    }
    found = {name: located(f"Outputs/{name}", _output, evaluator, entry) for name, entry in active.items()}
    return {name: output for name, output in found.items() if output}


def _output(evaluator: Evaluator, entry: dict[str, Any]) -> Output | None:
    value, export = evaluator.value(entry["Value"]), evaluator.value(entry.get("Export"))
    if value is NO_VALUE:
        return None
    if isinstance(value, dict | list):
        raise format_error("The Value field of every Outputs member must evaluate to a String.")
    if export not in (None, NO_VALUE) and not isinstance(schemas.at(export, ["Name"]), str):
        raise format_error("The Name field of every Export member must evaluate to a String.")
    description = entry.get("Description")
    return Output(
        decode.text(value), description if isinstance(description, str) else None, schemas.at(export, ["Name"])
    )
