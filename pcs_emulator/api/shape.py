"""What the generated models are built from."""

import re
from collections.abc import Sized
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, GetCoreSchemaHandler
from pydantic.alias_generators import to_camel
from pydantic_core import CoreSchema, PydanticCustomError, core_schema

from pcs_emulator.kernel.limits import broken_limits

_matches = partial(re.fullmatch, flags=re.ASCII)


class Shape(BaseModel):
    """A structure of the API. It is immutable, so a reply can share parts with the stored state."""

    model_config = ConfigDict(
        alias_generator=to_camel, validate_by_name=True, strict=True, frozen=True, defer_build=True
    )

    def members(self) -> dict[str, Any]:
        """The members that are present, by their wire names."""
        return self.model_dump(by_alias=True, exclude_none=True)

    def to_json(self) -> bytes:
        return self.__pydantic_serializer__.to_json(self, by_alias=True, exclude_none=True)

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    @classmethod
    def merged(cls, *layers: "Shape | None", **members: Any) -> Self:
        """Take each member from the last layer that has it, whole. Layers may be other structures."""
        combined: dict[str, Any] = {}
        for layer in layers:
            combined |= layer.members() if layer else {}
        for name, value in members.items():
            combined[to_camel(name)] = value
        return cls.model_validate(combined)


@dataclass(frozen=True)
class Limits:
    """A shape's bounds (on a number's value, otherwise on the length) and pattern, in AWS's wording."""

    min: int | None = None
    max: int | None = None
    pattern: str | None = None

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_after_validator_function(self._check, handler(source))

    def _check(self, value: int | Sized) -> int | Sized:
        limits = {name: limit for name, limit in vars(self).items() if limit is not None}
        broken = [f"Member must {limit}" for limit in broken_limits(value, limits, _matches)]
        if broken:
            raise PydanticCustomError("limits", "{broken}", {"broken": broken})
        return value
