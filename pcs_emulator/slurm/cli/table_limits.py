"""The bounds on any table that a command prints."""

from collections.abc import Iterable

from pcs_emulator.slurm.cli.invocation import Invocation

WIDEST_FIELD = 10_000
_MOST_FIELDS = 500
_MOST_CHARACTERS = 32 * 1024 * 1024


def check_field_count(invocation: Invocation, count: int) -> None:
    if count > _MOST_FIELDS:
        invocation.fail(f"pcs-emulator prints at most {_MOST_FIELDS} fields on a line.")


def read_width(invocation: Invocation, digits: str) -> int:
    if len(digits) > len(str(WIDEST_FIELD)) or int(digits) > WIDEST_FIELD:
        invocation.fail(f"pcs-emulator prints no field wider than {WIDEST_FIELD} characters.")
    return int(digits)


def print_lines(invocation: Invocation, heading: list[str], body: Iterable[str]) -> None:
    """All of it or nothing. The body is made no further than the limit."""
    lines = []
    size = 0
    for line in body:
        lines.append(line)
        size += len(line)
        if size > _MOST_CHARACTERS:
            invocation.fail(f"pcs-emulator prints a table of at most {_MOST_CHARACTERS} characters.")
    invocation.print(*heading, *lines)
