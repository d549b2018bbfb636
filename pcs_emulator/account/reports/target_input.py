"""What a rule's target gets of an event: all of it, a constant, one part, or a template filled in."""

import functools
import json
import re
from typing import Any, NamedTuple

# An escape is matched so that an escaped quote ends no string.
_TEMPLATE_PART = re.compile(r'\\.|"|<([\w.-]+)>')


class Occasion(NamedTuple):
    event: dict[str, Any]
    rule_name: str
    rule_arn: str
    ingestion_time: str


def text_for(target: dict[str, Any], occasion: Occasion) -> str:
    if "Input" in target:
        return str(target["Input"])
    if "InputPath" in target:
        return json.dumps(_select(target["InputPath"], occasion.event))
    if "InputTransformer" in target:
        return _transformed(target["InputTransformer"], occasion)
    return json.dumps(occasion.event)


@functools.lru_cache(maxsize=1024)
def _parsed(path: str) -> Any:
    from jsonpath_ng.parser import parse

    return parse(path)


def _select(path: str, event: dict[str, Any], default: Any = None) -> Any:
    found = [match.value for match in _parsed(path).find(event)]
    if "*" in path:
        return found
    return found[0] if found else default


def _transformed(transformer: dict[str, Any], occasion: Occasion) -> str:
    event = occasion.event
    values = {name: _select(path, event, "") for name, path in transformer.get("InputPathsMap", {}).items()}
    values["aws.events.event"] = {name: part for name, part in event.items() if name != "detail"}
    values["aws.events.event.ingestion-time"] = occasion.ingestion_time
    values["aws.events.event.json"] = event
    values["aws.events.rule-arn"] = occasion.rule_arn
    values["aws.events.rule-name"] = occasion.rule_name
    return _filled(transformer["InputTemplate"], values)


def _is_json(template: str) -> bool:
    try:
        json.loads(_TEMPLATE_PART.sub(lambda part: "0" if part[1] else part[0], template), strict=False)
    except ValueError:
        return False
    return True


def _filled(template: str, values: dict[str, Any]) -> str:
    """A value is JSON where the template needs JSON, and bare text within a string or a sentence."""
    is_json = _is_json(template)
    is_in_string = False

    def fill(part: re.Match[str]) -> str:
        nonlocal is_in_string
        if part[0] == '"':
            is_in_string = not is_in_string
        if part[1] not in values:
            return part[0]
        value = values[part[1]]
        as_json = json.dumps(value, separators=(",", ":"))
        if is_in_string:
            return as_json[1:-1] if isinstance(value, str) else as_json.replace('\\"', "").replace('"', "")
        return value if isinstance(value, str) and not is_json else as_json

    return _TEMPLATE_PART.sub(fill, template)
