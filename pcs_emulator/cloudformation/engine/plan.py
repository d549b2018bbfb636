"""What an operation would do, and what validation finds wrong with it, worked out without doing any of it."""

import functools
from graphlib import TopologicalSorter
from typing import Any

from pcs_emulator.cloudformation import providers, records
from pcs_emulator.cloudformation.engine import definitions, nesting, taken_names
from pcs_emulator.cloudformation.engine.registry import Registry
from pcs_emulator.cloudformation.errors import ResourceError, ValidationError
from pcs_emulator.cloudformation.language import dynamic_references, references, schemas
from pcs_emulator.cloudformation.language.budget import Budget
from pcs_emulator.cloudformation.language.decode import all_text
from pcs_emulator.cloudformation.language.intrinsics import NO_VALUE, NotYetKnown, first_unknown
from pcs_emulator.cloudformation.records import Change, ChangeDetail, Definition, Desired, Finding, Stack, StackResource
from pcs_emulator.kernel.errors import Refusal

PROPERTY_CHECK = "PROPERTY_VALIDATION"
NAME_CHECK = "NAME_CONFLICT_VALIDATION"
_POLICY_NAMES = ("DeletionPolicy", "UpdateReplacePolicy")


class Plan(definitions.StackEnvironment):
    """Raises ValidationError for whatever is wrong with the template whichever way the resources turn out."""

    def __init__(self, registry: Registry, stack: Stack, definition: Definition) -> None:
        existing = {resource.logical_id: resource for resource in stack.live_resources}
        super().__init__(registry, existing)
        self.stack = stack
        self.definition = definition
        self._evaluator = definition.evaluator(self, Budget())
        self._evaluator.reads_secrets = False
        self.changes: dict[str, Change] = {}
        self.values: dict[str, Any] = {}  # Each resource's properties, as far as they are known.
        self.missing_import: ResourceError | None = None
        self._entries = definition.document["Resources"]
        kept = [name for name in definition.graph if name in existing]
        if retyped := [name for name in kept if existing[name].type != self._entries[name]["Type"]]:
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
            policy = old.desired.deletion_policy
            self.changes[name] = Change("Remove", name, old.type, old.physical_id, before, policy=policy)
        outputs_differ = self._outputs_differ()
        tags_differ = definition.tags != stack.definition.tags
        self.is_empty = not (self.changes or outputs_differ or tags_differ or definition.failure)

    def _outputs_differ(self) -> bool:
        for name, entry in definitions.active_outputs(self.definition, self._evaluator).items():
            if isinstance(entry["Value"], dict):  # Each is checked, though an earlier one waits.
                definitions.located(f"Outputs/{name}", self._evaluator.known_part, entry["Value"])
        try:
            return definitions.outputs(self.definition, self, self._evaluator.budget) != self.stack.outputs
        except (NotYetKnown, ResourceError):
            return True

    @functools.cached_property
    def findings(self) -> list[Finding]:
        found = []
        for name, change in self.changes.items():
            values = self.values.get(name)
            if not isinstance(values, dict):
                continue
            _, problems = definitions.conformed(change.type, values)
            for problem in problems:
                path = f"/Resources/{name}/Properties{problem.path}"
                found.append(Finding(PROPERTY_CHECK, name, change.type, path, problem.message, problem.hint))
            if clash := self._clash(change, values):
                found.append(Finding(NAME_CHECK, name, change.type, f"/Resources/{name}", clash.message, clash.hint))
        return found

    def _clash(self, change: Change, values: dict[str, Any]) -> ResourceError | None:
        left_over = self._resources.get(change.logical_id)
        if change.action != "Add" or (left_over and left_over.physical_id):
            return None
        return taken_names.clash(self._registry.client, self._registry.live.values(), change.type, values)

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
            is_nested = change.type == records.STACK_TYPE
            is_volatile = attribute and (is_nested or providers.of(change.type).may_change(attribute))
            if is_new or is_volatile or change.replacement == "Conditional":
                raise NotYetKnown(f"{logical_id}.{attribute}" if attribute else logical_id, is_new)

    def _change(self, name: str, old: StackResource | None) -> Change | None:
        entry = self._entries[name]
        known = self._evaluator.known_part(entry.get("Properties") or {})
        self.values[name] = {} if known is NO_VALUE else known
        for properties in (entry.get("Properties"), known):
            dynamic_references.check_places(entry["Type"], properties, self._evaluator.condition)
        values = known if isinstance(known, dict) else {}
        others = {key: definitions.policy(self._evaluator, entry, key) for key in _POLICY_NAMES}
        others |= {key: self._if_known(entry.get(key)) for key in ("Metadata", "CreationPolicy", "UpdatePolicy")}
        after = _context(all_text(values), others["Metadata"])
        if not old or old.status == "CREATE_FAILED":
            return Change("Add", name, entry["Type"], after=after)

        details = []
        for key in values | old.desired.written:
            details += self._compare(old, key, values.get(key))
        tags = definitions.inherited_tags(self.stack, self.definition, name)
        if tags != old.desired.inherited_tags and (old.nested or providers.of(old.type).takes_tags):
            details.append(ChangeDetail("Tags", source=None))
        details += [ChangeDetail(key) for key, value in _attributes(old.desired).items() if others[key] != value]
        if not details and (old.attempted or self._nested_template_differs(old)):
            details.append(ChangeDetail("Properties", source="Automatic", evaluation="Dynamic"))
        if not details:
            return None
        before = _context(old.desired.written, old.desired.metadata)
        return Change("Modify", name, old.type, old.physical_id, before, after, details, others["UpdateReplacePolicy"])

    def _if_known(self, node: Any) -> Any:
        try:
            return self._evaluator.value(node)
        except (NotYetKnown, ResourceError):
            return NotYetKnown()

    def _compare(self, old: StackResource, key: str, value: Any) -> list[ChangeDetail]:
        unknown = first_unknown(value)
        after = None if value is None else all_text(value)
        if not unknown and after == old.desired.written.get(key):
            return []
        recreation = _recreation(old, key, after)
        attribute = "Tags" if key == "Tags" and recreation != "Always" else "Properties"
        detail = functools.partial(ChangeDetail, attribute, key, recreation)
        if unknown:
            evaluation = "Static" if unknown.is_sure_to_change else "Dynamic"
            if not unknown.cause:
                return [detail(evaluation=evaluation)]
            source = "ResourceAttribute" if "." in unknown.cause else "ResourceReference"
            return [detail(source, evaluation, unknown.cause)]
        caused = [detail("ParameterReference", cause=name) for name in self._changed_parameters(old.logical_id, key)]
        return [detail(evaluation="Dynamic" if caused else "Static"), *caused]

    def _changed_parameters(self, logical_id: str, key: str) -> list[str]:
        old = self.stack.definition.values
        new = self.definition.values
        used = references.names_in(schemas.at(self._entries, [logical_id, "Properties", key]))
        return sorted(name for name in used if name in old and name in new and old[name] != new[name])

    def _nested_template_differs(self, old: StackResource) -> bool:
        return bool(old.nested and would_change(self._registry, self.stack, old.nested, old.desired))


def would_change(registry: Registry, parent: Stack, child: Stack, desired: Desired) -> bool:
    """Whether a nested stack is due for an update. So is one whose template is now wrong: the update says why."""
    try:
        return not Plan(registry, child, nesting.define(registry, parent, child.id, desired)).is_empty
    except (Refusal, ResourceError):
        return True


def _recreation(old: StackResource, key: str, value: Any) -> str:
    written = old.desired.written
    if not old.nested and providers.of(old.type).replaces(old.type, written, written | {key: value}):
        return "Always"
    is_conditional = any(path[0] == key for path in schemas.of(old.type).conditionally_create_only)
    # Whether a custom resource is replaced is for its handler to say.
    return "Conditionally" if is_conditional or schemas.is_custom(old.type) else "Never"


def _attributes(desired: Desired) -> dict[str, Any]:
    return {
        "Metadata": desired.metadata,
        "CreationPolicy": desired.creation_policy,
        "UpdatePolicy": desired.update_policy,
        "DeletionPolicy": desired.deletion_policy,
        "UpdateReplacePolicy": desired.replace_policy,
    }


def _context(properties: dict[str, Any], metadata: Any) -> dict[str, Any]:
    return {"Properties": properties, "Metadata": all_text(metadata)} if metadata else {"Properties": properties}
