"""Facts in the order in which they happened, for readers that each go at their own pace."""

from collections.abc import Callable
from typing import Generic, TypeVar

MAX_FACTS = 4096

F = TypeVar("F")


class Cursor(Generic[F]):
    def __init__(self, facts: list[F], note: Callable[[F], None]) -> None:
        self._facts = facts
        self._note = note
        self.place = len(facts)

    def catch_up(self) -> None:
        while self.place < len(self._facts):
            self.place += 1
            self._note(self._facts[self.place - 1])


class Journal(Generic[F]):
    """When it is full every reader catches up and it starts again, so it is bounded and no reader misses a fact."""

    def __init__(self) -> None:
        self._facts: list[F] = []
        self._cursors: list[Cursor[F]] = []

    def follow(self, note: Callable[[F], None]) -> Cursor[F]:
        """`note` may be called at any append, so it must be cheap, keep a bounded amount and append nothing."""
        cursor = Cursor(self._facts, note)
        self._cursors.append(cursor)
        return cursor

    def append(self, fact: F) -> None:
        self._facts.append(fact)
        if len(self._facts) >= MAX_FACTS:
            for cursor in self._cursors:
                cursor.catch_up()
                cursor.place = 0
            self._facts.clear()
