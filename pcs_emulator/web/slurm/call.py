"""One request to the REST API, and the table of its paths."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pcs_emulator.slurm.description import Members, Reader
from pcs_emulator.slurm.errors import Code, SlurmError
from pcs_emulator.slurm.jobs import User
from pcs_emulator.slurm.scheduler import Scheduler


@dataclass(slots=True)
class RestRequest:
    scheduler: Scheduler
    version: int  # 44 for v0.0.44
    user: User
    is_authenticated: bool
    name: str  # The part of the path that names something.
    query: dict[str, list[str]]
    body: Any
    reader: Reader = field(default_factory=Reader)
    status: int | None = None  # If it is not the one that the first error has.

    @property
    def is_new_release(self) -> bool:
        return self.scheduler.config.version >= "26.05"

    def warn(self, description: str, source: str = "") -> None:
        self.reader.warnings.append((description, source))

    def report(self, code: Code, description: str, source: str) -> None:
        """An error that does not stop the request."""
        self.reader.errors.append(SlurmError(code, description, source))

    def parameter(self, name: str, default: str = "") -> str:
        return self.query.get(name, [default])[-1]

    def listed(self, name: str) -> set[str]:
        return {item for value in self.query.get(name, []) for item in value.split(",") if item}

    def take_only(self, names: str, parser: str) -> None:
        for name in self.query:
            if name not in names.split():
                self.reader.unknown(name, "", parser, "#/")


def rejected(what: str, source: str) -> SlurmError:
    return SlurmError(Code.QUERY, f"Rejecting request. Failure parsing {what}", source)


class Route(NamedTuple):
    run: Callable[[RestRequest], Members]
    empty: Members  # The reply's members when the request fails.
    failure: str  # The description of an error that brings none. `{}` stands for the name in the path.
    source: str
    since: int


ROUTES: dict[tuple[str, str, str], Route] = {}  # By method, root and path, with * for a name.
_PATTERN = re.compile(r"(\w+) /(\w+)/(.+)")


def route(
    *patterns: str, empty: Members | None = None, failure: str = "", source: str = "", since: int = 0
) -> Callable[[Callable[[RestRequest], Members]], Callable[[RestRequest], Members]]:
    def add(run: Callable[[RestRequest], Members]) -> Callable[[RestRequest], Members]:
        for match in filter(None, map(_PATTERN.fullmatch, patterns)):
            ROUTES[match[1], match[2], match[3]] = Route(run, empty or {}, failure, source, since)
        return run

    return add
