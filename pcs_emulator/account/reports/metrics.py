"""The metrics of the namespace AWS/PCS, worked out from a cluster's meter when they are asked for."""

import math
import re
from collections import Counter
from collections.abc import Callable, Mapping
from itertools import accumulate

from pcs_emulator.pcs.store.meter import Meter, Reading

NAMESPACE = "AWS/PCS"
UNIT = "Count"
METRICS: dict[str, Callable[[Reading], float]] = {
    "ActualCapacity": lambda now: now.idle + now.utilized,
    "CapacityUtilization": lambda now: now.utilized / ((now.idle + now.utilized) or 1),
    "DesiredCapacity": lambda now: now.idle + now.utilized + now.pending,
    "IdleCapacity": lambda now: now.idle,
    "UtilizedCapacity": lambda now: now.utilized,
}
_OF_USE = ("CapacityUtilization", "UtilizedCapacity")
Tally = Counter[float]  # How many points have each value.


def _sum(values: Tally) -> float:
    return math.fsum(value * count for value, count in values.items())


_STATISTICS: dict[str, Callable[[Tally], float]] = {
    "Average": lambda values: _sum(values) / values.total(),
    "Maximum": max,
    "Minimum": min,
    "SampleCount": Counter.total,
    "Sum": _sum,
}
_PERCENTILE = re.compile(r"p(100|[0-9]{1,2}(\.[0-9]{1,10})?)")


def cluster_id(name: str | None, dimensions: Mapping[str, str], unit: str | None) -> str:
    """Whose metric this is, if anybody's. Each combination of dimensions is a metric of its own."""
    is_reported = name in METRICS and dimensions.keys() == {"ClusterId"} and unit in (None, UNIT)
    return dimensions["ClusterId"] if is_reported else ""


def values(meter: Meter, name: str, start: float, end: float, now: float) -> Tally:
    """One for each whole minute from `start` up to, but without, `end`."""
    first = max(math.ceil(start / 60), int(meter.readings[0].time // 60))
    last = min(math.ceil(end / 60) - 1, int((meter.end or now) // 60))
    points = (point(meter, name, minute * 60, minute * 60) for minute in range(first, last + 1))
    return Counter(value for value in points if value is not None)


def point(meter: Meter, name: str, time: int, busy_minute: int) -> float | None:
    """The value at a whole minute. For what is in use, jobs count that ran wholly within `busy_minute`."""
    reading = (name in _OF_USE and meter.hidden_peak(busy_minute)) or meter.at(time)
    return METRICS[name](reading) if reading else None


def is_statistic(name: str) -> bool:
    return name in _STATISTICS or bool(_PERCENTILE.fullmatch(name))


def statistic(name: str, found: Tally) -> float:
    if name in _STATISTICS:
        return float(_STATISTICS[name](found))
    rank = math.ceil(found.total() * float(name[1:]) / 100)
    rising = sorted(found)
    ranks = accumulate(found[value] for value in rising)
    return float(next(value for value, reached in zip(rising, ranks, strict=True) if reached >= rank))
