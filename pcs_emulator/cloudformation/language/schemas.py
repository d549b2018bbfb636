"""The registry's resource schemas, as cfn-lint ships them."""

import difflib
import functools
import re
from collections.abc import Iterable
from typing import Any

from cfnlint.schema import PROVIDER_SCHEMA_MANAGER, ResourceNotFoundError

from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.language.decode import text

_REGION = "us-east-1"  # It has every type that matters here, and the others' schemas hardly differ.
Properties = dict[str, Any]


def is_custom(type_name: str) -> bool:
    return type_name == "AWS::CloudFormation::CustomResource" or type_name.startswith("Custom::")


def suggestion(name: str, choices: Iterable[str]) -> str:
    close = difflib.get_close_matches(name[:200], list(choices), n=1, cutoff=0.75)
    return f" Did you mean {close[0]}?" if close else ""


def type_names() -> list[str]:
    return list(PROVIDER_SCHEMA_MANAGER.get_resource_types(_REGION))


def find(type_name: str) -> "Schema | None":
    return _load("AWS::CloudFormation::CustomResource" if is_custom(type_name) else type_name)


def of(type_name: str) -> "Schema":
    schema = find(type_name)
    assert schema, "types are checked when a template is read"
    return schema


@functools.lru_cache(maxsize=512)
def _load(type_name: str) -> "Schema | None":
    try:
        return Schema(type_name) if type_name.count("::") == 2 and not type_name.endswith("::MODULE") else None
    except ResourceNotFoundError:
        return None


def at(properties: Any, path: Iterable[str]) -> Any:
    for step in path:
        properties = properties.get(step) if isinstance(properties, dict) else None
    return properties


class Schema:
    def __init__(self, type_name: str) -> None:
        found = PROVIDER_SCHEMA_MANAGER.get_resource_schema(_REGION, type_name)
        self.document: dict[str, Any] = found.schema
        self.attributes: list[str] = list(found.get_atts)
        self.create_only = self.paths("createOnlyProperties")
        self.conditionally_create_only = self.paths("conditionalCreateOnlyProperties")
        self.read_only = {path[0] for path in self.paths("readOnlyProperties") if len(path) == 1}

    def paths(self, keyword: str) -> list[list[str]]:
        return [pointer.split("/*")[0].split("/")[2:] for pointer in self.document.get(keyword, [])]

    def has_attribute(self, name: str) -> bool:
        return any(name == known or (known.endswith(".*") and re.fullmatch(known, name)) for known in self.attributes)

    def type_of(self, name: str) -> Any:
        return self._resolved(self.document["properties"].get(name, {})).get("type")

    def conform(self, properties: Properties) -> Properties:
        """The properties with each scalar in its declared type. What the values may be is the services' business."""
        conformed: Properties = self._conform(properties, self.document | {"type": "object"}, "#")
        return conformed

    def conform_property(self, name: str, value: Any) -> Any:
        return self._conform(value, self.document["properties"].get(name, {}), f"#/{name}")

    def _resolved(self, schema: dict[str, Any]) -> dict[str, Any]:
        while "$ref" in schema:
            schema = at(self.document, schema["$ref"].split("/")[1:]) or {}
        return schema

    def _conform(self, value: Any, schema: dict[str, Any], place: str) -> Any:
        schema = self._resolved(schema)
        declared = schema.get("type") or ([] if _is_free(schema) else "object")
        kinds = [declared] if isinstance(declared, str) else declared
        if isinstance(value, dict) and (not kinds or "object" in kinds):
            return self._conform_object(value, schema, place)
        if isinstance(value, list) and (not kinds or "array" in kinds):
            return [self._conform(item, schema.get("items", {}), f"{place}/{n}") for n, item in enumerate(value)]
        if not kinds:
            return value
        if not isinstance(value, dict | list | None):
            scalar = text(value)
            if "string" in kinds:
                return scalar
            if {"integer", "number"} & {*kinds} and re.fullmatch(r"-?[0-9]{1,19}(\.0+)?", scalar):
                return int(scalar.partition(".")[0])
            if "number" in kinds and re.fullmatch(r"-?[0-9]{0,19}\.[0-9]+", scalar):
                return float(scalar)
            if "boolean" in kinds and scalar.lower() in ("true", "false"):
                return scalar.lower() == "true"
            # Many "object" properties are JSON documents, which may also be given as text.
            if kinds == ["object"] and scalar.lstrip().startswith("{") and _is_free(schema):
                return scalar
        found = {dict: "JSONObject", list: "JSONArray", type(None): "null"}.get(type(value)) or f"'{text(value):.80}'"
        raise ResourceError(f"{place}: expected type: {' or '.join(kinds)}, found: {found}")

    def _conform_object(self, value: Properties, schema: dict[str, Any], place: str) -> Properties:
        known = schema.get("properties", {})
        others = next(iter(schema.get("patternProperties", {}).values()), None)
        if others is None and known and schema.get("additionalProperties") is False:
            for name in sorted(value.keys() - known.keys()):
                raise ResourceError(f"{place}: extraneous key [{name}] is not permitted.{suggestion(name, known)}")
        for name in schema.get("required", []):
            if value.get(name) is None:
                raise ResourceError(f"{place}: required key [{name}] not found")
        present = {name: part for name, part in value.items() if part is not None}
        return {
            name: self._conform(part, known.get(name, others or {}), f"{place}/{name}")
            for name, part in present.items()
        }


def _is_free(schema: dict[str, Any]) -> bool:
    return not schema.keys() & {"properties", "patternProperties"}
