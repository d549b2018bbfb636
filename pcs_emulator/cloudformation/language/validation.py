"""Properties against their schema: each scalar in its declared type, and every problem that there is."""

import functools
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from cfnlint.jsonschema import StandardValidator, ValidationError

from pcs_emulator.cloudformation.language.decode import text
from pcs_emulator.cloudformation.language.intrinsics import DYNAMIC_REFERENCE, NotYetKnown, leaves
from pcs_emulator.cloudformation.language.schemas import Properties, Schema, suggestion
from pcs_emulator.kernel import patterns

MAX_PROBLEMS = 100
# cfn-lint's other keywords are its own advice, which AWS does not enforce.
_VALUE_KEYWORDS = (
    *("$ref", "items", "properties"),
    *("enum", "maximum", "maxItems", "maxLength", "minimum", "minItems", "minLength"),
)


class Problem(NamedTuple):
    path: str
    message: str
    hint: str = ""

    def __str__(self) -> str:
        return f"#{self.path}: {self.message}"


def conform(schema: Schema, properties: Any, checks_values: bool = True) -> tuple[Properties, list[Problem]]:
    problems: list[Problem] = []
    conformed = _conform(schema, properties, schema.document | {"type": "object"}, "", problems)
    for error in _validator(schema).iter_errors(conformed) if checks_values else ():
        path = "".join(f"/{step}" for step in error.path)
        if not any(map(_is_pending, leaves(error.instance))) and all(path != other.path for other in problems):
            problems.append(Problem(path, error.message[:1000]))
        if len(problems) >= MAX_PROBLEMS:
            break
    return conformed, problems[:MAX_PROBLEMS]


def _is_pending(value: Any) -> bool:
    return isinstance(value, NotYetKnown) or (isinstance(value, str) and bool(DYNAMIC_REFERENCE.search(value)))


def _pattern(validator: Any, pattern: str, instance: Any, schema: Any) -> Iterator[Any]:
    with suppress(patterns.PatternError, patterns.PatternTooCostly):
        if isinstance(instance, str) and not patterns.matches(pattern, instance, whole=False):
            yield ValidationError(f"{instance!r:.200} does not match {pattern}")


@functools.lru_cache(maxsize=512)
def _validator(schema: Schema) -> Any:
    unused = StandardValidator({}).validators.keys() - {*_VALUE_KEYWORDS}
    keywords = dict.fromkeys(unused, lambda *_: ()) | {"pattern": _pattern}
    return StandardValidator({}).extend(validators=keywords)(schema.document)


def _conform(whole: Schema, value: Any, schema: dict[str, Any], path: str, problems: list[Problem]) -> Any:
    schema = whole.resolved(schema)
    declared = schema.get("type") or ([] if _is_free(schema) else "object")
    kinds = [declared] if isinstance(declared, str) else declared
    if isinstance(value, dict) and (not kinds or "object" in kinds):
        return _conform_object(whole, value, schema, path, problems)
    if isinstance(value, list) and (not kinds or "array" in kinds):
        return [_conform(whole, item, schema.get("items", {}), f"{path}/{n}", problems) for n, item in enumerate(value)]
    if not kinds or _is_pending(value):
        return value
    if not isinstance(value, dict | list | None) and (scalar := _scalar(text(value), kinds, schema)) is not None:
        return scalar
    found = {dict: "JSONObject", list: "JSONArray", type(None): "null"}.get(type(value)) or f"'{text(value):.80}'"
    problems.append(Problem(path, f"expected type: {' or '.join(kinds)}, found: {found}"))
    return value


def _scalar(scalar: str, kinds: list[str], schema: dict[str, Any]) -> Any:
    is_whole = re.fullmatch(r"-?[0-9]{1,19}(\.0+)?", scalar)
    if "string" in kinds:
        return scalar
    if {"integer", "number"} & {*kinds} and is_whole:
        return int(scalar.partition(".")[0])
    if "number" in kinds and re.fullmatch(r"-?[0-9]{0,19}\.[0-9]+", scalar):
        return float(scalar)
    if "boolean" in kinds and scalar.lower() in ("true", "false"):
        return scalar.lower() == "true"
    # Many "object" properties are JSON documents, which may also be given as text.
    return scalar if kinds == ["object"] and scalar.lstrip().startswith("{") and _is_free(schema) else None


def _conform_object(
    whole: Schema, value: Properties, schema: dict[str, Any], path: str, problems: list[Problem]
) -> Properties:
    known = schema.get("properties", {})
    others = next(iter(schema.get("patternProperties", {}).values()), None)
    if others is None and known and schema.get("additionalProperties") is False:
        for name in sorted(value.keys() - known.keys())[: max(0, MAX_PROBLEMS - len(problems))]:
            problems.append(Problem(path, f"extraneous key [{name:.200}] is not permitted", suggestion(name, known)))
    missing = [name for name in schema.get("required", []) if value.get(name) is None]
    problems += [Problem(path, f"required key [{name}] not found") for name in missing]
    return {
        name: _conform(whole, part, known.get(name, others or {}), f"{path}/{name}", problems)
        for name, part in value.items()
        if part is not None
    }


def _is_free(schema: dict[str, Any]) -> bool:
    return not schema.keys() & {"properties", "patternProperties"}


def pruned(whole: Schema, value: Any, schema: dict[str, Any] | None = None) -> Any:
    """What a service's own description of a resource has that the schema knows, in the schema's spelling."""
    schema = whole.resolved(whole.document if schema is None else schema)
    if isinstance(value, list):
        if schema.get("type") == "object":  # Tags, which this type keeps as a map.
            return {tag["Key"]: tag["Value"] for tag in value}
        return [pruned(whole, item, schema.get("items", {})) for item in value]
    if not isinstance(value, dict):
        return value.isoformat() if hasattr(value, "isoformat") else value
    if schema.get("type") == "array":
        return [{"Key": key, "Value": part} for key, part in value.items()]
    if not (known := schema.get("properties")):
        return value
    names = {name.lower(): name for name in known}
    found = {names[key.lower()]: part for key, part in value.items() if key.lower() in names and part not in (None, "")}
    return {name: pruned(whole, part, known[name]) for name, part in found.items()}
