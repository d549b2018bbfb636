"""Properties against their schema: each scalar in its declared type, and every problem that there is."""

import functools
import math
import operator
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import jsonschema

from pcs_emulator.cloudformation.language.decode import number, text
from pcs_emulator.cloudformation.language.intrinsics import DYNAMIC_REFERENCE, NotYetKnown, leaves
from pcs_emulator.cloudformation.language.made_up import MARK, Number, is_made_up
from pcs_emulator.cloudformation.language.references import PSEUDO_PARAMETERS
from pcs_emulator.cloudformation.language.schemas import Properties, Schema, suggestion
from pcs_emulator.kernel import patterns

MAX_PROBLEMS = 100
_LIKE_A_REFERENCE = re.compile(r"\{\{resolve:[^{}]+\}\}|\{\{\s+resolve\s*:")
_YAML_WORDS = {"true": ("true", "yes", "on"), "false": ("false", "no", "off")}
_JSON_NAMES = {dict: "JSONObject", list: "JSONArray", type(None): "null"}

Errors = Iterator[jsonschema.ValidationError]


class Problem(NamedTuple):
    path: str
    message: str
    hint: str = ""

    def __str__(self) -> str:
        return f"#{self.path}: {self.message}"


def conform(schema: Schema, properties: Any, checks_values: bool = True) -> tuple[Properties, list[Problem]]:
    problems: list[Problem] = []
    conformed = _conform(schema, properties, schema.document | {"type": "object"}, "", problems)
    if not checks_values:
        return conformed, problems[:MAX_PROBLEMS]
    for error in _validator(schema).iter_errors(conformed):
        path = "".join(f"/{step}" for step in error.path)
        if _can_be_judged(error.instance) and all(path != other.path for other in problems):
            problems.append(Problem(path, error.message[:1000]))
        if len(problems) >= MAX_PROBLEMS:
            break
    return conformed, problems[:MAX_PROBLEMS]


def fits(whole: Schema, schema: dict[str, Any], value: Any) -> bool:
    return not any(_validator(whole).descend(value, schema))


def _is_pending(value: Any) -> bool:
    return isinstance(value, NotYetKnown) or (isinstance(value, str) and bool(DYNAMIC_REFERENCE.search(value)))


def _can_be_judged(value: Any) -> bool:
    if isinstance(value, str) and (value in PSEUDO_PARAMETERS or _LIKE_A_REFERENCE.search(value)):
        return False
    return not any(_is_pending(leaf) or is_made_up(leaf) for leaf in leaves(value))


def _pattern(validator: Any, pattern: str, value: Any, schema: Any) -> Errors:
    with suppress(patterns.PatternError, patterns.PatternTooCostly):
        if isinstance(value, str) and not patterns.matches(pattern, value, whole=False):
            yield jsonschema.ValidationError(f"{value!r:.200} does not match {pattern}")


def _enum(validator: Any, choices: list[Any], value: Any, schema: Any) -> Errors:
    if not any(_is_choice(value, choice) for choice in choices):
        yield jsonschema.ValidationError(f"{value!r} is not one of {choices!r}")


def _is_choice(value: Any, choice: Any) -> bool:
    """YAML makes Booleans of words such as True and Off."""
    return text(value) == text(choice) or text(choice).lower() in _YAML_WORDS.get(text(value).lower(), ())


def _bound(measure: Callable[[Any], float], breaks: Callable[[float, float], bool], wording: str) -> Any:
    """`measure` gives NaN, which breaks no bound, for a value that the keyword is not about."""

    def check(validator: Any, limit: float, value: Any, schema: Any) -> Errors:
        if breaks(measure(value), limit):
            yield jsonschema.ValidationError(wording.format(value=value, limit=limit, found=measure(value)))

    return check


def _length_of(kind: type[str | list[Any]]) -> Callable[[Any], float]:
    return lambda value: len(value) if isinstance(value, kind) else math.nan


def _amount(value: Any) -> float:
    """Some numbers are declared as strings, and have bounds all the same."""
    return value if type(value) is int else number(value)


# `_conform` sees to types and keys. The schemas' other keywords are cfn-lint's own advice, which AWS does not enforce.
_KEYWORDS = {
    "items": jsonschema.Draft202012Validator.VALIDATORS["items"],
    "properties": jsonschema.Draft202012Validator.VALIDATORS["properties"],
    "enum": _enum,
    "pattern": _pattern,
    "maximum": _bound(_amount, operator.gt, "{value!r} is greater than the maximum of {limit}"),
    "minimum": _bound(_amount, operator.lt, "{value!r} is less than the minimum of {limit}"),
    "maxItems": _bound(_length_of(list), operator.gt, "expected maximum item count: {limit}, found: {found}"),
    "minItems": _bound(_length_of(list), operator.lt, "expected minimum item count: {limit}, found: {found}"),
    "maxLength": _bound(_length_of(str), operator.gt, "expected maximum length: {limit}, found: {found}"),
    "minLength": _bound(_length_of(str), operator.lt, "expected minimum length: {limit}, found: {found}"),
}


@functools.lru_cache(maxsize=512)
def _validator(whole: Schema) -> Any:
    def follow(validator: Any, reference: str, value: Any, schema: Any) -> Any:
        """Only within the document, where the library would fetch a URL."""
        return validator.descend(value, whole.referred_to(reference))

    keywords = _KEYWORDS | {"$ref": follow}
    return jsonschema.validators.create({}, keywords, applicable_validators=_counts_first)(whole.document)


def _counts_first(schema: Any) -> Any:
    """What is wrong with a list is said before what is wrong with its items."""
    return sorted(schema.items(), key=lambda entry: entry[0] not in ("minItems", "maxItems"))


def _conform(whole: Schema, value: Any, schema: dict[str, Any], path: str, problems: list[Problem]) -> Any:
    schema = whole.resolved(schema)
    declared = schema.get("type") or ([] if _is_free(schema) else "object")
    kinds = [declared] if isinstance(declared, str) else declared
    if isinstance(value, dict) and MARK in value:
        return value
    if isinstance(value, dict) and (not kinds or "object" in kinds):
        return _conform_object(whole, value, schema, path, problems)
    if isinstance(value, list) and (not kinds or "array" in kinds):
        items = schema.get("items", {})
        return [_conform(whole, item, items, f"{path}/{index}", problems) for index, item in enumerate(value)]
    if not kinds or _is_pending(value) or (isinstance(value, Number) and {"integer", "number"} & {*kinds}):
        return value
    found = _JSON_NAMES.get(type(value))
    if not found:
        scalar = _scalar(text(value), kinds, schema)
        if scalar is not None:
            return scalar
        if is_made_up(value) and {*kinds} - {"array", "object"}:
            return value
        found = f"'{text(value):.80}'"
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
        room = max(0, MAX_PROBLEMS - len(problems))
        for name in sorted(value.keys() - known.keys())[:room]:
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
    known = schema.get("properties")
    if not known:
        return value
    names = {name.lower(): name for name in known}
    found = {names[key.lower()]: part for key, part in value.items() if key.lower() in names and part not in (None, "")}
    return {name: pruned(whole, part, known[name]) for name, part in found.items()}
