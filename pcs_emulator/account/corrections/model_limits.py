"""The maximums and choices of a service's model, which neither botocore nor moto enforces."""

from collections.abc import Iterator
from typing import Any

from pcs_emulator.account.exchange import Exchange
from pcs_emulator.account.moto import protocols
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.patterns import matches


def check(exchange: Exchange, code: str) -> None:
    shape = protocols.model_of(exchange.service).operation_model(exchange.action).input_shape
    if problem := next(_problems(exchange.members, shape, ""), None):
        raise Refusal(code, f"1 validation error detected: {problem}")


def _problems(value: Any, shape: Any, path: str) -> Iterator[str]:
    start, limits = f"Value at '{path}' failed to satisfy constraint: Member must", shape.metadata
    if shape.type_name == "structure":
        for name, part in value.items():
            yield from _problems(part, shape.members[name], f"{path}.{name}".lstrip("."))
    elif "max" in limits and (len(value) if isinstance(value, str | list) else value) > limits["max"]:
        yield (
            f"{start} have {'length' if isinstance(value, str | list) else 'value'} less than or equal to "
            f"{limits['max']}"
        )
    elif shape.type_name == "list":
        for number, item in enumerate(value, 1):
            yield from _problems(item, shape.member, f"{path}.{number}.member")
    elif "enum" in limits and value not in limits["enum"]:
        yield f"{start} satisfy enum value set: [{', '.join(limits['enum'])}]"
    elif "pattern" in limits and isinstance(value, str) and not matches(limits["pattern"], value, whole=False):
        yield f"{start} satisfy regular expression pattern: {limits['pattern']}"
