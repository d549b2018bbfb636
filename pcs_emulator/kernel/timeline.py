"""The emulator's clock and its queue of deadlines. Nothing ticks: whoever holds the lock catches up."""

import datetime
import heapq
import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass

from pcs_emulator.kernel.errors import ControlError
from pcs_emulator.kernel.log import logger, report_fault

SECOND = 1_000_000  # Whole microseconds, so that many small steps add up to exactly one big one.
POLLS_BEFORE_HINT = 10
MAX_STEPS = 500_000
LAST_TIME = 221_845_392_000  # The start of the year 9000. Dates end a little later.


def _wall_clock() -> int:
    # freezegun fakes this call in every thread, which is not true of time.time().
    return round(datetime.datetime.now(datetime.UTC).timestamp() * SECOND)


def iso8601(timestamp: float, fraction_digits: int = 0) -> str:
    seconds, micros = divmod(round(timestamp * SECOND), SECOND)
    fraction = f".{micros:06}"[: fraction_digits + 1] if fraction_digits else ""
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds)) + fraction + "Z"


class TooManySteps(ControlError):
    def __init__(self) -> None:
        super().__init__(
            f"The emulator stopped its clock after {MAX_STEPS} steps, since work keeps causing more work. "
            "Move the clock in smaller steps, or reset."
        )


@dataclass(eq=False, slots=True)
class Timer:
    deadline: int
    action: Callable[[], object] | None  # None once it has run or is cancelled.
    in_background: bool


class Timeline:
    """Deadlines count time that has passed forwards, so a clock that jumps back leaves every wait as it was."""

    def __init__(self, manual: bool) -> None:
        self.manual = manual
        self.is_paused = False
        self.steps = 0
        self._origin = _wall_clock()
        self._last_wall = self._origin
        self._elapsed = 0
        self._target = 0  # Where the clock is going while it runs.
        self._advanced = 0  # How far it is ahead of the wall clock. A pause makes it fall behind.
        self._timers: list[tuple[int, int, Timer]] = []  # A heap, by deadline and then by age.
        self._cancelled = 0
        self._order = itertools.count()
        self._unsettled = 0
        self._dates: list[tuple[int, Callable[[], None]]] = []
        self._running = False
        self._polled_at = 0
        self._polls = 0

    @property
    def now(self) -> float:
        return (self._origin + self._elapsed) / SECOND

    @property
    def elapsed(self) -> float:
        """Unlike `now`, it never jumps back."""
        return self._elapsed / SECOND

    @property
    def is_settled(self) -> bool:
        return not self._unsettled

    @property
    def seconds_ahead(self) -> float:
        """How much further the clock will go before anybody can look."""
        return max(0, self._target - self._elapsed) / SECOND if self._running else 0

    @property
    def seconds_to_next_deadline(self) -> float | None:
        """Also to one in the background. None if there is none."""
        if self._timers and self._timers[0][2].action:
            return (self._next_deadline - self._elapsed) / SECOND
        return min((self.seconds_left(timer) for _, _, timer in self._timers if timer.action), default=None)

    @property
    def _next_deadline(self) -> int:
        return self._timers[0][0]

    def after(self, seconds: float, action: Callable[[], object], in_background: bool = False) -> Timer:
        """Settling does not wait for a background timer."""
        timer = Timer(self._elapsed + round(seconds * SECOND), action, in_background)
        heapq.heappush(self._timers, (timer.deadline, next(self._order), timer))
        if not in_background:
            self._unsettled += 1
        return timer

    def cancel(self, timer: Timer | None) -> None:
        if not (timer and timer.action):
            return
        timer.action = None
        if not timer.in_background:
            self._unsettled -= 1
        self._cancelled += 1
        if self._cancelled * 2 > len(self._timers):  # Sweeping in batches keeps a cancellation O(1) on average.
            self._timers = [(deadline, age, kept) for deadline, age, kept in self._timers if kept.action]
            self._cancelled = 0
            heapq.heapify(self._timers)

    def on_date(self, timestamp: float, action: Callable[[], None]) -> None:
        """Run `action` whenever the calendar passes a date."""
        self._dates.append((round(timestamp * SECOND), action))

    def can_reach(self, seconds_from_now: float) -> bool:
        return self.now + seconds_from_now <= LAST_TIME

    def seconds_left(self, timer: Timer) -> float:
        return (timer.deadline - self._elapsed) / SECOND

    def catch_up(self) -> None:
        if self._running:
            return
        wall = _wall_clock()
        target = self._elapsed
        if self.is_paused:
            self._advanced -= wall - self._last_wall  # So that it goes on from where it stopped.
        elif not self.manual:
            target += max(0, wall - self._last_wall)
            self._origin = wall + self._advanced - target
        self._last_wall = wall
        self._run_until(target)

    def advance(self, seconds: float) -> None:
        self._skip(round(seconds * SECOND))

    def skip_to_next_deadline(self, even_in_background: bool = False) -> bool:
        """Gives False, and stays put, if there is none that the clock can reach."""
        if not (self._unsettled or (even_in_background and self._timers)):
            return False
        if not self.can_reach((self._next_deadline - self._elapsed) / SECOND):
            return False
        self._skip(self._next_deadline - self._elapsed)
        return True

    def note_poll(self) -> None:
        if self._running or self._polls >= POLLS_BEFORE_HINT:
            return
        self._polls = self._polls + 1 if self._unsettled and self._polled_at == self._elapsed else 0
        self._polled_at = self._elapsed
        if self._polls == POLLS_BEFORE_HINT:
            way_out = "use the pcs_virtual_time fixture or timing 'instant'"
            if self.is_paused:
                way_out = "end its pause with resume_clock()"
            logger.warning(
                "Hint: a client keeps polling while the clock stands still. "
                f"Move it with advance() or settle(), or {way_out}."
            )

    def _skip(self, micros: int) -> None:
        start = self._elapsed
        try:
            self._run_until(start + micros)
        finally:
            self._advanced += self._elapsed - start

    def _run_until(self, target: int) -> None:
        for date, action in self._dates:
            if self._elapsed < date - self._origin <= target:
                self.after((date - self._origin - self._elapsed) / SECOND, action, in_background=True)
        self._running = True
        self._target = target
        last_step = self.steps + MAX_STEPS
        try:
            while self._timers and self._next_deadline <= target:
                if self.steps >= last_step:
                    raise TooManySteps
                self._run_next()
            self._elapsed = target
        finally:
            self._running = False

    def _run_next(self) -> None:
        self._elapsed, _, timer = heapq.heappop(self._timers)
        action = timer.action
        timer.action = None
        if not action:
            self._cancelled -= 1
            return
        self.steps += 1
        if not timer.in_background:
            self._unsettled -= 1
        try:
            action()
        except Exception as error:  # Or it would surface in the reply to whichever request came next.
            report_fault(error)
