"""One request, as its route sees it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from pcs_emulator.slurm.controller import Controller
from pcs_emulator.slurm.database import Database
from pcs_emulator.slurm.model.config import Config
from pcs_emulator.slurm.model.errors import Code, SlurmError
from pcs_emulator.slurm.model.references import JobReference, read_reference
from pcs_emulator.slurm.model.users import User
from pcs_emulator.slurm.rest.reader import MAX_NOTES, Reader
from pcs_emulator.slurm.rest.versions import ApiVersion


@dataclass(slots=True)
class RestRequest:
    controller: Controller
    version: ApiVersion
    user: User
    method: str
    name: str  # The part of the path that names something.
    query: dict[str, list[str]]
    body: Any
    reader: Reader = field(default_factory=Reader)
    status: int | None = None  # If it is not the one that its errors have.

    @property
    def config(self) -> Config:
        return self.controller.config

    @property
    def database(self) -> Database:
        return self.controller.database

    def leave_unapplied(self, names: Iterable[str], owner: str) -> None:
        for name in sorted(names)[:MAX_NOTES]:
            self.reader.warn(f"The emulator does not apply {name:.200}")
            self.controller.note_unchecked(f"{name} of {owner}", "It is dropped.")


def rejected(what: str, source: str) -> SlurmError:
    return SlurmError(Code.QUERY, f"Rejecting request. Failure parsing {what}", source)


def reference_in(text: str, what: str = "parameters", source: str = "op_handler_job") -> JobReference:
    if not (reference := read_reference(text)):
        raise rejected(what, source)
    return reference
