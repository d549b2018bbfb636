"""The most instances that a cluster had in each slice of its life. The slices widen, so that there are never many."""

from typing import NamedTuple

MAX_SLICES = 120


class Load(NamedTuple):
    instances: int = 0
    with_jobs: int = 0

    def highest(self, other: "Load") -> "Load":
        return Load(max(self.instances, other.instances), max(self.with_jobs, other.with_jobs))


class Slices(NamedTuple):
    seconds: int  # Of each.
    peaks: list[Load]  # Oldest first.


class Peaks:
    def __init__(self) -> None:
        self._start: float | None = None  # Of the first slice, which is when the first node came.
        self._slices = Slices(1, [])
        self._present = Load()

    def note(self, time: float, load: Load) -> None:
        """It counts even if it lasts for no time."""
        if self._start is None:
            self._start = time
        if time >= self._start + self._slices.seconds * len(self._slices.peaks):
            self._slices = self.until(time)
        peaks = self._slices.peaks
        peaks[-1] = peaks[-1].highest(load)
        self._present = load

    def until(self, time: float) -> Slices:
        """The last slice holds `time`."""
        if self._start is None:
            return self._slices
        seconds, peaks = self._slices
        age = time - self._start
        while age >= seconds * MAX_SLICES:
            peaks = self._in_pairs(peaks)
            seconds *= 2
        lacking = int(age // seconds) + 1 - len(peaks)
        return Slices(seconds, peaks + [self._present] * lacking)

    def _in_pairs(self, peaks: list[Load]) -> list[Load]:
        partners = [*peaks[1::2], self._present]
        return [peak.highest(partner) for peak, partner in zip(peaks[::2], partners, strict=False)]
