"""Wildcards and variables."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase

Context = Mapping[str, list[str]]  # By lower-case key.

# What a variable puts into a pattern is no wildcard, so it travels as these private characters.
_HIDE = str.maketrans("*?", "\ue000\ue001")
_SHOW = str.maketrans("\ue000\ue001", "*?")
_FOR_FNMATCH = str.maketrans({"[": "[[]", "\ue000": "[*]", "\ue001": "[?]"})
_VARIABLE = re.compile(r"\$\{([^{},]+)(?:, *'([^']*)')?\}")


def resolved(text: str, context: Context) -> str | None:
    """None if a variable has no single value."""
    if "${" not in text:
        return text
    missing = []

    def value(match: re.Match[str]) -> str:
        values = [match[1]] if match[1] in ("*", "?", "$") else context.get(match[1].strip().lower(), [match[2]])
        if len(values) != 1 or values[0] is None:
            missing.append(match[1])
            return ""
        return values[0].translate(_HIDE)

    result = _VARIABLE.sub(value, text)
    return None if missing else result


def variables(text: str) -> list[str]:
    """The keys that it refers to."""
    return [match[1].strip().lower() for match in _VARIABLE.finditer(text) if match[1] not in ("*", "?", "$")]


def plain(text: str) -> str:
    return text.translate(_SHOW)


def like(pattern: str, text: str) -> bool:
    return fnmatchcase(text, pattern.translate(_FOR_FNMATCH))


def arn_like(pattern: str, arn: str) -> bool:
    """A wildcard stays within its part of the ARN, unless it ends a pattern that has fewer parts."""
    wanted = pattern.split(":", 5)
    given = arn.split(":", len(wanted) - 1)
    return len(wanted) == len(given) and all(map(like, wanted, given))
