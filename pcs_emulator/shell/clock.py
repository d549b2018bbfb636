"""Time as one command or job sees it."""

import heapq
import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, field

from pcs_emulator.kernel.alarms import Alarms
from pcs_emulator.pcs.store.state import State

_MINUTE = 60


@dataclass(order=True, slots=True)
class Appointment:
    due: float
    is_deadline: bool  # A sleep that ends just then ends in time.
    order: int
    action: Callable[[], None] | None = field(compare=False)  # None once it has run or is cancelled.


class ScriptClock:
    """It counts a sleep in full even where the timing shortens it, so a limit is met where it would be on AWS."""

    def __init__(self, state: State, alarms: Alarms, is_scaled: bool) -> None:
        self._is_scaled = is_scaled
        self._state = state
        self._alarms = alarms
        self._zero = state.timeline.elapsed
        self._appointments: list[Appointment] = []  # A heap.
        self._order = itertools.count()
        self._sleeper_count = 0
        self.sleep_count = 0
        self.spared_seconds = 0.0  # By the timing.

    @property
    def elapsed(self) -> float:
        return self._state.timeline.elapsed - self._zero + self.spared_seconds

    def sleep(self, seconds: float, action: Callable[[], None]) -> Appointment:
        self._sleeper_count += 1
        self.sleep_count += 1
        return self._add(Appointment(round(self.elapsed + seconds, 6), False, next(self._order), action))

    def deadline(self, due: float, action: Callable[[], None]) -> Appointment:
        """The timing brings it nearer only while something sleeps."""
        return self._add(Appointment(due, True, next(self._order), action))

    def catch_up(self, seconds: float, action: Callable[[], None]) -> Appointment:
        """After a wait for a job that the timing has shortened by so much. Deadlines in that time come first."""
        self.spared_seconds += seconds
        self._sleeper_count += 1
        return self._add(Appointment(self.elapsed, False, next(self._order), action))

    def cancel(self, appointment: Appointment | None) -> None:
        if appointment and appointment.action:
            appointment.action = None
            self._sleeper_count -= not appointment.is_deadline
            self._plan()

    def stop(self) -> None:
        for appointment in self._appointments:
            appointment.action = None
        self._plan()

    def _add(self, appointment: Appointment) -> Appointment:
        heapq.heappush(self._appointments, appointment)
        self._plan()
        return appointment

    def _plan(self) -> None:
        while self._appointments and not self._appointments[0].action:
            heapq.heappop(self._appointments)
        if not self._appointments or self._appointments[0].due == math.inf:
            self._alarms.clear(self)
            return
        first = self._appointments[0]
        seconds = first.due - self.elapsed
        if self._sleeper_count and self._is_scaled:
            seconds = self._scaled(seconds)
        self._alarms.set(self, seconds, self._ring)

    def _scaled(self, seconds: float) -> float:
        """After the first, short sleeps shrink too, or a job of many would lag behind one that polls it."""
        if self._state.is_scaled and self.sleep_count > 1:
            seconds /= _MINUTE
        return min(seconds, self._state.duration(seconds))

    def _ring(self) -> None:
        first = self._appointments[0]
        self.spared_seconds += max(0, first.due - self.elapsed)
        action = first.action
        assert action
        first.action = None
        self._sleeper_count -= not first.is_deadline
        action()  # Before the next is planned, so that what it wakes runs before a deadline of the same moment.
        self._plan()
