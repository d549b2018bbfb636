"""What a job waits for, as it is written and as it stands."""

import re
from collections import Counter
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

from pcs_emulator.slurm.model.errors import Code, SlurmError
from pcs_emulator.slurm.model.states import Reason

if TYPE_CHECKING:
    from pcs_emulator.slurm.model.job import Array, ArrayTask, Job

_TARGET = re.compile(r"([0-9]{1,10})(?:_([0-9]{1,9}|\*))?(?:\+([0-9]{1,9}))?")


class Kind(StrEnum):
    AFTER = "after"
    AFTER_ANY = "afterany"
    AFTER_CORRESPONDING = "aftercorr"
    AFTER_NOT_OK = "afternotok"
    AFTER_OK = "afterok"
    SINGLETON = "singleton"


class Status(StrEnum):
    OPEN = "unfulfilled"
    MET = "fulfilled"
    FAILED = "failed"


class Term(NamedTuple):
    kind: Kind
    job_id: int = 0
    task: int | None = None
    minutes: int = 0  # Only `after` waits for them.


@dataclass(eq=False, slots=True)
class Condition:
    term: Term
    target: "Job | Array | ArrayTask | None"  # None for a singleton.
    is_on_array: bool = False
    status: Status = Status.OPEN

    def __str__(self) -> str:
        kind, job_id, task, minutes = self.term
        text = f"{kind}:{job_id}" if self.target else str(kind)
        if self.is_on_array:
            text += f"_{'*' if task is None else task}"
        if minutes:
            text += f"+{minutes}"
        return f"{text}({self.status})"


class Dependency:
    def __init__(self, conditions: list[Condition], needs_any: bool) -> None:
        self.conditions = conditions
        self.needs_any = needs_any
        self._counts = Counter(condition.status for condition in conditions)

    def decide(self, condition: Condition, status: Status) -> None:
        self._counts[condition.status] -= 1
        self._counts[status] += 1
        condition.status = status

    @property
    def obstacle(self) -> Reason | None:
        enough = 1 if self.needs_any else len(self.conditions)
        if self._counts[Status.MET] >= enough:
            return None
        if self._counts[Status.MET] + self._counts[Status.OPEN] >= enough:
            return Reason.DEPENDENCY
        return Reason.DEPENDENCY_NEVER_SATISFIED

    def __str__(self) -> str:
        unmet = [str(condition) for condition in self.conditions if condition.status is not Status.MET]
        return ("?" if self.needs_any else ",").join(unmet)


def read_terms(text: str) -> list[Term]:
    if "?" in text and "," in text:
        raise SlurmError(Code.DEPENDENCY)
    terms = []
    for part in filter(None, re.split("[,?]", text)):
        terms += _read_part(part)
    return list(dict.fromkeys(terms))


def _read_part(part: str) -> list[Term]:
    name, *targets = part.lower().split(":")
    if name == Kind.SINGLETON and not targets:
        return [Term(Kind.SINGLETON)]
    if not targets:
        return [_read_target(Kind.AFTER_ANY, name)]
    if name == Kind.SINGLETON or name not in list(Kind):
        raise SlurmError(Code.DEPENDENCY)
    return [_read_target(Kind(name), target) for target in targets]


def _read_target(kind: Kind, text: str) -> Term:
    if not (match := _TARGET.fullmatch(text)):
        raise SlurmError(Code.DEPENDENCY)
    task = None if match[2] in (None, "*") else int(match[2])
    return Term(kind, int(match[1]), task, int(match[3] or 0))
