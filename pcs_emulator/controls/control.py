"""What a control is, and the types of the arguments that several of them take."""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Generic, TypeVar

from pydantic import Field, TypeAdapter, create_model

from pcs_emulator.core.lock import Core
from pcs_emulator.kernel.settings import Input, read

AccountId = Annotated[str, Field(pattern=r"^[0-9]{12}$")]
RegionName = Annotated[str, Field(pattern=r"^[a-z0-9-]{1,40}$")]
Text = Annotated[str, Field(min_length=1, max_length=4096)]
Times = Annotated[int, Field(ge=1)]
Result = TypeVar("Result")


class Control(Generic[Result]):
    """Its function's signature says what it takes and gives.

    The first parameter is the World, which comes locked, or the Core for one that must let go of the lock.
    """

    def __init__(self, function: Callable[..., Result], method: str, path: str, member: str, base: type[Input]) -> None:
        self._function = function
        self._member = member
        self._base = base
        self._first, *self._parameters = inspect.signature(function).parameters.values()
        self.method = method
        self.path = "/_pcs/" + (path or function.__name__.replace("_", "-"))

    @functools.cached_property
    def arguments(self) -> type[Input]:
        fields: dict[str, Any] = {}
        for parameter in self._parameters:
            if parameter.kind is not parameter.VAR_KEYWORD:
                is_required = parameter.default is parameter.empty
                fields[parameter.name] = (parameter.annotation, ... if is_required else parameter.default)
        return create_model(self._function.__name__, __base__=self._base, **fields) if fields else self._base

    def run(self, core: Core, members: Mapping[str, Any]) -> Result:
        given = read(self.arguments, members).model_dump(exclude_unset=True)
        try:
            if self._first.annotation is Core:
                return self._function(core, **given)
            with core as world:
                return self._function(world, **given)
        finally:
            core.send_deliveries()

    def to_json(self, result: Result) -> dict[str, Any]:
        value = self._adapter.dump_python(result, mode="json")
        return {self._member: value} if self._member else value or {}

    def from_json(self, reply: dict[str, Any]) -> Result:
        return self._adapter.validate_python(reply[self._member] if self._member else reply or None)

    @functools.cached_property
    def _adapter(self) -> TypeAdapter[Result]:
        return TypeAdapter(inspect.signature(self._function).return_annotation)


def control(
    method: str, path: str = "", member: str = "", base: type[Input] = Input
) -> Callable[[Callable[..., Result]], Control[Result]]:
    """A reply is a JSON object, so any other result goes in as its `member`. `base` checks a function's `**`."""
    return lambda function: Control(function, method, path, member, base)
