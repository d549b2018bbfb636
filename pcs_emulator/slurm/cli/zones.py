"""The time zone in which a command reads and prints times. The host's own never counts."""

import functools
import zoneinfo
from datetime import UTC, tzinfo

from pcs_emulator.slurm.cli.invocation import Invocation

_OF_THE_HOST = {"localtime"}  # Some systems keep a link to their own zone among the others.


def of(invocation: Invocation) -> tzinfo:
    """Only a zone's exact name counts, as for the shell's `date`. So TZ is never taken for a path."""
    name = invocation.environment.get("TZ", "")
    if name in ("", "UTC"):
        return UTC
    if name in _zone_names():
        return zoneinfo.ZoneInfo(name)
    invocation.note_unchecked("TZ", "It is not the name of a zone, so times are in UTC.")
    return UTC


@functools.cache
def _zone_names() -> set[str]:
    return zoneinfo.available_timezones() - _OF_THE_HOST
