"""Linux's signals, as Slurm names them, and how a process ends."""

import re
from typing import NamedTuple

KILLED_BY = 128  # Plus a signal's number, it is the exit code that a shell gives.
HANGUP = 1
KILL = 9
TERMINATE = 15


class _Signal(NamedTuple):
    name: str
    words: str
    is_fatal: bool = True  # Unless it is trapped.


_SIGNALS = {
    1: _Signal("HUP", "Hangup"),
    2: _Signal("INT", "Interrupt"),
    3: _Signal("QUIT", "Quit"),
    6: _Signal("ABRT", "Aborted"),
    9: _Signal("KILL", "Killed"),
    10: _Signal("USR1", "User defined signal 1"),
    12: _Signal("USR2", "User defined signal 2"),
    13: _Signal("PIPE", "Broken pipe"),
    14: _Signal("ALRM", "Alarm clock"),
    15: _Signal("TERM", "Terminated"),
    17: _Signal("CHLD", "Child exited", is_fatal=False),
    18: _Signal("CONT", "Continued", is_fatal=False),
    19: _Signal("STOP", "Stopped (signal)", is_fatal=False),
    20: _Signal("TSTP", "Stopped", is_fatal=False),
    21: _Signal("TTIN", "Stopped (tty input)", is_fatal=False),
    22: _Signal("TTOU", "Stopped (tty output)", is_fatal=False),
    23: _Signal("URG", "Urgent I/O condition", is_fatal=False),
    24: _Signal("XCPU", "CPU time limit exceeded"),
    28: _Signal("WINCH", "Window changed", is_fatal=False),
}
_NUMBERS = {signal.name: number for number, signal in _SIGNALS.items()}
_FIRST_REAL_TIME = 34
_LAST = 64


class Exit(NamedTuple):
    code: int = 0
    signal: int = 0

    @property
    def text(self) -> str:
        return f"{self.code}:{self.signal}"


def read(text: str) -> int | None:
    bare = text.upper().removeprefix("SIG")
    if re.fullmatch("[1-9][0-9]?", bare):
        return int(bare) if int(bare) <= _LAST else None
    return _NUMBERS.get(bare)


def name(number: int) -> str:
    return _SIGNALS[number].name if number in _SIGNALS else str(number)


def words(number: int) -> str:
    if number >= _FIRST_REAL_TIME:
        return f"Real-time signal {number - _FIRST_REAL_TIME}"
    return _SIGNALS[number].words if number in _SIGNALS else f"Unknown signal {number}"


def is_fatal(number: int) -> bool:
    return number not in _SIGNALS or _SIGNALS[number].is_fatal
