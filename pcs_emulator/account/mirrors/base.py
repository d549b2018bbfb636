"""What the mirrors have in common."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, Generic, TypeVar
from weakref import WeakSet

from pcs_emulator.account.moto.objects import kept
from pcs_emulator.account.moto.space import Space, UnknownRegion
from pcs_emulator.kernel.scope import Scope
from pcs_emulator.pcs.store.facts import Fact
from pcs_emulator.pcs.store.state import State

R = TypeVar("R")


class Mirror:
    seen_by: tuple[str, ...]  # The services, or their "service:Action", that must not answer before `show` has run.

    def __init__(self, state: State, space: Space) -> None:
        self.state = state
        self.space = space

    def show(self, scope: Scope) -> None:
        raise NotImplementedError

    def withdraw(self) -> None:
        """Take back from a borrowed account whatever would go with PCS's resources."""


class _Writers(WeakSet[Mirror]):
    """The mirrors that have written into a backend."""


class RecordMirror(Mirror, Generic[R]):
    """One moto object for each of PCS's records. A record holds all that is shown, so a late look misses nothing."""

    service: str

    def __init__(self, state: State, space: Space) -> None:
        super().__init__(state, space)
        self._cursor = state.journal.follow(self.note)
        self._changed: defaultdict[Scope, dict[R, None]] = defaultdict(dict)
        self._shown: dict[Scope, dict[R, Any]] = {}

    def note(self, fact: Fact) -> None:
        """Remember what will have to be shown, without touching moto."""
        raise NotImplementedError

    def live(self, scope: Scope) -> Iterable[R]:
        raise NotImplementedError

    def is_gone(self, record: R) -> bool:
        raise NotImplementedError

    def write(self, backend: Any, record: R, shown: Any) -> Any:
        """Make the record's object, or bring `shown` up to date. Gives the object."""
        raise NotImplementedError

    def erase(self, backend: Any, record: R, shown: Any) -> None:
        raise NotImplementedError

    def backend(self, scope: Scope) -> Any:
        return self.space.backend(self.service, scope)

    def changed(self, scope: Scope, record: R) -> None:
        if self.is_gone(record) and record not in self._shown.get(scope, ()):
            self._changed[scope].pop(record, None)
        else:
            self._changed[scope][record] = None

    def show(self, scope: Scope) -> None:
        self._cursor.catch_up()
        if scope not in self.state.regions:
            return
        try:
            backend = self.backend(scope)
        except UnknownRegion:
            return
        writers = kept(backend, _Writers)
        if self not in writers:
            writers.add(self)
            if scope in self._shown:  # The mock that owns the account has been reset.
                self._changed[scope] = dict.fromkeys(self.live(scope))
            self._shown[scope] = {}
        shown = self._shown[scope]
        for record in self._changed.pop(scope, ()):
            if not self.is_gone(record):
                shown[record] = self.write(backend, record, shown.get(record))
            elif record in shown:
                self.erase(backend, record, shown.pop(record))

    def withdraw(self) -> None:
        for scope, shown in self._shown.items():
            backend = self.space.existing(self.service, scope)
            if backend and self in kept(backend, _Writers):
                for record, trace in shown.items():
                    self.erase(backend, record, trace)
