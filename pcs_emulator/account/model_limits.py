"""The maximums and choices of a service's model, which neither botocore nor moto enforces."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from pcs_emulator.account.exchange import Exchange
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.limits import broken_limits
from pcs_emulator.kernel.patterns import matches


def checking(*actions: str, code: str = "BadRequest") -> Callable[[Exchange], None]:
    """For the row "*" of a service's table."""

    def check(exchange: Exchange) -> None:
        if exchange.action in actions:
            for problem in _problems(exchange.members, exchange.codec.operation.input_shape, ""):
                raise Refusal(code, f"1 validation error detected: {problem}")

    return check


def _problems(value: Any, shape: Any, path: str) -> Iterator[str]:
    for limit in broken_limits(value, shape.metadata, partial(matches, whole=False)):
        yield f"Value at '{path}' failed to satisfy constraint: Member must {limit}"
    if shape.type_name == "structure":
        for name, part in value.items():
            yield from _problems(part, shape.members[name], f"{path}.{name}".lstrip("."))
    elif shape.type_name == "list":
        for number, item in enumerate(value, 1):
            yield from _problems(item, shape.member, f"{path}.{number}.member")
