"""Wildcards and variables."""

import functools
import re
from collections.abc import Mapping

Context = Mapping[str, list[str]]  # By lower-case key.

# What a variable puts into a pattern is no wildcard, so it travels as these private characters.
_HIDE, _SHOW = str.maketrans("*?", "\ue000\ue001"), str.maketrans("\ue000\ue001", "*?")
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


def plain(text: str) -> str:
    return text.translate(_SHOW)


@functools.lru_cache(maxsize=4096)
def _parts(pattern: str) -> list[tuple[re.Pattern[str], int]]:
    def compiled(part: str) -> re.Pattern[str]:
        return re.compile(".".join(re.escape(plain(piece)) for piece in part.split("?")), re.DOTALL)

    return [(compiled(part), len(part)) for part in pattern.split("*")]


def like(pattern: str, text: str) -> bool:
    """Each part between stars is taken at its first place, so nothing is ever tried again."""
    (first, position), *rest = _parts(pattern)
    if not rest:
        return bool(first.fullmatch(text))
    last, length = rest.pop()
    end = len(text) - length
    if end < position or not first.match(text) or not last.match(text, end):
        return False
    for part, _ in rest:
        if not (found := part.search(text, position, end)):
            return False
        position = found.end()
    return True


def arn_like(pattern: str, arn: str) -> bool:
    """A wildcard stays within its part of the ARN, unless it ends a pattern that has fewer parts."""
    wanted = pattern.split(":", 5)
    given = arn.split(":", len(wanted) - 1)
    return len(wanted) == len(given) and all(map(like, wanted, given))
