"""scontrol's words, each of which may be in any case and cut down to a length of its own."""

from collections.abc import Iterator
from typing import Generic, NamedTuple, TypeVar

from pcs_emulator.slurm.cli.invocation import Invocation

_Meaning = TypeVar("_Meaning")


class Keyword(NamedTuple):
    name: str
    shortest: int

    def is_meant_by(self, word: str) -> bool:
        return len(word) >= self.shortest and self.name.lower().startswith(word.lower())


def _keywords(names: str) -> Iterator[Keyword]:
    for entry in names.split():
        name, _, shortest = entry.partition("/")
        yield Keyword(name, int(shortest))


class Keywords(Generic[_Meaning]):
    """Names are written as `JobName/4 Name/2`, with the fewest letters that will do. The first that fits counts."""

    def __init__(self, meanings: dict[str, _Meaning], lacking: str = "", kind: str = "") -> None:
        self._meanings = {keyword: meaning for names, meaning in meanings.items() for keyword in _keywords(names)}
        self._lacking = list(_keywords(lacking))
        self._kind = kind

    def find(self, invocation: Invocation, word: str) -> _Meaning | None:
        """None if Slurm has no such word either."""
        for keyword, meaning in self._meanings.items():
            if keyword.is_meant_by(word):
                return meaning
        for keyword in self._lacking:
            if keyword.is_meant_by(word):
                invocation.refuse_lacking(f"the {self._kind} {keyword.name}")
        return None
