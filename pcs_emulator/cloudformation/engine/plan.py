"""What an operation would do, and what validation finds wrong with it, worked out without doing any of it."""

import functools
from graphlib import TopologicalSorter
from typing import Any

from pcs_emulator.cloudformation import providers
from pcs_emulator.cloudformation.engine import definitions, nesting
from pcs_emulator.cloudformation.engine.registry import Registry
from pcs_emulator.cloudformation.errors import ResourceError, ValidationError, already_exists
from pcs_emulator.cloudformation.language import references, schemas
from pcs_emulator.cloudformation.language.budget import Budget
from pcs_emulator.cloudformation.language.decode import all_text
from pcs_emulator.cloudformation.language.intrinsics import NO_VALUE, NotYetKnown, first_unknown
from pcs_emulator.cloudformation.records import STACK_TYPE, Change, Definition, Desired, Finding, Stack, StackResource
from pcs_emulator.kernel.errors import Refusal

PROPERTY_CHECK, NAME_CHECK = "PROPERTY_VALIDATION", "NAME_CONFLICT_VALIDATION"
_NEVER, _CONDITIONALLY, _ALWAYS = "Never", "Conditionally", "Always"


class Plan(definitions.StackEnvironment):
    """Raises ValidationError for whatever is wrong with the template whichever way the resources turn out."""

    def __init__(self, registry: Registry, stack: Stack, definition: Definition) -> None:
        existing = {resource.logical_id: resource for resource in stack.live_resources}
        super().__init__(registry, existing)
        self._stack, self._definition = stack, definition
        self._evaluator = definition.evaluator(self, Budget())
        self._evaluator.reads_secrets = False
        self.changes: dict[str, Change] = {}
        self.values: dict[str, Any] = {}  # Each resource's properties, as far as they are known.
        self.missing_import: ResourceError | None = None
        entries = definition.document["Resources"]
        if retyped := [
            name for name in definition.graph if name in existing and existing[name].type != entries[name]["Type"]
        ]:
            raise ValidationError(
                "Update of resource type is not permitted. "
                f"The new template modifies resource type of the following resources: [{', '.join(retyped)}]"
            )
        for name in TopologicalSorter({name: sorted(needs) for name, needs in definition.graph.items()}).static_order():
            if change := definitions.located(f"Resources/{name}", self._change, name, existing.get(name)):
                self.changes[name] = change
        for name in sorted(existing.keys() - definition.graph.keys()):
            old = existing[name]
            before = _context(old.desired.written, old.desired.metadata)
            self.changes[name] = Change(
                "Remove", name, old.type, old.physical_id, before, policy=old.desired.deletion_policy
            )
        outputs_differ = self._outputs_differ()
        self.is_empty = not (
            self.changes or outputs_differ or definition.failure or definition.tags != stack.definition.tags
        )

    def _outputs_differ(self) -> bool:
        for name, entry in self._definition.document[
            "Outputs"
        ].items():  # Each is checked, though an earlier one waits.
            if "Condition" not in entry or self._evaluator.condition(entry["Condition"]):
                definitions.located(f"Outputs/{name}", self._check_output, entry["Value"])
        try:
            return definitions.outputs(self._definition, self, self._evaluator.budget) != self._stack.outputs
        except (NotYetKnown, ResourceError):
            return True

    def _check_output(self, node: Any) -> None:
        if isinstance(node, dict):
            self._evaluator.known_part(node)

    @functools.cached_property
    def findings(self) -> list[Finding]:
        found = []
        for name, change in self.changes.items():
            values, place = self.values.get(name), f"/Resources/{name}"
            if not isinstance(values, dict):
                continue
            for problem in definitions.conformed(change.type, values)[1]:
                path = f"{place}/Properties{problem.path}"
                found.append(Finding(PROPERTY_CHECK, name, change.type, path, problem.message, problem.hint))
            if change.action == "Add" and (taken := self._taken_name(name, change.type, values)):
                found.append(Finding(NAME_CHECK, name, change.type, place, already_exists(change.type, taken).message))
        return found

    def _taken_name(self, logical_id: str, type_name: str, values: dict[str, Any]) -> str | None:
        is_left_over = logical_id in self._resources and self._resources[logical_id].physical_id
        return None if is_left_over else providers.of(type_name).taken_name(self._registry.client, values)

    def ref(self, logical_id: str) -> Any:
        self._check_known(logical_id, None)
        return super().ref(logical_id)

    def attribute(self, logical_id: str, name: str) -> Any:
        self._check_known(logical_id, name)
        return super().attribute(logical_id, name)

    def import_value(self, name: str) -> str:
        try:
            return super().import_value(name)
        except ResourceError as error:
            self.missing_import = self.missing_import or error
            raise

    def _check_known(self, logical_id: str, attribute: str | None) -> None:
        if change := self.changes.get(logical_id):
            is_new = change.action == "Add" or change.replacement == "True"
            is_volatile = attribute and (change.type == STACK_TYPE or providers.of(change.type).may_change(attribute))
            if is_new or is_volatile or change.replacement == "Conditional":
                raise NotYetKnown(".".join(filter(None, [logical_id, attribute])), is_new)

    def _change(self, name: str, old: StackResource | None) -> Change | None:
        entry, known = self._definition.document["Resources"][name], self._evaluator.known_part
        values = known(entry.get("Properties") or {})
        self.values[name] = values = {} if values is NO_VALUE else values
        values = values if isinstance(values, dict) else {}
        others = {
            key: definitions.policy(self._evaluator, entry, key) for key in ("DeletionPolicy", "UpdateReplacePolicy")
        }
        others |= {key: self._attribute(entry.get(key)) for key in ("Metadata", "CreationPolicy", "UpdatePolicy")}
        after = _context(all_text(values), others["Metadata"])
        if not old or old.status == "CREATE_FAILED":
            return Change("Add", name, entry["Type"], after=after)

        was = old.desired
        before = _context(was.written, was.metadata)
        change = Change("Modify", name, old.type, old.physical_id, before, after, policy=others["UpdateReplacePolicy"])
        for key in dict.fromkeys([*values, *was.written]):
            self._compare(change, old, key, values.get(key))
        tags = definitions.inherited_tags(self._stack, self._definition, name)
        if tags != was.inherited_tags and (old.nested or providers.of(old.type).takes_tags):
            change.details.append(_detail("Tags", source=None))
        change.details += [_detail(key) for key, value in _attributes(was).items() if others[key] != value]
        if not change.details and (old.attempted or self._nested_template_differs(old)):
            change.details.append(_detail("Properties", source="Automatic", evaluation="Dynamic"))
        return change if change.details else None

    def _attribute(self, node: Any) -> Any:
        try:
            return self._evaluator.value(node)
        except (NotYetKnown, ResourceError):
            return NotYetKnown()

    def _compare(self, change: Change, old: StackResource, key: str, value: Any) -> None:
        schema, before, unknown = schemas.of(old.type), old.desired.written, first_unknown(value)
        after = None if value is None else all_text(value)
        if not unknown and after == before.get(key):
            return
        # Whether a custom resource is replaced is for its handler to say.
        may_replace = schemas.is_custom(old.type) or any(path[0] == key for path in schema.conditionally_create_only)
        replaces = not old.nested and providers.of(old.type).replaces(old.type, before, before | {key: after})
        recreation = _ALWAYS if replaces else _CONDITIONALLY if may_replace else _NEVER
        add = functools.partial(_detail, "Tags" if key == "Tags" and not replaces else "Properties", key, recreation)
        if unknown:
            source = "ResourceAttribute" if "." in (unknown.cause or "") else "ResourceReference"
            evaluation = "Static" if unknown.is_sure_to_change else "Dynamic"
            change.details.append(add(source if unknown.cause else "DirectModification", evaluation, unknown.cause))
        elif causes := self._changed_parameters(old.logical_id, key):
            change.details.append(add(evaluation="Dynamic"))
            change.details += [add("ParameterReference", cause=cause) for cause in causes]
        else:
            change.details.append(add())

    def _changed_parameters(self, name: str, key: str) -> list[str]:
        old, new = self._stack.definition.values, self._definition.values
        used = references.names_in(schemas.at(self._definition.document, ["Resources", name, "Properties", key]))
        return sorted(each for each in used if each in old and each in new and old[each] != new[each])

    def _nested_template_differs(self, resource: StackResource) -> bool:
        if not (child := resource.nested):
            return False
        try:
            definition = nesting.define(self._registry, self._stack, child.id, resource.desired)
            return not Plan(self._registry, child, definition).is_empty
        except (Refusal, ResourceError):
            return True


def _attributes(desired: Desired) -> dict[str, Any]:
    return {
        "Metadata": desired.metadata,
        "CreationPolicy": desired.creation_policy,
        "UpdatePolicy": desired.update_policy,
        "DeletionPolicy": desired.deletion_policy,
        "UpdateReplacePolicy": desired.replace_policy,
    }


def _context(properties: dict[str, Any], metadata: Any) -> dict[str, Any]:
    return {"Properties": properties} | ({"Metadata": all_text(metadata)} if metadata else {})


def _detail(
    attribute: str,
    name: str | None = None,
    recreation: str = _NEVER,
    source: str | None = "DirectModification",
    evaluation: str = "Static",
    cause: str | None = None,
) -> dict[str, Any]:
    target = {"Attribute": attribute, "Name": name, "RequiresRecreation": recreation}
    return {"Target": target, "Evaluation": evaluation, "ChangeSource": source, "CausingEntity": cause}
