"""The registry's resource schemas."""

import difflib
import functools
import re
from collections.abc import Iterable
from typing import Any

from pcs_emulator.cloudformation.language import catalogue
from pcs_emulator.kernel.values import as_list

_CUSTOM = "AWS::CloudFormation::CustomResource"
_WITH_OUTPUTS_ALONE = ("AWS::CloudFormation::Stack", "AWS::Serverless::Application")
_ANY_OUTPUT = r"Outputs\..*"
Properties = dict[str, Any]


def is_custom(type_name: str) -> bool:
    return type_name == _CUSTOM or type_name.startswith("Custom::")


def suggestion(name: str, choices: Iterable[str]) -> str:
    close = difflib.get_close_matches(name[:200], list(choices), n=1, cutoff=0.75)
    return f" Did you mean {close[0]}?" if close else ""


def type_names() -> list[str]:
    return list(catalogue.files_by_type())


def find(type_name: str) -> "Schema | None":
    return _load(_CUSTOM if is_custom(type_name) else type_name)


def of(type_name: str) -> "Schema":
    schema = find(type_name)
    assert schema, "types are checked when a template is read"
    return schema


@functools.lru_cache(maxsize=512)
def _load(type_name: str) -> "Schema | None":
    is_known = type_name.count("::") == 2 and type_name in catalogue.files_by_type()
    return Schema(type_name) if is_known else None


def at(properties: Any, path: Iterable[str]) -> Any:
    for step in path:
        properties = properties.get(step) if isinstance(properties, dict) else None
    return properties


def _paths(pointers: list[str]) -> list[list[str]]:
    return [pointer.split("/*")[0].split("/")[2:] for pointer in pointers]


class Schema:
    def __init__(self, type_name: str) -> None:
        self.document = catalogue.document(type_name)
        self.attributes = list(dict.fromkeys(self._attributes(type_name)))  # Some are patterns, and end in ".*".
        self.create_only = self.paths("createOnlyProperties")
        self.conditionally_create_only = self.paths("conditionalCreateOnlyProperties")
        self.identifier = [path[-1] for path in self.paths("primaryIdentifier")]
        others = self.document.get("additionalIdentifiers", [])
        self.identifiers = [self.paths("primaryIdentifier"), *map(_paths, others)]  # Each is a list of paths.
        self.deletes_first = self.document.get("replacementStrategy") == "delete_then_create"
        self.read_only = {path[0] for path in self.paths("readOnlyProperties") if len(path) == 1}

    def _attributes(self, type_name: str) -> list[str]:
        if type_name in _WITH_OUTPUTS_ALONE:
            return [_ANY_OUTPUT]
        if type_name in catalogue.types_that_give_every_property():
            return self._leaves(self.document.get("properties", {}))
        read_only = [".".join(pointer.split("/")[2:]) for pointer in self.document.get("readOnlyProperties", [])]
        if type_name == "AWS::ServiceCatalog::CloudFormationProvisionedProduct":
            return [_ANY_OUTPUT if name == "Outputs" else name for name in read_only]
        others = [".*"] if type_name == _CUSTOM else catalogue.further_attributes(type_name)
        return others + read_only

    def _leaves(self, properties: dict[str, Any]) -> list[str]:
        """The dotted names of the single values, and of the lists of such."""
        names = []
        for name, part in properties.items():
            if part.get("type") not in ("array", "object"):
                part = self.resolved(part)
            types = as_list(part.get("type"))
            if "object" in types:
                names += [f"{name}.{inner}" for inner in self._leaves(part.get("properties", {}))]
            elif "array" not in types or part.get("items", {}).get("type") not in ("array", "object"):
                names.append(name)
        return names

    def paths(self, keyword: str) -> list[list[str]]:
        return _paths(self.document.get(keyword, []))

    def has_attribute(self, name: str) -> bool:
        return any(name == known or (known.endswith(".*") and re.fullmatch(known, name)) for known in self.attributes)

    def part(self, name: str) -> dict[str, Any]:
        """The schema of a property or an attribute."""
        part = self.document
        for step in name.split("."):
            part = self.resolved(part.get("properties", {}).get(step, {}))
        return part

    def type_of(self, name: str) -> Any:
        return self.part(name).get("type")

    def resolved(self, schema: dict[str, Any]) -> dict[str, Any]:
        while "$ref" in schema:
            schema = self.referred_to(schema["$ref"])
        return schema

    def referred_to(self, reference: str) -> dict[str, Any]:
        return at(self.document, reference.split("/")[1:]) or {}
