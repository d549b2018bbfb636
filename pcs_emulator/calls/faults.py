"""Errors and failures that a test has asked for."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any, TypeVar

from pcs_emulator.api.models import ErrorInfo

ANY_OPERATION = "*"


@dataclass(eq=False, kw_only=True)
class Fault:
    operation: str
    message: str
    times: int
    resource: str | None
    account: str | None


@dataclass(eq=False, kw_only=True)
class InjectedError(Fault):
    error: str
    after_commit: bool
    delay: float


@dataclass(eq=False, kw_only=True)
class Failure(Fault):
    code: str


@dataclass(eq=False)
class JobOutcome:
    name: str  # A shell pattern.
    seconds: float | None
    exit_code: int | None
    times: int | None


@dataclass(frozen=True)
class CommandAnswer:
    pattern: str
    stdout: str
    stderr: str
    exit_code: int


F = TypeVar("F", bound=Fault)
Subjects = Callable[[], set[str]]  # The names, ids and ARNs that a call is about.


class Faults:
    def __init__(self) -> None:
        self.errors: list[InjectedError] = []
        self.failures: list[Failure] = []
        self.failing_boots: dict[str, int] = {}  # How many are left, by a group's name, id or ARN.
        self.job_outcomes: list[JobOutcome] = []  # Here and below, the latest that matches counts.
        self.command_answers: list[CommandAnswer] = []

    def spend_outcome(self, outcome: JobOutcome) -> None:
        if outcome.times == 1:
            self.job_outcomes.remove(outcome)
        elif outcome.times:
            outcome.times -= 1

    def next_error(self, operation: str, account: str, subjects: Subjects) -> InjectedError | None:
        return _first(self.errors, operation, account, subjects)

    def spend_error(self, error: InjectedError) -> None:
        _spend(self.errors, error)

    def take_failure(self, operation: str, account: str, subjects: Subjects) -> ErrorInfo | None:
        if not (failure := _first(self.failures, operation, account, subjects)):
            return None
        _spend(self.failures, failure)
        return ErrorInfo(code=failure.code, message=failure.message)

    def as_json(self) -> dict[str, list[dict[str, Any]]]:
        return {"errors": [asdict(e) for e in self.errors], "failures": [asdict(f) for f in self.failures]}


def _first(faults: list[F], operation: str, account: str, subjects: Subjects) -> F | None:
    for fault in faults:
        applies = fault.operation in (operation, ANY_OPERATION) and fault.account in (account, None)
        if applies and (fault.resource is None or fault.resource in subjects()):
            return fault
    return None


def _spend(faults: list[F], fault: F) -> None:
    fault.times -= 1
    if not fault.times:
        faults.remove(fault)
