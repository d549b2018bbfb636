"""The registry's resource schemas, as cfn-lint ships them."""

import difflib
import functools
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import cfnlint
from cfnlint.schema import ResourceNotFoundError
from cfnlint.schema.manager import ProviderSchemaManager

_REGION = "us-east-1"  # It has every type that matters here, and the others' schemas hardly differ.
# Named outright, since cfn-lint would prefer whatever newer schemas the user has cached.
_DATA = Path(cfnlint.__file__).parent / "data/schemas"
_BUNDLED = ProviderSchemaManager(_DATA / "providers", _DATA / "resources")
Properties = dict[str, Any]


def is_custom(type_name: str) -> bool:
    return type_name == "AWS::CloudFormation::CustomResource" or type_name.startswith("Custom::")


def suggestion(name: str, choices: Iterable[str]) -> str:
    close = difflib.get_close_matches(name[:200], list(choices), n=1, cutoff=0.75)
    return f" Did you mean {close[0]}?" if close else ""


def type_names() -> list[str]:
    return list(_BUNDLED.get_resource_types(_REGION))


def find(type_name: str) -> "Schema | None":
    return _load("AWS::CloudFormation::CustomResource" if is_custom(type_name) else type_name)


def of(type_name: str) -> "Schema":
    schema = find(type_name)
    assert schema, "types are checked when a template is read"
    return schema


@functools.lru_cache(maxsize=512)
def _load(type_name: str) -> "Schema | None":
    if type_name.count("::") != 2 or type_name.endswith("::MODULE"):
        return None
    try:
        return Schema(type_name)
    except ResourceNotFoundError:
        return None


def at(properties: Any, path: Iterable[str]) -> Any:
    for step in path:
        properties = properties.get(step) if isinstance(properties, dict) else None
    return properties


def _paths(pointers: list[str]) -> list[list[str]]:
    return [pointer.split("/*")[0].split("/")[2:] for pointer in pointers]


class Schema:
    def __init__(self, type_name: str) -> None:
        found = _BUNDLED.get_resource_schema(_REGION, type_name)
        self.document: dict[str, Any] = found.schema
        self.attributes: list[str] = list(found.get_atts)
        self.create_only = self.paths("createOnlyProperties")
        self.conditionally_create_only = self.paths("conditionalCreateOnlyProperties")
        self.identifier = [path[-1] for path in self.paths("primaryIdentifier")]
        others = self.document.get("additionalIdentifiers", [])
        self.identifiers = [self.paths("primaryIdentifier"), *map(_paths, others)]  # Each is a list of paths.
        self.deletes_first = self.document.get("replacementStrategy") == "delete_then_create"
        self.read_only = {path[0] for path in self.paths("readOnlyProperties") if len(path) == 1}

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
