"""The words of scontrol and sacctmgr, each of which may be in any case and cut down to a length of its own.

A keyword is written as `Accounts/2 Acct`: Accounts from two letters on, or Acct in full. The first that fits counts.
"""

from collections.abc import Iterable
from typing import Generic, TypeVar

from pcs_emulator.slurm.cli.invocation import Invocation

_Meaning = TypeVar("_Meaning")


def name_of(keyword: str) -> str:
    return keyword.split()[0].partition("/")[0]


def spelled(word: str, keywords: Iterable[str]) -> str | None:
    """The name of the keyword that the word stands for."""
    return next((name_of(keyword) for keyword in keywords if _stands_for(word, keyword)), None)


def _stands_for(word: str, keyword: str) -> bool:
    for spelling in keyword.split():
        name, _, shortest = spelling.partition("/")
        if len(word) >= int(shortest or len(name)) and name.lower().startswith(word.lower()):
            return True
    return False


class Keywords(Generic[_Meaning]):
    def __init__(self, meanings: dict[str, _Meaning], lacking: str = "", kind: str = "") -> None:
        """`lacking` has the keywords that only Slurm has, each in one spelling."""
        self._meanings = meanings
        self._lacking = lacking.split()
        self._kind = kind

    def find(self, invocation: Invocation, word: str) -> _Meaning | None:
        """None if Slurm has no such word either."""
        for keyword, meaning in self._meanings.items():
            if _stands_for(word, keyword):
                return meaning
        if name := spelled(word, self._lacking):
            invocation.refuse_lacking(f"the {self._kind} {name}")
        return None
