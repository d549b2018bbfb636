"""A cluster's capacity over time, kept as the moments at which it changed."""

import bisect
from collections import Counter
from typing import NamedTuple

from pcs_emulator.pcs.store.peaks import Load, Peaks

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
        self.history = Peaks()  # For the page's chart.
        self._counts: Counter[str | None] = Counter()
        self._peaks: dict[float, Reading] = {}  # The busiest that a job brought about, by the start of its minute.

    def move(self, time: float, old: str | None, new: str | None) -> None:
        """One node has gone from one of the readings' kinds to another."""
        counts = self._counts
        counts[old] -= 1
        counts[new] += 1
        if self.readings[-1].time >= time:
            time = self.readings.pop().time
        reading = Reading(time, counts["idle"], counts["utilized"], counts["pending"])
        self.readings.append(reading)
        self.history.note(time, Load(reading.idle + reading.utilized, reading.utilized))
        if new == "utilized":
            minute = time // 60 * 60
            self._peaks[minute] = max(self._peaks.get(minute, reading), reading, key=lambda peak: peak.utilized)
        if len(self.readings) > MAX_CHANGES:
            del self.readings[: MAX_CHANGES // 10]
            self._peaks = {minute: peak for minute, peak in self._peaks.items() if peak.time >= self.readings[0].time}

    def hidden_peak(self, minute: float) -> Reading | None:
        """The minute's busiest reading, if it is busier than both ends. Short timings put whole jobs in between."""
        if not (peak := self._peaks.get(minute)):
            return None
        ends = (self.at(minute), self.at(minute + 60))
        return None if any(end and end.utilized >= peak.utilized for end in ends) else peak

    def at(self, time: float) -> Reading | None:
        """As it was just before, since more may yet happen at that very moment."""
        place = bisect.bisect_left(self.readings, (time,))
        return self.readings[place - 1] if place and (self.end is None or time <= self.end) else None

    def next_change(self, time: float) -> float | None:
        place = bisect.bisect_left(self.readings, (time,))
        if place < len(self.readings):
            return self.readings[place].time
        return self.end if self.end and self.end >= time else None
