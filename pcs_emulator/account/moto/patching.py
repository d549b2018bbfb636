"""Changes to moto's classes. Each sleeps unless an emulator is calling, so plain moto stays as it is."""

import functools
import inspect
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, Protocol, TypeVar


class ActiveSpace(Protocol):
    private: dict[Any, Any] | None
    deliveries: list[Callable[[], None]]


current_space: ContextVar[ActiveSpace | None] = ContextVar("current_space", default=None)

F = TypeVar("F", bound=Callable[..., Any])


class PatchError(RuntimeError):
    pass


def require(target: Any, name: str) -> Any:
    if not hasattr(target, name):
        raise PatchError(
            f"{target!r} has no {name}, which the emulator relies on. Install the versions that it asks for."
        )
    return getattr(target, name)


def patches(target: Any, name: str | None = None) -> Callable[[F], F]:
    """The function stands in for the target's of the same name, and gets that one as its first argument."""

    def install(replacement: F) -> F:
        member = name or replacement.__name__
        original = require(target, member)

        @functools.wraps(original)
        def dispatch(*arguments: Any, **options: Any) -> Any:
            if current_space.get():
                return replacement(original, *arguments, **options)
            return original(*arguments, **options)

        is_static = isinstance(inspect.getattr_static(target, member), staticmethod)
        setattr(target, member, staticmethod(dispatch) if is_static else dispatch)
        return replacement

    return install
