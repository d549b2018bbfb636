"""Errors and failures that a test has asked for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from pcs_emulator.calls.rules import StandingRule
from pcs_emulator.kernel.arn import Arn
from pcs_emulator.kernel.scope import Scope

ANY_OPERATION = "*"


@dataclass(eq=False, kw_only=True)
class Fault(StandingRule):
    operation: str  # PCS's have no prefix, and others that of their service: "sqs:CreateQueue".
    message: str
    times: int
    resource: str | None
    account: str | None

    def is_for(self, service: str, action: str, scope: Scope) -> bool:
        prefix, _, name = self.operation.rpartition(":")
        return (
            (prefix or "pcs") == service and name in (action, ANY_OPERATION) and self.account in (scope.account, None)
        )

    def is_about(self, subjects: set[str], service: str, scope: Scope) -> bool:
        """An ARN also stands for the name by which its own service's calls know the resource."""
        arn = Arn.parse(self.resource or "")
        is_here = arn.service == service and arn.account in ("", scope.account) and arn.region in ("", scope.region)
        return self.resource in subjects or (is_here and not subjects.isdisjoint(arn.names))


@dataclass(eq=False, kw_only=True)
class InjectedError(Fault):
    error: str
    after_commit: bool
    delay: float


@dataclass(eq=False, kw_only=True)
class Failure(Fault):
    """Of a transition, after its call was accepted."""

    code: str


F = TypeVar("F", bound=Fault)


class Faults(list[F]):
    """Those that wait, oldest first."""

    def first(self, service: str, action: str, scope: Scope, subjects: Callable[[], set[str]]) -> F | None:
        for fault in self:
            if not fault.is_for(service, action, scope):
                continue
            if fault.resource is None or fault.is_about(subjects(), service, scope):
                return fault
        return None

    def spend(self, fault: F) -> None:
        fault.times -= 1
        if not fault.times and fault in self:  # It may have been cleared while its call waited.
            self.remove(fault)
