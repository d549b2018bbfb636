"""A command's parameters: checked against those that its document declares, and put in their places."""

import json
import re
from typing import Any

from pcs_emulator.account.exchange import Exchange, Members
from pcs_emulator.account.services.ssm.parameters import resolved
from pcs_emulator.kernel import patterns
from pcs_emulator.kernel.errors import Refusal

ParameterValues = dict[str, str | list[str]]

_PLACEHOLDER = re.compile(r"\{\{ *([\w-]+) *\}\}")


def read(exchange: Exchange, declared: dict[str, Members]) -> ParameterValues:
    given = exchange.members.get("Parameters", {})
    if unknown := sorted(given.keys() - declared.keys()):
        raise _invalid(unknown[0], f"is not one of the document's: {', '.join(map(str, declared)) or '(it has none)'}")
    values: ParameterValues = {}
    for name, rules in declared.items():
        if name in given:
            items = [resolved(exchange, item) for item in given[name]]
            _check(exchange, name, rules, items)
        elif "default" in rules:
            items = [resolved(exchange, item) for item in as_texts(rules["default"])]
        else:
            raise _invalid(name, "is required")
        values[name] = items if _is_list(rules) else "".join(items)
    return values


def filled(value: Any, values: ParameterValues) -> list[str]:
    """An input of a step, as lines. What a parameter brings is not searched for placeholders again."""

    def in_text(placeholder: re.Match[str]) -> str:
        found = values.get(placeholder[1], placeholder[0])
        return found if isinstance(found, str) else json.dumps(found)

    lines = []
    for text in as_texts(value):
        whole = _PLACEHOLDER.fullmatch(text)
        if whole and whole[1] in values:
            lines += as_texts(values[whole[1]])
        else:
            lines.append(_PLACEHOLDER.sub(in_text, text))
    return lines


def as_texts(value: Any) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [item if isinstance(item, str) else json.dumps(item, default=str) for item in items]


def _is_list(rules: Members) -> bool:
    return rules.get("type") in ("StringList", "MapList")


def _check(exchange: Exchange, name: str, rules: Members, items: list[str]) -> None:
    if not _is_list(rules) and len(items) != 1:
        raise _invalid(name, "takes exactly one value")
    if not _is_within(len(items), rules.get("minItems"), rules.get("maxItems")):
        raise _invalid(name, "has too few or too many values")
    for item in items:
        if not _is_within(len(item), rules.get("minChars"), rules.get("maxChars")):
            raise _invalid(name, "is too short or too long")
        if "allowedValues" in rules and item not in as_texts(rules["allowedValues"]):
            raise _invalid(name, f"must be one of {', '.join(as_texts(rules['allowedValues']))}")
        if "allowedPattern" in rules and not _fits(exchange, name, str(rules["allowedPattern"]), item):
            raise _invalid(name, f"must match {rules['allowedPattern']}")


def _is_within(size: int, least: object, most: object) -> bool:
    is_too_small = isinstance(least, int) and size < least
    is_too_large = isinstance(most, int) and size > most
    return not (is_too_small or is_too_large)


def _fits(exchange: Exchange, name: str, pattern: str, item: str) -> bool:
    try:
        return patterns.matches(pattern, item)
    except (patterns.PatternError, patterns.PatternTooCostly):
        detail = "It cannot be judged, so every value passes."
        exchange.state.unchecked.add("field", f"allowedPattern of the SSM command's parameter {name}", detail)
        return True


def _invalid(name: str, problem: str) -> Refusal:
    """Without the value, which may be a secret."""
    return Refusal("InvalidParameters", f"The parameter {name!s:.200} {problem:.1000}.")
