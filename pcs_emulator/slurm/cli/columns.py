"""The tables that sacct, sacctmgr and sshare print, in columns or with a delimiter."""

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from pcs_emulator.slurm.cli.invocation import Invocation
from pcs_emulator.slurm.cli.options import CommandLine, flag
from pcs_emulator.slurm.cli.table_limits import WIDEST_FIELD, check_field_count, print_lines, read_width

LAYOUT_OPTIONS = (flag("noheader", "n"), flag("parsable", "p"), flag("parsable2", "P"))
_WIDTH = re.compile(r"\s*([+-]?)0*([0-9]+)")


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
    check_field_count(invocation, len(entries))
    return [(name, _width(invocation, size) if percent else None) for name, percent, size in entries]


def _width(invocation: Invocation, text: str) -> int:
    """As C's atoi reads it."""
    if not (match := _WIDTH.match(text)):
        return 0
    sign, digits = match.groups()
    width = read_width(invocation, digits)
    return -width if sign == "-" else width


def print_rows(invocation: Invocation, line: CommandLine, columns: list[Column], rows: Iterable[object]) -> None:
    styles = [name for name, _ in line.given if name in ("parsable", "parsable2")]
    chosen = line.last("delimiter")
    delimiter = "|" if chosen is None else chosen
    ending = delimiter if styles[-1:] == ["parsable"] else ""
    if len(delimiter) > WIDEST_FIELD:
        invocation.fail(f"pcs-emulator takes no delimiter longer than {WIDEST_FIELD} characters.")

    def delimited(row: object) -> str:
        return delimiter.join([_text(column.value(row)) for column in columns]) + ending

    def aligned(row: object) -> str:
        return "".join([column.cell(column.value(row)) for column in columns])

    heading = [delimiter.join(column.header for column in columns) + ending] if styles else _heading(columns)
    body = map(delimited if styles else aligned, rows)
    print_lines(invocation, [] if line.has("noheader") else heading, body)


def _heading(columns: list[Column]) -> list[str]:
    headers = [column.padded(column.header[: abs(column.width) or None]) for column in columns]
    return ["".join(headers), "".join("-" * (len(header) - 1) + " " for header in headers)]
