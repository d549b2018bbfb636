"""One call on its way to moto."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import parse_qsl

from pcs_emulator.service.account import Caller, Scope
from pcs_emulator.service.records import Region
from pcs_emulator.service.state import State
from pcs_emulator.wire import Reply, Request

T = TypeVar("T")
Memory = dict[tuple[type, Scope], tuple[Any, Any]]


@dataclass
class Visit:
    state: State
    caller: Caller
    request: Request
    proceed: Callable[[], Reply]
    memory: Memory

    @property
    def scope(self) -> Scope:
        return self.caller.scope

    @property
    def region(self) -> Region:
        return self.state.region(self.scope)

    @functools.cached_property
    def parameters(self) -> dict[str, str]:
        """Of a call in the query protocol."""
        return dict(parse_qsl(self.request.query) + parse_qsl(self.request.body.decode(errors="replace")))

    @property
    def action(self) -> str:
        return self.request.headers.get("x-amz-target", "").rpartition(".")[2] or self.parameters.get("Action", "")

    def remembered(self, kind: type[T], backend: Any, scope: Scope | None = None) -> T:
        """What we have put into a moto backend. It starts afresh when moto has been reset behind our back."""
        key = (kind, scope or self.scope)
        if key not in self.memory or self.memory[key][0] is not backend:
            self.memory[key] = (backend, kind())
        remembered: T = self.memory[key][1]
        return remembered
