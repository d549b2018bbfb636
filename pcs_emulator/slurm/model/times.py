"""Slurm's ways to write a duration and a point in time. The time zone is UTC."""

import re
from contextlib import suppress
from datetime import UTC, datetime

from pcs_emulator.kernel.values import divide_up

DAY = 86_400
_DURATION = re.compile(r"(?:([0-9]{1,9})-)?([0-9]{1,9}(?::[0-9]{1,9}){0,2})")
_RELATIVE = re.compile(r"(now|today|tomorrow)(?:([+-][0-9]{1,10}) ?(?:(second|minute|hour|day|week)s?)?)?")
_UNITS = {None: 1, "second": 1, "minute": 60, "hour": 3600, "day": DAY, "week": 7 * DAY}
_NAMED_HOURS = {"midnight": 0, "elevenses": 11, "noon": 12, "fika": 15, "teatime": 16}
_CLOCK_FORMATS = ("%H:%M", "%H:%M:%S", "%I:%M%p", "%I:%M:%S%p")
_DATE_FORMATS = (
    *("%Y-%m-%d", "%Y-%m-%dT%H:%M", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%dT%H:%M:%S%z"),
    *("%m/%d/%y", "%m/%d/%y-%H:%M", "%m/%d/%y-%H:%M:%S", "%m.%d.%y"),
)
_MONTH_AND_DAY = re.compile(r"([0-9]{2})[/.]?([0-9]{2})(?:[/.]?([0-9]{2}))?(-[0-9:]+)?")


def minutes(text: str) -> int | None:
    """Rounded up. None if there is no limit."""
    if not (match := _DURATION.fullmatch(text)):
        return None
    days = match[1]
    parts = [int(part) for part in match[2].split(":")]
    units = (3600, 60, 1) if days or len(parts) == 3 else (60, 1)
    seconds = int(days or 0) * DAY + sum(part * unit for part, unit in zip(parts, units, strict=False))
    return divide_up(seconds, 60)


def midnight(time: float) -> int:
    return int(time // DAY * DAY)


def point(text: str, now: float) -> int | None:
    """Of `now-1hours`, `noon`, `2026-05-31T12:00` and the like. None if it is no time."""
    lower = text.lower()
    if match := _RELATIVE.fullmatch(lower):
        start = {"now": int(now), "today": midnight(now), "tomorrow": midnight(now) + DAY}[match[1]]
        return start + int(match[2] or 0) * _UNITS[match[3]]
    if lower in _NAMED_HOURS:
        return midnight(now) + _NAMED_HOURS[lower] * 3600
    if clock := _parsed(text.replace(" ", ""), _CLOCK_FORMATS):
        return midnight(now) + clock.hour * 3600 + clock.minute * 60 + clock.second
    if match := _MONTH_AND_DAY.fullmatch(text):
        year = match[3] or f"{datetime.fromtimestamp(now, UTC):%y}"
        text = f"{match[1]}/{match[2]}/{year}{match[4] or ''}"
    if date := _parsed(text, _DATE_FORMATS):
        return int(date.replace(tzinfo=date.tzinfo or UTC).timestamp())
    return None


def _parsed(text: str, formats: tuple[str, ...]) -> datetime | None:
    for layout in formats:
        with suppress(ValueError):
            return datetime.strptime(text, layout)
    return None
