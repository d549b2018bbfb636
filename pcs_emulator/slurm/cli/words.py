"""How the commands write a point in time, a duration and an amount of memory."""

import time

from pcs_emulator.slurm.cli.invocation import Invocation
from pcs_emulator.slurm.model.times import DAY

_STANDARD_FORMAT = "%Y-%m-%dT%H:%M:%S"
_LONGEST_TIME_FORMAT = 31
_UNITS = "MGTP"


def moment(invocation: Invocation, timestamp: float | None, unset: str = "Unknown") -> str:
    if not timestamp:
        return unset
    layout = invocation.environment.get("SLURM_TIME_FORMAT", "")
    if layout == "relative":
        invocation.refuse_lacking("SLURM_TIME_FORMAT=relative")
    if "%" not in layout or len(layout) > _LONGEST_TIME_FORMAT:
        layout = _STANDARD_FORMAT
    # The C library's %s would take the host's time zone.
    return time.strftime(layout.replace("%s", str(int(timestamp))), time.gmtime(timestamp))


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
