"""The state of an alarm on one of PCS's metrics, minute by minute. A minute costs the same whatever the window."""

import operator
from collections import Counter, deque
from collections.abc import Iterator
from enum import Enum, auto
from typing import Any, Generic, TypeVar

from pcs_emulator.account.reports import metrics
from pcs_emulator.pcs.store.meter import Meter

T = TypeVar("T")

_LONGEST_WINDOW = 7 * 86_400
_COMPARISONS = {
    "GreaterThanOrEqualToThreshold": operator.ge,
    "GreaterThanThreshold": operator.gt,
    "LessThanOrEqualToThreshold": operator.le,
    "LessThanThreshold": operator.lt,
}


class _Verdict(Enum):
    """On one period."""

    BREACHING = auto()
    WITHIN = auto()
    MISSING = auto()


_STAND_INS = {"breaching": _Verdict.BREACHING, "notBreaching": _Verdict.WITHIN}


def can_evaluate(alarm: Any) -> bool:
    period = int(alarm.period or 0)
    has_window = period % 60 == 0 and 0 < period * int(alarm.evaluation_periods or 0) <= _LONGEST_WINDOW
    is_metric = alarm.namespace == metrics.NAMESPACE and metrics.is_statistic(_statistic_of(alarm))
    return is_metric and has_window and alarm.threshold is not None and alarm.comparison_operator in _COMPARISONS


def _statistic_of(alarm: Any) -> str:
    return str(alarm.statistic or alarm.extended_statistic or "")


class _Latest(Generic[T]):
    """The last few of a series, with a tally that leaves gaps out."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._items: deque[T | None] = deque()
        self.tally: Counter[T] = Counter()

    def add(self, item: T | None) -> None:
        self._items.append(item)
        if item is not None:
            self.tally[item] += 1
        if len(self._items) > self._size and (oldest := self._items.popleft()) is not None:
            self.tally[oldest] -= 1
            if not self.tally[oldest]:
                del self.tally[oldest]


class Evaluation:
    """An alarm's periods slide: each minute it judges the one that ends then, and those that ended a period apart."""

    def __init__(self, alarm: Any, now: float) -> None:
        self._alarm = alarm
        self._period = int(alarm.period) // 60  # In minutes, as all times here.
        self._count = int(alarm.evaluation_periods)
        self._window = self._period * self._count
        self._first_due = int(now // 60) + 1
        self._next = self._first_due - self._window  # The metric's past counts.
        self._values: _Latest[float] = _Latest(self._period)
        self._verdicts: list[_Latest[_Verdict]] = [_Latest(self._count) for _ in range(self._period)]

    def changes(self, meter: Meter | None, now: float) -> Iterator[tuple[int, str]]:
        """The time and the new state of each change since it was last asked."""
        state = self._alarm.state_value
        last = int(now // 60)
        while self._next <= last:
            minute = self._next
            new = self._judge(meter, minute)
            self._next += 1
            if minute < self._first_due:
                continue
            if new and new != state:
                state = new
                yield minute * 60, state
            self._skip_calm(meter, minute, last)

    def _skip_calm(self, meter: Meter | None, minute: int, last: int) -> None:
        """Once all that it remembers is alike, more of the same changes nothing."""
        oldest_remembered = (minute - self._window - self._period - 2) * 60
        change = meter.next_change(oldest_remembered) if meter else None
        calm_until = last if change is None else min(last, int(change // 60))
        self._next = max(self._next, calm_until)

    def _judge(self, meter: Meter | None, minute: int) -> str | None:
        """None to keep the present state."""
        alarm = self._alarm
        self._values.add(metrics.point(meter, alarm.metric_name, minute * 60, (minute - 1) * 60) if meter else None)
        verdicts = self._verdicts[minute % self._period]
        verdicts.add(self._verdict())
        if verdicts.tally.keys() == {_Verdict.MISSING}:
            return None if alarm.treat_missing_data == "ignore" else "INSUFFICIENT_DATA"
        needed = int(alarm.datapoints_to_alarm or self._count)
        return "ALARM" if verdicts.tally[_Verdict.BREACHING] >= needed else "OK"

    def _verdict(self) -> _Verdict:
        alarm = self._alarm
        if not self._values.tally:
            return _STAND_INS.get(alarm.treat_missing_data, _Verdict.MISSING)
        value = metrics.statistic(_statistic_of(alarm), self._values.tally)
        breaches = _COMPARISONS[alarm.comparison_operator](value, float(alarm.threshold))
        return _Verdict.BREACHING if breaches else _Verdict.WITHIN
