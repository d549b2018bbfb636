"""What each part of a template refers to, and so the order of its resources."""

from collections.abc import Callable, Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import compress
from typing import Any, NamedTuple

from pcs_emulator.cloudformation.errors import ValidationError, format_error
from pcs_emulator.cloudformation.language import schemas
from pcs_emulator.cloudformation.language.decode import children
from pcs_emulator.cloudformation.language.intrinsics import SUB_VARIABLE, USAGE, function_of, misuse
from pcs_emulator.kernel.values import as_list

PSEUDO_PARAMETERS = [
    f"AWS::{name}"
    for name in ("AccountId", "NotificationARNs", "NoValue", "Partition", "Region", "StackId", "StackName", "URLSuffix")
]
Graph = dict[str, set[str]]
# For a condition's name, which branches of Fn::If count.
Branches = Callable[[Any], tuple[bool, bool]]


class _Reference(NamedTuple):
    name: str
    attribute: str | None = None  # If one is spelled out.

    @classmethod
    def parse(cls, dotted: str) -> "_Reference":
        name, _, attribute = dotted.partition(".")
        return cls(name, attribute or None)


class _Scan(NamedTuple):
    branches: Branches
    evaluate: Callable[[Any], Any] | None = None

    def references(self, node: Any) -> Iterator[_Reference]:
        match function_of(node):
            case None:
                for child in children(node):
                    yield from self.references(child)
            case "Ref", str() as name:
                yield _Reference(name)
            case "Fn::GetAtt", str() as dotted if "." in dotted:
                yield _Reference.parse(dotted)
            case "Fn::GetAtt", [str() as name, *path] if path:
                is_spelled_out = all(isinstance(step, str) for step in path)
                yield _Reference(name, ".".join(path) if is_spelled_out else None)
                yield from self.references(path)
            case ("Ref", dict() as computed) | ("Fn::GetAtt", [dict() as computed, _]):
                yield from self.references(computed)
                if self.evaluate:
                    yield _Reference(str(self.evaluate(computed)))
            case "Fn::Sub", str() as pattern:
                yield from _references_of_sub(pattern, {})
            case "Fn::Sub", [str() as pattern, dict() as variables]:
                yield from _references_of_sub(pattern, variables)
                yield from self.references(list(variables.values()))
            case "Fn::If", [condition, when_true, when_false]:
                yield from self.references(list(compress([when_true, when_false], self.branches(condition))))
            case function, argument:
                if function not in USAGE or function in ("Ref", "Fn::GetAtt", "Fn::If"):
                    raise misuse(function)
                yield from self.references(argument)


def _references_of_sub(pattern: str, variables: dict[str, Any]) -> list[_Reference]:
    names = dict.fromkeys(name.strip() for name in SUB_VARIABLE.findall(pattern) if not name.startswith("!"))
    return [_Reference.parse(name) for name in names if name not in variables]


def _depends_on(resource: dict[str, Any]) -> list[str]:
    return [str(name) for name in as_list(resource.get("DependsOn") or [])]


def check(document: dict[str, Any]) -> None:
    """Refuse dangling names and cycles, on whichever branch of a condition they lie."""

    def both_branches(condition: Any) -> tuple[bool, bool]:
        if not isinstance(condition, str) or condition not in document["Conditions"]:
            raise ValidationError(f"Template error: unresolved condition dependency {condition!s:.200} in Fn::If")
        return True, True

    scan = _Scan(both_branches)
    resources = document["Resources"]
    plain = {*document["Parameters"], *PSEUDO_PARAMETERS}
    graph: Graph = {}
    for section in ("Conditions", "Rules", "Resources", "Outputs"):
        allowed = resources if section in ("Resources", "Outputs") else {}
        for name, entry in document[section].items():
            try:
                if allowed and "Condition" in entry and str(entry["Condition"]) not in document["Conditions"]:
                    raise format_error(f"Condition {entry['Condition']!s:.200} is not defined.")
                if section == "Outputs":
                    _check_export(scan, name, entry.get("Export"), resources)
                distinct = dict.fromkeys(scan.references(entry))
                found = [other for other in distinct if other.attribute or other.name not in plain]
                if section == "Resources":
                    found += map(_Reference, _depends_on(entry))
                    graph[name] = {other.name for other in found}
                for other in found:
                    _check_reference(allowed, other, section, plain)
            except ValidationError as error:
                raise error.at(f"{section}/{name}") from None
    _check_acyclic(graph)


def _check_export(scan: _Scan, name: str, export: Any, resources: dict[str, Any]) -> None:
    if any(other.name in resources for other in scan.references(export)):
        raise format_error(
            f"Output {name} is malformed. "
            "The Name field of Export must not depend on any resources, imported values, or Fn::GetAZs."
        )


def _unresolved(names: str, section: str, hint: str) -> ValidationError:
    if section == "Conditions":
        words = f"Unresolved dependencies [{names}]. Cannot reference resources in the Conditions block of the template"
        return format_error(words, hint)
    return format_error(f"Unresolved resource dependencies [{names}] in the {section} block of the template", hint)


def _check_reference(resources: dict[str, Any], reference: _Reference, section: str, plain: set[str]) -> None:
    name, attribute = reference
    if name not in resources:
        hint = schemas.suggestion(name, {*resources, *plain} - {name})
        if attribute:
            raise ValidationError(f"Template error: instance of Fn::GetAtt references undefined resource {name}", hint)
        raise _unresolved(name, section, hint)
    type_name = resources[name]["Type"]
    schema = schemas.of(type_name)
    if attribute and not schema.has_attribute(attribute):
        offered = ", ".join(schema.attributes).replace("\\..*", ".NAME") or "none"
        raise ValidationError(
            f"Template error: resource {name} does not support attribute type {attribute} in Fn::GetAtt",
            f"The attributes of {type_name} are: {offered}.",
        )


def names_in(node: Any) -> set[str]:
    return {reference.name for reference in _Scan(lambda condition: (True, True)).references(node)}


def _check_acyclic(graph: Graph) -> None:
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        raise ValidationError(f"Circular dependency between resources: [{', '.join(error.args[1][1:])}]") from None


def active_graph(document: dict[str, Any], condition: Callable[[Any], bool], evaluate: Callable[[Any], Any]) -> Graph:
    """The resources whose conditions hold, each with those that must exist before it."""

    def active_in(section: str) -> dict[str, Any]:
        entries = document[section].items()
        return {name: entry for name, entry in entries if "Condition" not in entry or condition(entry["Condition"])}

    scan = _Scan(lambda name: (condition(name), not condition(name)), evaluate)
    active = {section: active_in(section) for section in ("Resources", "Outputs")}
    graph: Graph = {}
    for section, entries in active.items():
        for name, entry in entries.items():
            needs = {other.name for other in scan.references(entry) if other.name in document["Resources"]}
            if section == "Resources":
                needs.update(_depends_on(entry))
                graph[name] = needs
            if absent := sorted(needs - active["Resources"].keys()):
                raise _unresolved(", ".join(absent), section, "Their condition is false.").at(f"{section}/{name}")
    _check_acyclic(graph)
    return graph
