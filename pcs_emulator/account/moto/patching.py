"""How a part of moto is replaced. A patch sleeps unless an emulator is calling, so plain moto stays as it is."""

import functools
import inspect
import pkgutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple, Protocol, TypeVar

from pcs_emulator.kernel.outgoing import Outgoing
from pcs_emulator.kernel.unchecked import Kind, Ledger

T = TypeVar("T")


class ActiveSpace(Protocol):
    private: dict[Any, Any] | None
    deliveries: Outgoing
    unchecked: Ledger


current_space: ContextVar[ActiveSpace | None] = ContextVar("current_space", default=None)
# Whether the request that botocore is sending goes to an emulator, so that no `mock_aws` may answer it first.
is_intercepted: ContextVar[bool] = ContextVar("is_intercepted", default=False)


def list_unchecked(kind: Kind, subject: str, detail: str) -> None:
    """For a patch, which runs inside a space."""
    if space := current_space.get():
        space.unchecked.add(kind, subject, detail)


class PatchError(RuntimeError):
    pass


class Patch(NamedTuple):
    target: str  # A module, or "module:Class".
    name: str
    replacement: Callable[..., Any]  # Gets the original as its first argument.
    is_awake: Callable[[], object] = current_space.get

    def install(self) -> None:
        target = pkgutil.resolve_name(self.target)
        if not hasattr(target, self.name):
            missing = f"{self.target} has no {self.name}"
            raise PatchError(f"{missing}, which the emulator relies on. Install the versions that it asks for.")
        declared = inspect.getattr_static(target, self.name)
        original = declared.fget if isinstance(declared, property) else getattr(target, self.name)
        assert original
        replacement = blamed(functools.partial(self.replacement, blamed(original, is_ours=False)), is_ours=True)

        @functools.wraps(original)
        def dispatch(*arguments: Any, **options: Any) -> Any:
            function = replacement if self.is_awake() else original
            return function(*arguments, **options)

        if isinstance(declared, property):
            setattr(target, self.name, declared.getter(dispatch))
        else:
            setattr(target, self.name, staticmethod(dispatch) if isinstance(declared, staticmethod) else dispatch)


def blamed(function: Callable[..., T], is_ours: bool) -> Callable[..., T]:
    """Marks whose fault an error is that the function raises. The innermost mark stays."""

    @functools.wraps(function)
    def call(*arguments: Any, **options: Any) -> T:
        try:
            return function(*arguments, **options)
        except Exception as error:
            vars(error).setdefault("is_fault_of_patch", is_ours)
            raise

    return call


def is_fault_of_patch(error: Exception) -> bool:
    return getattr(error, "is_fault_of_patch", False)


@contextmanager
def setting(variable: ContextVar[T], value: T) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def is_private() -> bool:
    space = current_space.get()
    return space is not None and space.private is not None
