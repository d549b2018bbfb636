"""A cluster's capacity over time, kept as the moments at which it changed."""

import bisect
from collections import Counter
from typing import NamedTuple

MAX_CHANGES = 200_000
MAX_ENDED = 100  # Meters of deleted clusters.


class Reading(NamedTuple):
    time: float
    idle: int  # Instances without a job.
    utilized: int
    pending: int  # Static nodes that have no instance.


class Meter:
    def __init__(self, start: float) -> None:
        self.readings = [Reading(start, 0, 0, 0)]
        self.end: float | None = None
        self._counts: Counter[str | None] = Counter()

    def move(self, time: float, old: str | None, new: str | None) -> None:
        """One node has gone from one of the readings' kinds to another."""
        counts = self._counts
        counts[old] -= 1
        counts[new] += 1
        if self.readings[-1].time >= time:
            time = self.readings.pop().time
        self.readings.append(Reading(time, counts["idle"], counts["utilized"], counts["pending"]))
        if len(self.readings) > MAX_CHANGES:
            del self.readings[: MAX_CHANGES // 10]

    def at(self, time: float) -> Reading | None:
        """As it was just before, since more may yet happen at that very moment."""
        place = bisect.bisect_left(self.readings, (time,))
        return self.readings[place - 1] if place and (self.end is None or time <= self.end) else None

    def next_change(self, time: float) -> float | None:
        place = bisect.bisect_left(self.readings, (time,))
        if place < len(self.readings):
            return self.readings[place].time
        return self.end if self.end and self.end >= time else None
