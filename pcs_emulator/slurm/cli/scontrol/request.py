"""One of scontrol's commands, with its options and its ways to answer."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NoReturn

from pcs_emulator.slurm.cli.invocation import Invocation
from pcs_emulator.slurm.cli.options import CommandLine
from pcs_emulator.slurm.controller import Controller
from pcs_emulator.slurm.model.errors import SlurmError

NULL = "(null)"
# Its lines, each with its fields. A field that is None is left out, and so is a line that has no other.
ShownRecord = list[Mapping[str, object]]


@dataclass
class ControlRequest:
    invocation: Invocation
    line: CommandLine
    failure: SlurmError | None  # What comes of asking the controller anything, if it is out of reach.

    @property
    def keyword(self) -> str:
        return self.line.operands[0]

    @property
    def arguments(self) -> list[str]:
        return self.line.operands[1:]

    def reach(self) -> Controller:
        if self.failure:
            raise self.failure
        self.invocation.controller.ping()
        return self.invocation.controller

    def check_count(self, least: int = 0, most: int | None = None) -> None:
        if len(self.arguments) < least:
            self.abort(f"too few arguments for keyword:{self.keyword}")
        if most is not None and len(self.arguments) > most:
            self.abort(f"too many arguments for keyword:{self.keyword}")

    def print_records(self, records: Iterable[ShownRecord], indent: int = 3, is_spaced: bool = True) -> None:
        for record in records:
            lines = filter(None, map(_line_text, record))
            if self.line.has("oneliner"):
                self.invocation.print(" ".join(lines))
            else:
                self.invocation.print(f"\n{' ' * indent}".join(lines) + ("\n" if is_spaced else ""))

    def remark(self, text: str) -> None:
        if not self.line.has("quiet"):
            self.invocation.print(text)

    def miss(self, subject: str) -> None:
        """Slurm says this on stdout."""
        self.invocation.exit_code = 1
        self.remark(f"{subject} not found")

    def complain(self, text: str) -> None:
        """The command goes on."""
        self.invocation.exit_code = 1
        if not self.line.has("quiet"):
            self.invocation.print_error(text)

    def abort(self, *lines: str) -> NoReturn:
        self.invocation.print_error(*lines)
        self.invocation.quit(1)

    @contextmanager
    def failing_as(self, prefix: str) -> Iterator[None]:
        try:
            yield
        except SlurmError as error:
            self.complain(f"{prefix}: {error.code.text}")


Action = Callable[[ControlRequest], None]


def _line_text(fields: Mapping[str, object]) -> str:
    return " ".join(f"{name}={value}" for name, value in fields.items() if value is not None)
