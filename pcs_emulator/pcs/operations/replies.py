"""How stored configuration is shown."""

from typing import Any, TypeVar

from pcs_emulator.api.shape import Shape
from pcs_emulator.pcs.store.records import V

S = TypeVar("S", bound=Shape)


def as_created(view: V) -> V:
    """Only a Create reply has nine digits of fraction."""
    timestamp = view.created_at.replace("Z", ".000000000Z")
    return view.but(created_at=timestamp, modified_at=timestamp)


def summary(kind: type[S], view: Shape) -> S:
    return kind(**{name: getattr(view, name) for name in kind.model_fields})


def without_empty_lists(shape: S) -> S:
    """In an update an empty list clears a member, and a cleared member is not shown."""
    cleared: dict[str, Any] = {name: None for name, value in shape if value == []}
    return shape.but(**cleared)


def or_none(shape: S) -> S | None:
    return shape if shape.members() else None
