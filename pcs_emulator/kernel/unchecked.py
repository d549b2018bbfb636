"""What a run could not judge: the places where a pass here may still be a failure on AWS."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from pcs_emulator.kernel.log import log_line

Kind = Literal["placeholder", "property", "field", "setting", "script", "user data", "signal", "id", "delivery"]

MAX_OF_A_KIND = 1000
_MAX_TEXT = 1000


@dataclass(frozen=True)
class Unchecked:
    """`subject` is what was not judged, and `detail` says what the emulator did instead."""

    kind: Kind
    subject: str
    detail: str

    def __str__(self) -> str:
        return f"{self.kind}: {self.subject}: {self.detail}"


class Ledger:
    """Each entry once, oldest first."""

    def __init__(self) -> None:
        self._entries: dict[Unchecked, None] = {}
        self._counts: dict[Kind, int] = {}
        self._open: dict[Unchecked, Callable[[], bool]] = {}

    def add(self, kind: Kind, subject: str, detail: str, until: Callable[[], bool] | None = None) -> None:
        """`until` tells a review whether the doubt has gone."""
        entry = Unchecked(kind, subject[:_MAX_TEXT], detail[:_MAX_TEXT])
        if entry in self._entries:
            return
        count = self._counts.get(kind, 0)
        if count > MAX_OF_A_KIND:
            return
        if count == MAX_OF_A_KIND:  # By kind, so that a flood of one hides none of the others.
            entry = Unchecked(kind, "*", f"Only the first {MAX_OF_A_KIND} of this kind are listed.")
        elif until:
            self._open[entry] = until
        self._counts[kind] = count + 1
        self._entries[entry] = None
        log_line(logging.WARNING, f"Unchecked {entry}")

    def review(self) -> None:
        for entry, has_gone in list(self._open.items()):
            if has_gone():
                del self._open[entry], self._entries[entry]

    def listed(self) -> list[Unchecked]:
        return list(self._entries)
