"""Users' regular expressions, within limits of time and memory."""

import functools
import re
from typing import Any

import regex

TIME_LIMIT_SECONDS = 0.25
MAX_UNROLLED = 100_000
_TOKEN = re.compile(r"\\.|\[(?:\\.|[^\]\\])*+\]|\{\s*(\d+)[\d,\s]*\}|.", re.DOTALL)
_MAX_LENGTH = 10_000


class PatternError(ValueError):
    """The pattern cannot be read."""


class PatternTooCostly(Exception):
    pass


@functools.lru_cache(maxsize=64)
def compiled(pattern: str) -> Any:
    if len(pattern) > _MAX_LENGTH or _unrolled_size(pattern) > MAX_UNROLLED:
        raise PatternTooCostly(f"The pattern {pattern:.200} is too large.")
    try:
        return regex.compile(pattern, cache_pattern=False)
    except (regex.error, OverflowError, RecursionError, ValueError, KeyError) as error:
        raise PatternError(str(error)) from None


def matches(pattern: str, text: str, whole: bool = True) -> bool:
    expression = compiled(pattern)
    try:
        return bool((expression.fullmatch if whole else expression.search)(text, timeout=TIME_LIMIT_SECONDS))
    except (TimeoutError, MemoryError):
        raise PatternTooCostly(f"The pattern {pattern:.200} takes too long to match.") from None


def _unrolled_size(pattern: str) -> int:
    """The library writes out each counted repeat when it compiles, where no time limit applies."""
    groups = [0]  # The size so far of each group that is open.
    last = 0  # That of the item which a repeat would apply to.
    for token in _TOKEN.finditer(pattern):
        if token[0] == "(":
            groups.append(0)
            continue
        if token[1]:
            groups[-1] -= last
            last *= max(1, int(token[1][:9]))
        else:
            last = groups.pop() + 1 if token[0] == ")" and len(groups) > 1 else 1
        groups[-1] += last
        if groups[-1] > MAX_UNROLLED:
            break
    return sum(groups)
