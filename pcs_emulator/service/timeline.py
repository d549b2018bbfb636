"""The emulator's clock and its queue of deadlines. Nothing ticks: whoever holds the lock catches up."""

import datetime
import heapq
import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from pcs_emulator.log import logger

SECOND = 1_000_000  # Whole microseconds, so that many small steps add up to exactly one big one.
POLLS_BEFORE_HINT = 10


def _wall_clock() -> int:
    # freezegun fakes this call in every thread, which is not true of time.time().
    return round(datetime.datetime.now(datetime.UTC).timestamp() * SECOND)


def iso8601(timestamp: float, fraction_digits: int = 0) -> str:
    seconds, micros = divmod(round(timestamp * SECOND), SECOND)
    fraction = f".{micros:06}"[: fraction_digits + 1] if fraction_digits else ""
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds)) + fraction + "Z"


@dataclass(order=True, slots=True)
class Timer:
    deadline: int
    order: int
    action: Callable[[], None] | None = field(compare=False)
    in_background: bool = field(compare=False)

    def cancel(self) -> None:
        self.action = None


class Timeline:
    """Deadlines count time that has passed forwards, so a clock that jumps back leaves every wait as it was."""

    def __init__(self, manual: bool) -> None:
        self.manual = manual
        self._last_wall = self._origin = _wall_clock()
        self._elapsed = 0
        self._advanced = 0
        self._timers: list[Timer] = []
        self._order = itertools.count()
        self._unsettled = 0
        self._dates: list[tuple[int, Callable[[], None]]] = []
        self._running = False
        self._polled_at = self._polls = 0

    @property
    def now(self) -> float:
        return (self._origin + self._elapsed) / SECOND

    def after(self, seconds: float, action: Callable[[], None], in_background: bool = False) -> Timer:
        """Settling does not wait for a background timer."""
        timer = Timer(self._elapsed + round(seconds * SECOND), next(self._order), action, in_background)
        heapq.heappush(self._timers, timer)
        self._unsettled += not in_background
        return timer

    def on_date(self, timestamp: float, action: Callable[[], None]) -> None:
        """Run `action` whenever the calendar passes a date."""
        self._dates.append((round(timestamp * SECOND), action))

    def seconds_left(self, timer: Timer) -> float:
        return (timer.deadline - self._elapsed) / SECOND

    def catch_up(self) -> None:
        if self._running:
            return
        wall = _wall_clock()
        target = self._elapsed
        if not self.manual:
            target += max(0, wall - self._last_wall)
            self._origin = wall + self._advanced - target
        self._last_wall = wall
        self._run_until(target)

    def advance(self, seconds: float) -> None:
        self._skip(round(seconds * SECOND))

    def skip_to_next_deadline(self) -> bool:
        """Gives False, and stays put, if nothing is left but background timers."""
        if not self._unsettled:
            return False
        self._skip(self._timers[0].deadline - self._elapsed)
        return True

    def note_poll(self) -> None:
        if self._running or self._polls >= POLLS_BEFORE_HINT:
            return
        self._polls = self._polls + 1 if self._unsettled and self._polled_at == self._elapsed else 0
        self._polled_at = self._elapsed
        if self._polls == POLLS_BEFORE_HINT:
            logger.warning(
                "Hint: a client keeps polling while the clock stands still. "
                "Move it with advance() or settle(), or use the pcs_virtual_time fixture or timing 'instant'."
            )

    def _skip(self, micros: int) -> None:
        self._advanced += micros
        self._run_until(self._elapsed + micros)

    def _run_until(self, target: int) -> None:
        for date, action in self._dates:
            if self._elapsed < date - self._origin <= target:
                self.after((date - self._origin - self._elapsed) / SECOND, action, in_background=True)
        self._running = True
        try:
            while self._timers and self._timers[0].deadline <= target:
                timer = heapq.heappop(self._timers)
                self._unsettled -= not timer.in_background
                self._elapsed = timer.deadline
                if timer.action:
                    timer.action()
            self._elapsed = target
        finally:
            self._running = False
