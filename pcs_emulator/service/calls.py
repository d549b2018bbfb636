"""The bounded log of calls. It keeps requests only: secrets travel in replies."""

from collections import deque
from typing import Any, NamedTuple

from pydantic_core import from_json

from pcs_emulator.api.errors import PcsError
from pcs_emulator.service.account import Scope
from pcs_emulator.service.timeline import iso8601

MAX_CALLS = 1000
MAX_LOGGED_BODY = 16 * 1024
MAX_LOGGED_REASON = 2000


class _Entry(NamedTuple):
    operation: str
    scope: Scope
    time: float
    body: bytes
    resource: str | None
    outcome: str
    reason: str | None


class CallLog:
    def __init__(self) -> None:
        self._entries: deque[_Entry] = deque(maxlen=MAX_CALLS)

    def add(
        self, operation: str, scope: Scope, time: float, body: bytes, resource: str | None, error: PcsError | None
    ) -> None:
        outcome, reason = (error.code, error.message[:MAX_LOGGED_REASON]) if error else ("OK", None)
        kept = body if len(body) <= MAX_LOGGED_BODY else b""
        self._entries.append(_Entry(operation, scope, time, kept, resource, outcome, reason))

    def as_json(self) -> list[dict[str, Any]]:
        return [
            {
                "operation": entry.operation,
                "parameters": _parameters(entry.body),
                "outcome": entry.outcome,
                "time": iso8601(entry.time, 6),
                "resource": entry.resource,
                "reason": entry.reason,
                **entry.scope._asdict(),
            }
            for entry in self._entries
        ]


def _parameters(body: bytes) -> dict[str, Any]:
    try:
        parameters = from_json(body, allow_inf_nan=False)
    except ValueError:
        return {}
    return parameters if isinstance(parameters, dict) else {}
