"""Slurm's ways to write a duration and a point in time."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from pcs_emulator.kernel.values import divide_up

DAY = 86_400
_DURATION = re.compile(r"(?:([0-9]{1,9})-)?([0-9]{1,9}(?::[0-9]{1,9}){0,2})")
_RELATIVE = re.compile(r"(now|today|tomorrow)(?:([+-][0-9]{1,10}) ?(?:(second|minute|hour|day|week)s?)?)?")
_UNITS = {None: 1, "second": 1, "minute": 60, "hour": 3600, "day": DAY, "week": 7 * DAY}
_NAMED_HOURS = {"midnight": 0, "elevenses": 11, "noon": 12, "fika": 15, "teatime": 16}
_DAYS_AHEAD = {"today": 0, "tomorrow": 1}
_CLOCK_FORMATS = ("%H:%M", "%H:%M:%S", "%I:%M%p", "%I:%M:%S%p")
_DATE_FORMATS = ("%Y-%m-%d", "%m/%d/%y", "%m.%d.%y")
_WITH_OFFSET = ("%Y-%m-%dT%H:%M:%S%z",)
_MONTH_AND_DAY = re.compile(r"([0-9]{2})[/.]?([0-9]{2})(?:[/.]?([0-9]{2}))?")
_DAY_PART = r"(?P<day>today|tomorrow|[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}|[0-9/.]{4,8})"
_CLOCK_PART = rf"(?P<clock>{'|'.join(_NAMED_HOURS)}|[0-9]{{1,2}}(?::[0-9]{{1,2}}){{1,2}}(?: *[ap]m)?)"
_BETWEEN = "[-t ]+"
_DAYS_AND_CLOCKS = (_DAY_PART, _CLOCK_PART, _DAY_PART + _BETWEEN + _CLOCK_PART, _CLOCK_PART + _BETWEEN + _DAY_PART)


def minutes(text: str) -> int | None:
    """Rounded up. None if there is no limit."""
    if not (match := _DURATION.fullmatch(text)):
        return None
    days = match[1]
    parts = [int(part) for part in match[2].split(":")]
    units = (3600, 60, 1) if days or len(parts) == 3 else (60, 1)
    seconds = int(days or 0) * DAY + sum(part * unit for part, unit in zip(parts, units, strict=False))
    return divide_up(seconds, 60)


def midnight(now: float, zone: tzinfo) -> int:
    return _timestamp(_today(now, zone), time(), zone)


def point(text: str, now: float, zone: tzinfo = UTC) -> int | None:
    """Of `now-1hours`, `noon`, `tomorrow 08:00`, `2026-05-31T12:00` and the like. None if it is no time."""
    lower = text.lower().strip()
    if match := _RELATIVE.fullmatch(lower):
        start = int(now) if match[1] == "now" else _on_calendar(match[1], now, zone)
        return None if start is None else start + int(match[2] or 0) * _UNITS[match[3]]
    if absolute := _parsed(text, _WITH_OFFSET):
        return int(absolute.timestamp())
    return _on_calendar(lower, now, zone)


def _on_calendar(text: str, now: float, zone: tzinfo) -> int | None:
    """A day, a time of day, or both in either order."""
    matches = (re.fullmatch(pattern, text) for pattern in _DAYS_AND_CLOCKS)
    if not (match := next(filter(None, matches), None)):
        return None
    parts = match.groupdict()
    day = _day(parts.get("day", "today"), _today(now, zone))
    clock = _clock(parts.get("clock", "midnight"))
    return None if day is None or clock is None else _timestamp(day, clock, zone)


def _day(text: str, today: date) -> date | None:
    if text in _DAYS_AHEAD:
        return today + timedelta(days=_DAYS_AHEAD[text])
    if match := _MONTH_AND_DAY.fullmatch(text):
        year = match[3] or f"{today:%y}"
        text = f"{match[1]}/{match[2]}/{year}"
    parsed = _parsed(text, _DATE_FORMATS)
    return parsed.date() if parsed else None


def _clock(text: str) -> time | None:
    if text in _NAMED_HOURS:
        return time(_NAMED_HOURS[text])
    parsed = _parsed(text.replace(" ", ""), _CLOCK_FORMATS)
    return parsed.time() if parsed else None


def _today(now: float, zone: tzinfo) -> date:
    return datetime.fromtimestamp(now, zone).date()


def _timestamp(day: date, clock: time, zone: tzinfo) -> int:
    return int(datetime.combine(day, clock, zone).timestamp())


def _parsed(text: str, formats: tuple[str, ...]) -> datetime | None:
    for layout in formats:
        with suppress(ValueError):
            return datetime.strptime(text, layout)
    return None
