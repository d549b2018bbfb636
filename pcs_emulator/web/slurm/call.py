"""One request to the REST API, and the table of its paths."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from werkzeug.routing import Map, Rule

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

    def leave_unapplied(self, names: Iterable[str], owner: str) -> None:
        for name in sorted(names):
            self.warn(f"The emulator does not apply {name:.200}")
            self.scheduler.state.unchecked.add("field", f"{name} of {owner}", "It is dropped.")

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


@dataclass(frozen=True, eq=False)
class Route:
    run: Callable[[RestRequest], Members]
    empty: Members  # The reply's members when the request fails.
    failure: str  # The description of an error that brings none. `{}` stands for the name in the path.
    source: str
    since: int
    operation: str


ROUTES = Map(strict_slashes=False, merge_slashes=False)  # A rule's path lacks the version, and its endpoint is a Route.


def route(
    *patterns: str, empty: Members | None = None, failure: str = "", source: str = "", since: int = 0
) -> Callable[[Callable[[RestRequest], Members]], Callable[[RestRequest], Members]]:
    """A pattern is a method and a path, with * for a name."""

    def add(run: Callable[[RestRequest], Members]) -> Callable[[RestRequest], Members]:
        for method, path in map(str.split, patterns):
            root, *steps = path.removesuffix("/*").strip("/").split("/")
            if path == "/slurmdb/qos/*":  # The one name that has no plural.
                steps.insert(0, "single")
            operation = "_".join([root, method.lower(), *steps]).removeprefix("slurm_")
            rule = Rule(
                path.replace("*", "<name>"), endpoint=Route(run, empty or {}, failure, source, since, operation)
            )
            rule.methods = {method}  # Given as an argument, GET would bring HEAD with it.
            ROUTES.add(rule)
        return run

    return add
