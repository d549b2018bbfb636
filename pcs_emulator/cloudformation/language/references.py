"""What each part of a template refers to, and so the order of its resources."""

from collections.abc import Callable, Iterator
from graphlib import CycleError, TopologicalSorter
from typing import Any

from pcs_emulator.cloudformation.errors import ValidationError, format_error
from pcs_emulator.cloudformation.language import schemas
from pcs_emulator.cloudformation.language.intrinsics import SUB_VARIABLE, USAGE, function_of, misuse

PSEUDO_PARAMETERS = [
    f"AWS::{name}"
    for name in ("AccountId", "NotificationARNs", "NoValue", "Partition", "Region", "StackId", "StackName", "URLSuffix")
]
Graph = dict[str, set[str]]
# For a condition's name, which branches of Fn::If count.
Branches = Callable[[Any], tuple[bool, bool]]


class _Scan:
    def __init__(self, branches: Branches, evaluate: Callable[[Any], Any] | None) -> None:
        self._branches = branches
        self._evaluate = evaluate

    def references(self, node: Any) -> Iterator[tuple[str, str | None]]:
        """Each name that `node` refers to, with the attribute if one is spelled out."""
        match function_of(node):
            case None:
                for part in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
                    yield from self.references(part)
            case "Ref", str() as name:
                yield name, None
            case "Fn::GetAtt", str() as dotted if "." in dotted:
                yield _split(dotted)
            case "Fn::GetAtt", [str() as name, *path] if path:
                yield name, ".".join(path) if all(isinstance(step, str) for step in path) else None
                yield from self.references(path)
            case ("Ref", dict() as computed) | ("Fn::GetAtt", [dict() as computed, _]):
                yield from self.references(computed)
                if self._evaluate:
                    yield str(self._evaluate(computed)), None
            case ("Fn::Sub", str() as pattern) | ("Fn::Sub", [str() as pattern, dict()]):
                variables = {} if isinstance(node["Fn::Sub"], str) else node["Fn::Sub"][1]
                names = dict.fromkeys(
                    name.strip() for name in SUB_VARIABLE.findall(pattern) if not name.startswith("!")
                )
                yield from (_split(name) for name in names if name not in variables)
                yield from self.references(list(variables.values()))
            case "Fn::If", [condition, *values] if len(values) == 2:
                yield from self.references([v for v, on in zip(values, self._branches(condition), strict=True) if on])
            case function, argument:
                if function not in USAGE or function in ("Ref", "Fn::GetAtt", "Fn::If"):
                    raise misuse(function)
                yield from self.references(argument)


def _split(dotted: str) -> tuple[str, str | None]:
    name, _, attribute = dotted.partition(".")
    return name, attribute or None


def _depends_on(resource: dict[str, Any]) -> list[Any]:
    named = resource.get("DependsOn") or []
    return [str(name) for name in (named if isinstance(named, list) else [named])]


def check(document: dict[str, Any]) -> None:
    """Refuse dangling names and cycles, on whichever branch of a condition they lie."""

    def both_branches(condition: Any) -> tuple[bool, bool]:
        if not isinstance(condition, str) or condition not in document["Conditions"]:
            raise ValidationError(f"Template error: unresolved condition dependency {condition!s:.200} in Fn::If")
        return True, True

    scan, resources = _Scan(both_branches, None), document["Resources"]
    plain = {*document["Parameters"], *PSEUDO_PARAMETERS}
    graph: Graph = {name: set() for name in resources}
    for section in ("Conditions", "Rules", "Resources", "Outputs"):
        allowed = resources if section in ("Resources", "Outputs") else {}
        for name, entry in document[section].items():
            try:
                if allowed and "Condition" in entry and str(entry["Condition"]) not in document["Conditions"]:
                    raise format_error(f"Condition {entry['Condition']!s:.200} is not defined.")
                if section == "Outputs":
                    _check_export(scan, name, entry.get("Export"), resources)
                found = [
                    reference
                    for reference in dict.fromkeys(scan.references(entry))
                    if reference[1] or reference[0] not in plain
                ]
                found += [(str(other), None) for other in (_depends_on(entry) if section == "Resources" else ())]
                for other, attribute in found:
                    _check_reference(allowed, other, attribute, section, plain)
            except ValidationError as error:
                raise error.at(f"{section}/{name}") from None
            if section == "Resources":
                graph[name] = {other for other, _ in found}
    _check_acyclic(graph)


def _check_export(scan: _Scan, name: str, export: Any, resources: dict[str, Any]) -> None:
    if any(other in resources for other, _ in scan.references(export)):
        raise format_error(
            f"Output {name} is malformed. "
            "The Name field of Export must not depend on any resources, imported values, or Fn::GetAZs."
        )


def _unresolved(names: str, section: str, hint: str) -> ValidationError:
    if section == "Conditions":
        words = f"Unresolved dependencies [{names}]. Cannot reference resources in the Conditions block of the template"
        return format_error(words, hint)
    return format_error(f"Unresolved resource dependencies [{names}] in the {section} block of the template", hint)


def _check_reference(
    resources: dict[str, Any], name: str, attribute: str | None, section: str, plain: set[str]
) -> None:
    if name not in resources:
        hint = schemas.suggestion(name, {*resources, *plain} - {name})
        if attribute:
            raise ValidationError(f"Template error: instance of Fn::GetAtt references undefined resource {name}", hint)
        raise _unresolved(name, section, hint)
    schema = schemas.of(type_name := resources[name]["Type"])
    if attribute and not schema.has_attribute(attribute):
        offered = ", ".join(schema.attributes).replace("\\..*", ".NAME") or "none"
        raise ValidationError(
            f"Template error: resource {name} does not support attribute type {attribute} in Fn::GetAtt",
            f"The attributes of {type_name} are: {offered}.",
        )


def names_in(node: Any) -> set[str]:
    return {name for name, _ in _Scan(lambda condition: (True, True), None).references(node)}


def _check_acyclic(graph: Graph) -> None:
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        raise ValidationError(f"Circular dependency between resources: [{', '.join(error.args[1][1:])}]") from None


def active_graph(document: dict[str, Any], condition: Callable[[Any], bool], evaluate: Callable[[Any], Any]) -> Graph:
    """The resources whose conditions hold, each with those that must exist before it."""
    scan = _Scan(lambda name: (condition(name), not condition(name)), evaluate)
    active = {
        section: {
            n: entry
            for n, entry in document[section].items()
            if "Condition" not in entry or condition(entry["Condition"])
        }
        for section in ("Resources", "Outputs")
    }
    graph: Graph = {}
    for section, entries in active.items():
        for name, entry in entries.items():
            needs = {other for other, _ in scan.references(entry) if other in document["Resources"]}
            needs |= {*_depends_on(entry)} if section == "Resources" else set()
            if absent := sorted(needs - active["Resources"].keys()):
                raise _unresolved(", ".join(absent), section, "Their condition is false.").at(f"{section}/{name}")
            if section == "Resources":
                graph[name] = needs
    _check_acyclic(graph)
    return graph
