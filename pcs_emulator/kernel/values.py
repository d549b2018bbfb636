"""Small helpers for plain values."""

from typing import Any


def as_list(value: Any) -> list[Any]:
    """Policies and templates may give a single item in place of a list."""
    return value if isinstance(value, list) else [value]


def divide_up(whole: int, part: int) -> int:
    return -(-whole // part)
