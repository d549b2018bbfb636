"""The tables that sacct, sacctmgr and sshare print, in columns or with a delimiter."""

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from pcs_emulator.slurm.cli.invocation import Invocation
from pcs_emulator.slurm.cli.options import CommandLine, flag

LAYOUT_OPTIONS = (flag("noheader", "n"), flag("parsable", "p"), flag("parsable2", "P"))
_WIDTH = re.compile(r"\s*([+-]?)0*([0-9]+)")
_WIDEST_COLUMN = 10_000
_MOST_COLUMNS = 500
_MOST_CHARACTERS = 32 * 1024 * 1024


class Uncut(str):
    """Like a number, it spills over a column that is too narrow."""


class DateText(str):
    """A column that is too narrow for it is filled with #."""


class Column(NamedTuple):
    header: str
    width: int  # Negative if it stands to the left. With 0 it is neither padded nor cut.
    value: Callable[[Any], object]  # Of a row. None is blank.

    def padded(self, text: str) -> str:
        return (text.rjust(self.width) if self.width > 0 else text.ljust(-self.width)) + " "

    def cell(self, value: object) -> str:
        text = _text(value)
        room = abs(self.width)
        if 0 < room < len(text) and not isinstance(value, int | Uncut):
            text = "#" * room if isinstance(value, DateText) else text[: room - 1] + "+"
        return self.padded(text)


def _text(value: object) -> str:
    return "" if value is None else str(value)


def read_format(invocation: Invocation, layout: str) -> list[tuple[str, int | None]]:
    """The names and widths of `JobID,State%-20`."""
    entries = [entry.strip().partition("%") for entry in layout.split(",") if entry.strip()]
    check_count(invocation, len(entries))
    return [(name, _width(invocation, size) if percent else None) for name, percent, size in entries]


def check_count(invocation: Invocation, count: int) -> None:
    if count > _MOST_COLUMNS:
        invocation.fail(f"pcs-emulator prints at most {_MOST_COLUMNS} fields on a line.")


def _width(invocation: Invocation, text: str) -> int:
    """As C's atoi reads it."""
    if not (match := _WIDTH.match(text)):
        return 0
    sign, digits = match.groups()
    if len(digits) > len(str(_WIDEST_COLUMN)) or int(digits) > _WIDEST_COLUMN:
        invocation.fail(f"pcs-emulator prints no field wider than {_WIDEST_COLUMN} characters.")
    return int(sign + digits)


def print_rows(invocation: Invocation, line: CommandLine, columns: list[Column], rows: Iterable[object]) -> None:
    styles = [name for name, _ in line.given if name in ("parsable", "parsable2")]
    chosen = line.last("delimiter")
    delimiter = "|" if chosen is None else chosen
    ending = delimiter if styles[-1:] == ["parsable"] else ""
    if len(delimiter) > _WIDEST_COLUMN:
        invocation.fail(f"pcs-emulator takes no delimiter longer than {_WIDEST_COLUMN} characters.")

    lines = []
    if not line.has("noheader"):
        lines += [delimiter.join(column.header for column in columns) + ending] if styles else _heading(columns)
    size = 0
    for row in rows:
        if styles:
            lines.append(delimiter.join([_text(column.value(row)) for column in columns]) + ending)
        else:
            lines.append("".join([column.cell(column.value(row)) for column in columns]))
        size += len(lines[-1])
        if size > _MOST_CHARACTERS:
            invocation.fail(f"pcs-emulator prints a table of at most {_MOST_CHARACTERS} characters.")
    invocation.print(*lines)


def _heading(columns: list[Column]) -> list[str]:
    headers = [column.padded(column.header[: abs(column.width) or None]) for column in columns]
    return ["".join(headers), "".join("-" * (len(header) - 1) + " " for header in headers)]
