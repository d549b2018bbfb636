"""Facts in the order in which they happened, for readers that each go at their own pace."""

from collections.abc import Callable
from typing import Generic, TypeVar

MAX_FACTS = 4096

F = TypeVar("F")


class Reader(Generic[F]):
    def __init__(self, facts: list[F], note: Callable[[F], None]) -> None:
        self._facts = facts
        self._note = note
        self.cursor = len(facts)

    def catch_up(self) -> None:
        while self.cursor < len(self._facts):
            self.cursor += 1
            self._note(self._facts[self.cursor - 1])


class Journal(Generic[F]):
    """When it is full every reader catches up and it starts again, so it is bounded and no reader misses a fact."""

    def __init__(self) -> None:
        self._facts: list[F] = []
        self._readers: list[Reader[F]] = []

    def reader(self, note: Callable[[F], None]) -> Reader[F]:
        """`note` may be called at any append, so it must be cheap, keep a bounded amount and append nothing."""
        self._readers.append(Reader(self._facts, note))
        return self._readers[-1]

    def append(self, fact: F) -> None:
        self._facts.append(fact)
        if len(self._facts) >= MAX_FACTS:
            for reader in self._readers:
                reader.catch_up()
                reader.cursor = 0
            self._facts.clear()
