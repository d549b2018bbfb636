"""Reads the records that are posted to the database."""

from collections.abc import Collection, Iterator
from typing import Any

from pcs_emulator.slurm.model.accounts import MAX_ENTRIES
from pcs_emulator.slurm.model.errors import Code, SlurmError
from pcs_emulator.slurm.model.tres import Tres
from pcs_emulator.slurm.rest.reader import INFINITE
from pcs_emulator.slurm.rest.request import RestRequest
from pcs_emulator.slurm.rest.versions import Members

MAX_NAME = 255
MAX_TEXT = 4096
MAX_QOS = 100  # In one list.
MAX_TRES = 32
TRES_TYPES = ("bb", "billing", "cpu", "energy", "fs", "gres", "ic", "license", "mem", "node", "pages", "vmem")
TRES_MARK = "TRES"  # A limit that has this in its name is a list of amounts.


class PostedEntry:
    """Its members are named by their paths, with dots. Those that are not among `known` are listed as unapplied."""

    def __init__(self, request: RestRequest, given: Any, path: str, known: Collection[str]) -> None:
        self._request = request
        self._reader = request.reader
        self._path = path
        self._members = dict(_flatten(self._reader.fields({} if given is None else given, path), known))
        others = [name for name, value in self._members.items() if name not in known and value]
        request.leave_unapplied(others, "an accounting record")

    def __contains__(self, member: str) -> bool:
        return member in self._members

    def _path_of(self, member: str) -> str:
        return f"{self._path}{member.replace('.', '/')}/"

    def require(self, *members: str) -> None:
        for member in members:
            if member not in self._members:
                raise missing(member, self._path)

    def text(self, member: str, longest: int = MAX_TEXT) -> str | None:
        if member not in self._members:
            return None
        return self._within(self._reader.text(self._members[member], self._path_of(member)), longest, member)

    def name(self, member: str) -> str:
        return self.text(member, MAX_NAME) or ""

    def required_name(self, member: str) -> str:
        if not (name := self.name(member)):
            raise missing(member, self._path)
        return name

    def names(self, member: str, most: int = MAX_ENTRIES) -> tuple[str, ...]:
        listed = self._reader.comma_separated(self._members.get(member, ""), self._path_of(member))
        self._check_count(listed.count(",") + 1, most, member)
        return tuple(dict.fromkeys(self._within(name, MAX_NAME, member) for name in listed.split(",") if name))

    def lower_names(self, member: str, most: int = MAX_ENTRIES) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name.lower() for name in self.names(member, most)))

    def _check_count(self, count: int, most: int, member: str) -> None:
        if count > most:
            raise SlurmError(Code.CONVERSION, f"The emulator takes {most} items here", self._path_of(member))

    def _within(self, text: str, longest: int, member: str) -> str:
        if len(text) > longest:
            raise SlurmError(Code.CONVERSION, f"The emulator takes {longest} characters here", self._path_of(member))
        return text

    def switch(self, member: str) -> bool:
        return self._reader.switch(self._members.get(member, False), self._path_of(member))

    def number(self, member: str) -> int | None:
        return self._reader.optional_number(self._members.get(member), self._path_of(member))

    def flags(self, member: str, choices: Collection[str]) -> tuple[str, ...] | None:
        if member not in self._members:
            return None
        known = {choice.lower(): choice for choice in choices}
        for name in self.names(member):
            if name.lower() not in known:
                raise SlurmError(Code.FLAG, f'Unknown flag "{name}"', self._path_of(member))
        return tuple(known[name] for name in self.lower_names(member))

    def entries(self, member: str, known: Collection[str], most: int = MAX_ENTRIES) -> list["PostedEntry"]:
        path = self._path_of(member)
        listed = self._reader.items(self._members.get(member, []), path)
        self._check_count(len(listed), most, member)
        return [
            PostedEntry(self._request, given, f"{path[:-1]}[{index}]/", known) for index, given in enumerate(listed)
        ]

    def part(self, member: str, known: Collection[str]) -> "PostedEntry":
        return PostedEntry(self._request, self._members.get(member), self._path_of(member), known)

    def check_cluster(self, member: str) -> None:
        own = self._request.config.cluster_name
        for name in self.lower_names(member):
            if name != own.lower():
                raise SlurmError(Code.QUERY, f"The database has no cluster {name}, only {own}", self._path_of(member))

    def limits(self, names_by_member: dict[str, str]) -> dict[str, float | Tres | None]:
        limits: dict[str, float | Tres | None] = {}
        for member, name in names_by_member.items():
            if member not in self._members:
                continue
            if TRES_MARK in name:
                limits[name] = self._tres(member)
                continue
            amount = self._reader.optional_fraction(self._members[member], self._path_of(member))
            if amount is not None:
                limits[name] = None if amount == INFINITE else amount
        return limits

    def _tres(self, member: str) -> Tres:
        amounts = {}
        for entry in self.entries(member, ("count", "id", "name", "type"), MAX_TRES):
            if entry.required_name("type").lower() not in TRES_TYPES:
                raise SlurmError(Code.TRES, f"There is no TRES of the type {entry.name('type')}", self._path_of(member))
            label = "/".join(filter(None, [entry.required_name("type"), entry.name("name")]))
            amounts[label.lower()] = entry.number("count") or 0
        return amounts


def posted(request: RestRequest, member: str, known: Collection[str]) -> list[PostedEntry]:
    """The entries of a body such as `{"accounts": [...]}`."""
    body = body_of(request, member)
    body.require(member)
    return body.entries(member, known)


def body_of(request: RestRequest, *members: str) -> PostedEntry:
    """A client may post back a whole reply, with its envelope."""
    request.leave_unapplied(request.query, "a query beside a body")
    return PostedEntry(request, request.body, "#/", (*members, "errors", "meta", "warnings"))


def missing(member: str, path: str) -> SlurmError:
    return SlurmError(Code.PATH, f"Missing required field '{member}' in dictionary", f"{path}{member}/")


def _flatten(given: Members, known: Collection[str], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in given.items():
        path = f"{prefix}{name}"
        if isinstance(value, dict) and any(member.startswith(f"{path}.") for member in known):
            yield from _flatten(value, known, f"{path}.")
        elif value is not None:
            yield path, value
