"""The bounded log of calls. It keeps no request to another service and no reply that has a secret."""

import logging
from collections import deque
from collections.abc import Iterable
from typing import Any, NamedTuple

from pydantic_core import from_json, to_json

from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.log import log_line, logger
from pcs_emulator.kernel.scope import Caller
from pcs_emulator.kernel.timeline import iso8601

MAX_CALLS = 1000
MAX_LOGGED_BODY = 16 * 1024
MAX_LOGGED_REASON = 2000


class Entry(NamedTuple):
    id: int
    service: str
    operation: str
    caller: Caller
    time: float
    body: bytes
    resource: str | None
    outcome: str
    reason: str | None
    reply: bytes = b""  # Of a call that changes something in PCS.


class CallLog:
    def __init__(self) -> None:
        # Apart, so that other services' calls never push PCS's out.
        self._own: deque[Entry] = deque(maxlen=MAX_CALLS)
        self._others: deque[Entry] = deque(maxlen=MAX_CALLS)
        self._last_id = 0

    def add(
        self,
        service: str,
        operation: str,
        caller: Caller,
        time: float,
        body: bytes,
        resource: str | None,
        refusal: Refusal | None,
    ) -> Entry:
        kept = body if len(body) <= MAX_LOGGED_BODY else b""
        outcome = refusal.code if refusal else "OK"
        reason = str(refusal)[:MAX_LOGGED_REASON] if refusal else None
        self._last_id += 1
        entry = Entry(self._last_id, service, operation, caller, time, kept, resource, outcome, reason)
        entries = self._own if service == "pcs" else self._others
        entries.append(entry)
        if logger.isEnabledFor(logging.INFO):
            stack = caller.stack and f"[stack {caller.stack}]"
            other = None if service == "pcs" else service
            log_line(logging.INFO, stack, other, operation, resource, f"{outcome}: {reason}" if reason else outcome)
        return entry

    @property
    def to_pcs(self) -> Iterable[Entry]:
        return self._own

    @property
    def dropped_count(self) -> int:
        return self._last_id - len(self._own) - len(self._others)

    def entries(self) -> list[Entry]:
        """Oldest first."""
        return sorted((*self._own, *self._others))

    def as_json(self, service: str = "pcs") -> list[dict[str, Any]]:
        return [describe_call(entry) for entry in self.entries() if service in ("*", entry.service)]


def describe_call(entry: Entry) -> dict[str, Any]:
    return {
        "id": entry.id,
        "service": entry.service,
        "operation": entry.operation,
        "parameters": parameters_of(entry.body),
        "has_parameters": bool(entry.body),
        "outcome": entry.outcome,
        "time": iso8601(entry.time, 6),
        "resource": entry.resource,
        "reason": entry.reason,
        **entry.caller.scope._asdict(),
        "caller": entry.caller.slurm_user or entry.caller.arn,
        "stack": entry.caller.stack,
    }


def parameters_of(body: bytes) -> dict[str, Any]:
    try:
        # A number such as 1e999 is JSON, but what it is read as is not.
        parameters = from_json(to_json(from_json(body, allow_inf_nan=False), inf_nan_mode="strings"))
    except ValueError:
        return {}
    return parameters if isinstance(parameters, dict) else {}
