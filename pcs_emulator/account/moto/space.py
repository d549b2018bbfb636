"""moto's state, as one world has it: private, or the process's own while a `mock_aws` is active."""

import sys
import threading
from collections.abc import Callable
from contextvars import Token
from importlib import import_module
from typing import Any, Literal, TypeVar

from pcs_emulator.account.moto.patching import current_space
from pcs_emulator.kernel.scope import Scope

# "shared" is the process's own state, which this world may clear; "borrowed" is the same, but somebody else's.
Ownership = Literal["private", "shared", "borrowed"]
T = TypeVar("T")

_GLOBAL_SERVICES = ("iam", "s3", "sts")
_PROCESS_LOCK = threading.RLock()


def is_mock_active() -> bool:
    return bool(getattr(getattr(sys.modules.get("moto.core.models"), "MockAWS", None), "_nested_count", 0))


def kept(backend: Any, kind: Callable[[], T]) -> T:
    """State of ours that belongs to a moto backend, and so goes when that is reset."""
    ours = vars(backend).setdefault("_pcs_emulator", {})
    if kind not in ours:
        ours[kind] = kind()
    found: T = ours[kind]
    return found


class Space:
    """`with space:` is the one way in. It takes the state's lock, and makes moto see this state and no other."""

    def __init__(self, ownership: Ownership) -> None:
        self.ownership = ownership
        self.private: dict[Any, Any] | None = {} if ownership == "private" else None
        self.deliveries: list[Callable[[], None]] = []  # HTTP requests of moto's, to send once no lock is held.
        # Callers and policies that were looked up since the last call to IAM or STS.
        self.identities: dict[object, Any] = {}
        self._lock = threading.RLock() if ownership == "private" else _PROCESS_LOCK
        self._entered: list[Token[Any]] = []

    def __enter__(self) -> "Space":
        self._lock.acquire()
        self._entered.append(current_space.set(self))
        return self

    def __exit__(self, *exception: object) -> None:
        current_space.reset(self._entered.pop())
        self._lock.release()

    def identity(self, key: object, look_up: Callable[[], T]) -> T:
        """A shared account may change without a call through us, so nothing is kept of one."""
        found: T | None = self.identities.get(key)
        if found is None and (found := look_up()) is not None and self.private is not None:
            self.identities[key] = found
        return found  # type: ignore[return-value]

    def unlocked(self, work: Callable[[], T]) -> T:
        """For the few services that block."""
        token = current_space.set(self)
        try:
            return work()
        finally:
            current_space.reset(token)

    def backend(self, service: str, scope: Scope) -> Any:
        import_module(f"moto.{service}.models")
        return self._accounts(service)[scope.account][_place(service, scope)]

    def accounts(self, service: str) -> dict[str, Any]:
        """A service's backends by account. Loads nothing: what was never loaded holds nothing of a user's."""
        return self._accounts(service) or {}

    def existing(self, service: str, scope: Scope) -> Any:
        return self.accounts(service).get(scope.account, {}).get(_place(service, scope))

    def close(self) -> None:
        if self.private or self.ownership == "shared":
            from pcs_emulator.account.moto import isolation

            with self:
                isolation.clear(self.private)

    def _accounts(self, service: str) -> Any:
        assert current_space.get() is self, "moto's state is reached inside `with space:` alone"
        accounts = getattr(sys.modules.get(f"moto.{service}.models"), f"{service.removeprefix('aws')}_backends", None)
        if accounts is not None:
            import_module("pcs_emulator.account.moto.isolation")
        return accounts


def _place(service: str, scope: Scope) -> str:
    return scope.partition if service in _GLOBAL_SERVICES else scope.region
