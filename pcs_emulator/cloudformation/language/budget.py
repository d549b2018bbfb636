"""One allowance for every way in which a template can grow: loops, includes, functions and dynamic references."""

from typing import TypeVar

from pcs_emulator.cloudformation.errors import ValidationError
from pcs_emulator.cloudformation.language.decode import nodes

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
        for node in nodes(value):
            self.spend(NODE_COST + len(node) if isinstance(node, str) else NODE_COST)
        return value
