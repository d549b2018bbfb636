"""The table of the API's paths."""

from collections.abc import Callable
from dataclasses import dataclass

from werkzeug.routing import Map, Rule

from pcs_emulator.slurm.model.errors import Code
from pcs_emulator.slurm.rest.request import RestRequest
from pcs_emulator.slurm.rest.versions import Members

Run = Callable[[RestRequest], Members]
Unreached = Callable[[RestRequest, Code], Members | None]


@dataclass(frozen=True, eq=False)
class Route:
    operation: str
    run: Run
    empty: Members  # The reply's members when the request fails.
    failure: str = ""  # The description of an error that brings none. `{}` stands for the name in the path.
    source: str = ""
    unreached: Unreached | None = None  # Its own answer to a bad token or a controller that is down, if it has one.

    @property
    def is_of_database(self) -> bool:
        return self.operation.startswith("slurmdb")


ROUTES = Map(strict_slashes=False, merge_slashes=False)  # A rule's path lacks the version, and its endpoint is a Route.


def route(
    *patterns: str,
    empty: Members | None = None,
    failure: str = "",
    source: str = "",
    unreached: Unreached | None = None,
) -> Callable[[Run], Run]:
    """A pattern is a method and a path, with * for a name."""

    def add(run: Run) -> Run:
        for pattern in patterns:
            method, path = pattern.split()
            endpoint = Route(_operation(method, path), run, empty or {}, failure, source, unreached)
            rule = Rule(path.replace("*", "<name>"), endpoint=endpoint)
            rule.methods = {method}  # Given as an argument, GET would bring HEAD with it.
            ROUTES.add(rule)
        return run

    return add


def _operation(method: str, path: str) -> str:
    root, *steps = path.removesuffix("/*").strip("/").split("/")
    if path == "/slurmdb/qos/*":  # The one name that has no plural.
        steps.insert(0, "single")
    return "_".join([root, method.lower(), *steps]).removeprefix("slurm_")
