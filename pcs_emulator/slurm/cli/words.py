"""How the commands write a point in time, a duration and an amount of memory."""

import re
import time
from datetime import datetime, timedelta, tzinfo

from pcs_emulator.slurm.cli import zones
from pcs_emulator.slurm.cli.invocation import Invocation
from pcs_emulator.slurm.model.times import DAY

_STANDARD_FORMAT = "%Y-%m-%dT%H:%M:%S"
_LONGEST_TIME_FORMAT = 31
_PERCENT_OR_SECONDS = re.compile("%%|%[-_^#0-9]*[EO]?s")
_LATEST_DATETIME = 2**37
_UNITS = "MGTP"


def moment(invocation: Invocation, timestamp: float | None, unset: str = "Unknown") -> str:
    if not timestamp:
        return unset
    layout = invocation.environment.get("SLURM_TIME_FORMAT", "")
    if layout == "relative":
        invocation.refuse_lacking("SLURM_TIME_FORMAT=relative")
    if "%" not in layout or len(layout) > _LONGEST_TIME_FORMAT:
        layout = _STANDARD_FORMAT
    return formatted(invocation, timestamp, layout)


def formatted(invocation: Invocation, timestamp: float, layout: str) -> str:
    """As strftime has it, in the command's time zone."""
    seconds = int(timestamp)
    # The C library's %s would take the host's time zone.
    layout = _PERCENT_OR_SECONDS.sub(lambda match: match[0] if match[0] == "%%" else str(seconds), layout)
    return time.strftime(layout, _local_time(seconds, zones.of(invocation)))


def _local_time(seconds: int, zone: tzinfo) -> time.struct_time:
    """A user can name years that datetime does not have. They get the offset of the nearest one that it has."""
    nearest = datetime.fromtimestamp(min(max(seconds, 0), _LATEST_DATETIME), zone)
    offset = int((nearest.utcoffset() or timedelta()).total_seconds())
    *fields, _ = time.gmtime(seconds + offset)
    return time.struct_time((*fields, bool(nearest.dst()), nearest.tzname(), offset))


def clock_duration(seconds: float) -> str:
    """As sacct and scontrol have it: 00:05:00, or 1-00:05:00."""
    days, rest = divmod(int(seconds), DAY)
    clock = f"{rest // 3600:02}:{rest // 60 % 60:02}:{rest % 60:02}"
    return f"{days}-{clock}" if days else clock


def short_duration(seconds: float) -> str:
    """As squeue and sinfo have it: 5:00, 1:05:00, or 1-00:05:00."""
    hours, rest = divmod(int(seconds), 3600)
    if seconds >= DAY:
        return clock_duration(seconds)
    return f"{hours}:{rest // 60:02}:{rest % 60:02}" if hours else f"{rest // 60}:{rest % 60:02}"


def memory(megabytes: float) -> str:
    """In the largest unit that holds it in halves: 1500M, 2G, 2.50G."""
    unit = 0
    while megabytes >= 1024 and megabytes % 512 == 0 and unit < len(_UNITS) - 1:
        megabytes /= 1024
        unit += 1
    return amount(megabytes, _UNITS[unit])


def amount(number: float, unit: str) -> str:
    if not number:
        return "0"
    return f"{int(number)}{unit}" if number == int(number) else f"{number:.2f}{unit}"
