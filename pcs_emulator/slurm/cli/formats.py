"""The options --format, --Format and --sort, which squeue and sinfo read alike."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from pcs_emulator.slurm.cli.invocation import Invocation
from pcs_emulator.slurm.cli.table_limits import check_field_count, print_lines, read_width

Row = TypeVar("Row")

_LETTERED = re.compile(r"(\.?)([0-9]*)(.?)(.*)", re.DOTALL)
_SIZED = re.compile(r"(\.?)(-?[0-9]+)?(.*)", re.DOTALL)
_DEFAULT_WIDTH = 20


@dataclass(frozen=True)
class OutputField(Generic[Row]):
    names: str  # For --Format, with spaces between them.
    letter: str
    header: str
    value: Callable[[Row], object]  # None reads as C's null pointer does.
    order: Callable[[Row], Any] | None = None  # What sorts it, if its text does not.
    overflows: bool = False  # It is not cut when it stands to the right.

    def text(self, row: Row) -> str:
        value = self.value(row)
        return "(null)" if value is None else str(value)


class FormatColumn(NamedTuple):
    field: OutputField[Any] | None  # None for plain text.
    width: int = 0
    is_right: bool = False
    suffix: str = ""

    @property
    def header(self) -> str:
        return self._fit(self.field.header, overflows=False) if self.field else self.suffix

    def cell(self, row: object) -> str:
        return self._fit(self.field.text(row), self.field.overflows) if self.field else self.suffix

    def _fit(self, text: str, overflows: bool) -> str:
        if self.width and not (overflows and self.is_right):
            text = text[: self.width]
        return (text.rjust(self.width) if self.is_right else text.ljust(self.width)) + self.suffix


class FieldTable(Generic[Row]):
    def __init__(self, subject: str, fields: Iterable[OutputField[Row]], lacking: str = "") -> None:
        """`lacking` names the fields that only Slurm has."""
        every = list(fields)
        self._subject = subject
        self._by_letter = {field.letter: field for field in every if field.letter}
        self._by_name = {name.lower(): field for field in every for name in field.names.split()}
        self._lacking = lacking.lower().split()

    def named(self, name: str) -> OutputField[Row]:
        return self._by_name[name.lower()]

    def by_letters(self, invocation: Invocation, layout: str) -> list[FormatColumn]:
        """Of `%.18i %P`."""
        if layout.lower() == "%all":
            return self._all()
        prefix, *tokens = layout.split("%")
        check_field_count(invocation, len(tokens))
        columns = [FormatColumn(None, suffix=prefix)]
        for token in filter(None, tokens):
            match = _LETTERED.fullmatch(token)
            assert match
            dot, digits, letter, suffix = match.groups()
            if field := self._by_letter.get(letter):
                columns.append(FormatColumn(field, _width(invocation, digits), bool(dot), suffix))
            else:
                self._complain(invocation, letter)
                columns.append(FormatColumn(None, suffix=f"%{token}"))
        return columns

    def by_names(self, invocation: Invocation, layout: str) -> list[FormatColumn]:
        """Of `JobID:.18,Partition`."""
        tokens = layout.split(",")
        check_field_count(invocation, len(tokens))
        columns = []
        for token in filter(None, tokens):
            name, colon, size = token.partition(":")
            match = _SIZED.fullmatch(size)
            assert match
            dot, digits, suffix = match.groups("")
            if name.lower() in self._lacking:
                invocation.refuse_lacking(f"the field {name}")
            elif name.lower() == "all":
                columns += self._all()
            elif field := self._by_name.get(name.lower()):
                width = _width(invocation, digits) if colon else _DEFAULT_WIDTH
                columns.append(FormatColumn(field, width, bool(dot), suffix))
            else:
                self._complain(invocation, name)
                columns.append(FormatColumn(None, suffix=suffix))
        check_field_count(invocation, len(columns))
        return columns

    def _all(self) -> list[FormatColumn]:
        *letters, last = sorted(self._by_letter, key=str.swapcase)
        columns = [FormatColumn(self._by_letter[letter], suffix="|") for letter in letters]
        return [*columns, FormatColumn(self._by_letter[last])]

    def _complain(self, invocation: Invocation, name: str) -> None:
        """Slurm goes on, and exits with 0."""
        invocation.log_error(f"Invalid {self._subject} format specification: {name}")

    def sort(self, invocation: Invocation, rows: list[Row], keys: str) -> None:
        """By `P,t,-p`. There is one cluster, so the key `cluster` changes nothing."""
        signs: dict[str, str] = {}
        for sign, letter in re.findall(r"(-?)([^-+,])", re.sub("(?i)cluster", "", keys)):
            signs.setdefault(letter, sign)
        for letter, sign in reversed(signs.items()):
            if not (field := self._by_letter.get(letter)):
                invocation.fail(f"Invalid sort specification: {letter}")
            rows.sort(key=field.order or field.text, reverse=bool(sign))


def name_order(nodes: str) -> list[int | str]:
    """What sorts a host list, so that compute-9 comes before compute-10."""
    parts = re.split("([0-9]+)", nodes.replace("[", ""))
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]


def _width(invocation: Invocation, digits: str) -> int:
    if not digits or digits.startswith("-"):
        return 0
    return read_width(invocation, digits)


def print_table(invocation: Invocation, columns: list[FormatColumn], rows: Iterable[object], has_header: bool) -> None:
    heading = ["".join(column.header for column in columns)] if has_header else []
    body = ("".join([column.cell(row) for column in columns]) for row in rows)
    print_lines(invocation, heading, body)
