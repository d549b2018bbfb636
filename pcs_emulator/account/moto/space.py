"""moto's state, as one world has it: private, or the process's own while a `mock_aws` is active."""

import functools
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import Token
from typing import Any, Literal

from pcs_emulator.account.moto.patching import current_space, is_fault_of_patch, setting
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.outgoing import Outgoing
from pcs_emulator.kernel.scope import Scope
from pcs_emulator.kernel.unchecked import Ledger

# "shared" is the process's own state, which this world may clear; "borrowed" is the same, but somebody else's.
Ownership = Literal["private", "shared", "borrowed"]

_GLOBAL_SERVICES = ("iam", "route53", "s3", "sts")
_PROCESS_LOCK = threading.RLock()


class UnknownRegion(Refusal):
    pass


def count_mocks() -> int:
    """Of moto's `mock_aws`, which `mock_pcs` also starts."""
    mock = getattr(sys.modules.get("moto.core.models"), "MockAWS", None)
    return int(mock._nested_count) if mock else 0


def is_mock_active() -> bool:
    return count_mocks() > 0


def is_moto_loaded() -> bool:
    return "moto.core" in sys.modules


def load_moto() -> None:
    """With its patches. Each way into moto starts here."""
    from pcs_emulator.account.moto import patches

    patches.install("core")


class Space:
    """`with space:` is the one way in. It takes the state's lock, and makes moto see this state and no other."""

    def __init__(self, ownership: Ownership, unchecked: Ledger) -> None:
        self.ownership = ownership
        self.unchecked = unchecked
        self.private: dict[Any, Any] | None = {} if ownership == "private" else None
        self.deliveries = Outgoing()  # moto's.
        self.unfinished: set[Callable[[], None]] = set()  # Each ends a transition. A borrowed account outlives timers.
        self._lock = threading.RLock() if ownership == "private" else _PROCESS_LOCK
        self._entered: list[Token[Any]] = []

    def __enter__(self) -> "Space":
        self._lock.acquire()
        self._entered.append(current_space.set(self))
        return self

    def __exit__(self, *exception: object) -> None:
        current_space.reset(self._entered.pop())
        self._lock.release()

    def unlocked(self) -> AbstractContextManager[None]:
        """In place of `with space:`, for the few services that block."""
        return setting(current_space, self)

    @contextmanager
    def calling(self, crashed: Callable[[Exception], Exception]) -> Iterator[None]:
        """Around moto's code. Its errors become refusals. It meets much with a crash, which `crashed` explains."""
        from moto.core.exceptions import HTTPException, ServiceException

        load_moto()
        try:
            yield
        except (HTTPException, ServiceException) as error:
            code = getattr(error, "error_type", None) or error.code
            raise Refusal(str(code), str(getattr(error, "message", error))) from None
        except Exception as error:
            if isinstance(error, Refusal) or is_fault_of_patch(error):
                raise
            raise crashed(error) from None

    def backend(self, service: str, scope: Scope) -> Any:
        """`service` is the name of moto's package."""
        try:
            return self._load(service)[scope.account][_place(service, scope)]
        except KeyError:
            raise UnknownRegion("InvalidRequest", f"moto has no {service} in the region {scope.region}.") from None

    def accounts(self, service: str) -> Any:
        """A service's backends by account. Loads nothing: what was never loaded holds nothing of a user's."""
        if f"moto.{service}" not in sys.modules:
            return {}
        accounts = self._load(service)
        # moto's patched object would give the same, at several times the cost.
        return accounts if self.private is None else self.private.get(accounts, {})

    def existing(self, service: str, scope: Scope) -> Any:
        return self.accounts(service).get(scope.account, {}).get(_place(service, scope))

    def close(self) -> None:
        if self.private or self.ownership == "shared":
            from pcs_emulator.account.moto import isolation

            with self:
                isolation.clear(self.private)

    def _load(self, service: str) -> Any:
        assert current_space.get() is self, "moto's state is reached inside `with space:` alone"
        return backends_of(service)


@functools.cache
def backends_of(service: str) -> Any:
    """The one object for all accounts and all spaces. Finding it again would be most of the cost of a look-up."""
    from moto.backends import get_backend

    load_moto()
    return get_backend(service)


def _place(service: str, scope: Scope) -> str:
    return scope.partition if service in _GLOBAL_SERVICES else scope.region
