"""One allowance for every way in which a template can grow: loops, includes, functions and dynamic references."""

from typing import Any, TypeVar

from pcs_emulator.cloudformation.errors import ValidationError

MAX_GROWTH = 40_000_000
NODE_COST = 50  # About what a value takes in memory, apart from its characters.

T = TypeVar("T")


class Budget:
    """For one request or one operation, nested stacks included."""

    def __init__(self) -> None:
        self._left = MAX_GROWTH

    def spend(self, amount: int) -> None:
        self._left -= amount
        if self._left < 0:
            raise ValidationError(
                f"Template error: the template expands to more than {MAX_GROWTH} characters, "
                f"with each value counted as {NODE_COST} more."
            )

    def pay_for(self, value: T) -> T:
        waiting: list[Any] = [value]
        while waiting:
            node = waiting.pop()
            self.spend(NODE_COST + len(node) if isinstance(node, str) else NODE_COST)
            waiting += [*node, *node.values()] if isinstance(node, dict) else node if isinstance(node, list) else ()
        return value
