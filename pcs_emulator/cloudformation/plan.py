"""What an update would do, worked out without doing any of it."""

from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from typing import Any

from pcs_emulator.cloudformation import definitions, nesting, providers
from pcs_emulator.cloudformation.errors import ResourceError, ValidationError
from pcs_emulator.cloudformation.language import schemas
from pcs_emulator.cloudformation.language.budget import Budget
from pcs_emulator.cloudformation.language.intrinsics import NO_VALUE, function_of
from pcs_emulator.cloudformation.records import STACK_TYPE, Definition, Resource, Stack
from pcs_emulator.cloudformation.registry import Registry
from pcs_emulator.wire import Refusal

_NEVER, _CONDITIONALLY, _ALWAYS = "Never", "Conditionally", "Always"


class _NotYetKnown(Exception):
    """A value that only the update itself can tell."""

    def __init__(self, cause: str | None, is_sure_to_change: bool) -> None:
        self.cause, self.is_sure_to_change = cause, is_sure_to_change


@dataclass
class Change:
    """In DescribeChangeSet's words."""

    action: str
    logical_id: str
    type: str
    physical_id: str | None = None
    details: list[dict[str, Any]] = field(default_factory=list)

    @property
    def replacement(self) -> str | None:
        needs = {detail["Target"]["RequiresRecreation"] for detail in self.details}
        answer = "True" if _ALWAYS in needs else "Conditional" if _CONDITIONALLY in needs else "False"
        return answer if self.action == "Modify" else None

    def add(
        self, attribute: str, name: str | None = None, recreation: str = _NEVER, unknown: _NotYetKnown | None = None
    ) -> None:
        cause = unknown.cause if unknown else None
        source = "DirectModification" if not cause else "ResourceAttribute" if "." in cause else "ResourceReference"
        self.details.append(
            {
                "Target": {"Attribute": attribute, "Name": name, "RequiresRecreation": recreation},
                "Evaluation": "Dynamic" if unknown and not unknown.is_sure_to_change else "Static",
                "ChangeSource": source,
                "CausingEntity": cause,
            }
        )

    def members(self) -> dict[str, Any]:
        return {
            "Action": self.action,
            "LogicalResourceId": self.logical_id,
            "PhysicalResourceId": self.physical_id,
            "ResourceType": self.type,
            "Replacement": self.replacement,
            "Scope": sorted({detail["Target"]["Attribute"] for detail in self.details}),
            "Details": self.details,
        }


class Plan(definitions.StackEnvironment):
    """Raises ValidationError for whatever is wrong with the template whichever way the resources turn out."""

    def __init__(self, registry: Registry, stack: Stack, definition: Definition) -> None:
        existing = {resource.logical_id: resource for resource in stack.live_resources}
        super().__init__(registry, existing)
        self._stack, self._definition = stack, definition
        self._evaluator = definition.evaluator(self, Budget())
        self.changes: dict[str, Change] = {}
        for name in TopologicalSorter({name: sorted(needs) for name, needs in definition.graph.items()}).static_order():
            if change := definitions.located(f"Resources/{name}", self._change, name, existing.get(name)):
                self.changes[name] = change
        try:
            outputs_differ = definitions.outputs(definition, self, self._evaluator.budget) != stack.outputs
        except (_NotYetKnown, ResourceError):
            outputs_differ = True
        for name in sorted(existing.keys() - definition.graph.keys()):
            self.changes[name] = Change("Remove", name, existing[name].type, existing[name].physical_id)
        self.is_empty = not (self.changes or outputs_differ or definition.tags != stack.definition.tags)

    def ref(self, logical_id: str) -> Any:
        self._check_known(logical_id, None)
        return super().ref(logical_id)

    def attribute(self, logical_id: str, name: str) -> Any:
        self._check_known(logical_id, name)
        return super().attribute(logical_id, name)

    def _check_known(self, logical_id: str, attribute: str | None) -> None:
        if change := self.changes.get(logical_id):
            is_new = change.action == "Add" or change.replacement == "True"
            is_volatile = attribute and (change.type == STACK_TYPE or providers.of(change.type).may_change(attribute))
            if is_new or is_volatile or change.replacement == "Conditional":
                raise _NotYetKnown(".".join(filter(None, [logical_id, attribute])), is_new)

    def _try(self, node: Any) -> Any:
        try:
            return self._evaluator.property(node)
        except _NotYetKnown as unknown:
            return unknown
        except ResourceError:
            return _NotYetKnown(None, False)  # It fails the resource, if it is still so by then.

    def _change(self, name: str, old: Resource | None) -> Change | None:
        entry = self._definition.document["Resources"][name]
        nodes = entry.get("Properties") or {}
        if function_of(nodes):
            nodes = whole if isinstance(whole := self._try(nodes), dict) else {}
        values = {key: value for key, node in nodes.items() if (value := self._try(node)) not in (NO_VALUE, None)}
        policies = [
            definitions.policy(self._evaluator, entry, key) for key in ("DeletionPolicy", "UpdateReplacePolicy")
        ]
        if not old or old.status == "CREATE_FAILED":
            return Change("Add", name, entry["Type"])
        if old.type != entry["Type"]:
            raise ValidationError(f"Update of resource type is not permitted: {old.type} would become {entry['Type']}.")

        change = Change("Modify", name, old.type, old.physical_id)
        self._compare_properties(change, old, values)
        tags = definitions.inherited_tags(self._stack, self._definition, name)
        if tags != old.desired.inherited_tags and (old.nested or providers.of(old.type).takes_tags):
            change.add("Tags")
        if self._try(entry.get("Metadata")) != old.desired.metadata:
            change.add("Metadata")
        if policies[0] != old.desired.deletion_policy:
            change.add("DeletionPolicy")
        if policies[1] != old.desired.replace_policy:
            change.add("UpdateReplacePolicy")
        if not change.details and (old.attempted or self._nested_template_differs(old)):
            change.add("Properties")
        return change if change.details else None

    def _compare_properties(self, change: Change, old: Resource, values: dict[str, Any]) -> None:
        schema, before = schemas.of(old.type), old.desired.properties
        for key in dict.fromkeys([*values, *before]):
            value = values.get(key)
            if isinstance(value, _NotYetKnown):
                paths = [path for path in schema.create_only + schema.conditionally_create_only if path[0] == key]
                is_sure = value.is_sure_to_change and [key] in schema.create_only
                change.add("Properties", key, _ALWAYS if is_sure else _CONDITIONALLY if paths else _NEVER, value)
            elif (value := _conformed(old.type, key, value)) != before.get(key):
                replaces = not old.nested and providers.of(old.type).replaces(old.type, before, before | {key: value})
                # Whether a custom resource is replaced is for its handler to say.
                recreation = _ALWAYS if replaces else _CONDITIONALLY if schemas.is_custom(old.type) else _NEVER
                change.add("Tags" if key == "Tags" and not replaces else "Properties", key, recreation)

    def _nested_template_differs(self, resource: Resource) -> bool:
        if not (child := resource.nested):
            return False
        try:
            definition = nesting.define(self._registry, self._stack, child.id, resource.desired)
            return not Plan(self._registry, child, definition).is_empty
        except (Refusal, ResourceError):
            return True


def _conformed(type_name: str, key: str, value: Any) -> Any:
    if value is None:
        return None
    try:
        return (
            definitions.all_text(value)
            if schemas.is_custom(type_name)
            else schemas.of(type_name).conform_property(key, value)
        )
    except ResourceError:
        return value
