"""Reads the sizes and limits that users type. Each gives None for what is not one."""

import re

from pcs_emulator.kernel.values import divide_up
from pcs_emulator.slurm.model import times
from pcs_emulator.slurm.model.spec import UNLIMITED

_SIZE = re.compile(r"([0-9]{1,15})(?:([KMGT])B?)?")


def megabytes(text: str) -> int | None:
    if not (match := _SIZE.fullmatch(text.upper())):
        return None
    kilobytes = int(match[1]) << 10 * "KMGT".index(match[2] or "M")
    return divide_up(kilobytes, 1024)


def time_limit(text: str) -> int | None:
    """In minutes."""
    if text.lower() in ("-1", "infinite", "unlimited"):
        return UNLIMITED
    return times.minutes(text)
