"""The bounds, choices and patterns of a service's model, in the words of AWS's validation errors."""

from collections.abc import Callable, Iterator, Mapping, Sized
from typing import Any


def broken_limits(
    value: float | Sized, limits: Mapping[str, Any], matches: Callable[[str, str], object]
) -> Iterator[str]:
    """Each completes "Member must". `limits` are as in botocore's metadata. `matches` takes a pattern and a text."""
    measure = "length" if isinstance(value, Sized) else "value"
    size = len(value) if isinstance(value, Sized) else value
    if size < limits.get("min", size):
        yield f"have {measure} greater than or equal to {limits['min']}"
    if size > limits.get("max", size):
        yield f"have {measure} less than or equal to {limits['max']}"
        return  # Some patterns backtrack, so an overlong value never meets them.
    if "enum" in limits and value not in limits["enum"]:
        yield f"satisfy enum value set: [{', '.join(limits['enum'])}]"
    if "pattern" in limits and isinstance(value, str) and not matches(limits["pattern"], value):
        yield f"satisfy regular expression pattern: {limits['pattern']}"
