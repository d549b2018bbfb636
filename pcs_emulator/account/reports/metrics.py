"""The metrics of the namespace AWS/PCS, worked out from a cluster's meter when they are asked for."""

import math
import re
import statistics
from collections.abc import Callable

from pcs_emulator.pcs.store.meter import Meter, Reading

NAMESPACE = "AWS/PCS"
METRICS: dict[str, Callable[[Reading], float]] = {
    "ActualCapacity": lambda now: now.idle + now.utilized,
    "CapacityUtilization": lambda now: now.utilized / ((now.idle + now.utilized) or 1),
    "DesiredCapacity": lambda now: now.idle + now.utilized + now.pending,
    "IdleCapacity": lambda now: now.idle,
    "UtilizedCapacity": lambda now: now.utilized,
}
_STATISTICS: dict[str, Callable[[list[float]], float]] = {
    "Average": statistics.fmean,
    "Maximum": max,
    "Minimum": min,
    "SampleCount": len,
    "Sum": sum,
}
_PERCENTILE = re.compile(r"p(100|[0-9]{1,2}(\.[0-9]{1,10})?)")


def next_minute(time: float) -> int:
    return math.ceil(time / 60) * 60


def values(meter: Meter, name: str, start: float, end: float, now: float) -> list[float]:
    """One for each whole minute from `start` up to, but without, `end`."""
    first = next_minute(max(start, meter.readings[0].time))
    last = min(next_minute(end) - 60, meter.end or now, now)
    readings = (meter.at(time) for time in range(first, int(last) + 1, 60))
    return [METRICS[name](reading) for reading in readings if reading]


def is_statistic(name: str) -> bool:
    return name in _STATISTICS or bool(_PERCENTILE.fullmatch(name))


def statistic(name: str, found: list[float]) -> float:
    if name in _STATISTICS:
        return float(_STATISTICS[name](found))
    rank = math.ceil(len(found) * float(name[1:]) / 100)
    return float(sorted(found)[max(0, rank - 1)])
