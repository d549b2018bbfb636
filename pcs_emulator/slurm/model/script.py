"""What can be told from a job's script without running it."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from pcs_emulator.slurm.model import signals
from pcs_emulator.slurm.model.signals import Exit

DEFAULT_SECONDS = 60
EXIT_TRAP = 0  # Among the signals that a script traps.
_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86_400}
_COMMENT = re.compile(r"(?:^| )#.*", re.MULTILINE)
_STARTS = r"(?:^|(?<=[;\n]))[ \t]*"
_SLEEP = re.compile(_STARTS + r"(?:srun +)?sleep +([0-9]{1,9}(?:\.[0-9]{1,9})?[smhd]?|infinity)[ \t\r]*(?=[;\n]|$)")
_DURATION = re.compile(r"([0-9]+\.?[0-9]*|\.[0-9]+|inf|infinity)([smhd]?)")
_TRAP = re.compile(r"""\btrap +(?:-- +)?(?:'[^']{0,4096}'|"[^"]{0,4096}"|[\w./$]+) +([\w \t]{1,200})""")
_EXIT = re.compile(r"exit +([0-9]{1,9})")
_KILLS_ITSELF = re.compile(r"kill +(?:-(?:s +)?(\w+) +)?\$\$")
_NO_INTERPRETER = 8
_MOST_TRAPS = 64


class Estimate(NamedTuple):
    seconds: float
    exit: Exit
    trapped: frozenset[int] = frozenset()


def sleep_seconds(word: str) -> float | None:
    """Of one of sleep's arguments, such as 1.5m. None if it is no duration."""
    match = _DURATION.fullmatch(word)
    return float(match[1]) * _UNITS[match[2]] if match else None


def estimate(script: str) -> Estimate:
    if not script.startswith("#!"):
        return Estimate(0, Exit(_NO_INTERPRETER))
    text = _COMMENT.sub("", script)
    sleeps = [sleep_seconds(word) or 0 for word in _SLEEP.findall(text)]
    trapped = frozenset(trapped_by(" ".join(_TRAP.findall(text)[:_MOST_TRAPS]).split()))
    return Estimate(sum(sleeps) if sleeps else DEFAULT_SECONDS, _exit(text, trapped), trapped)


def trapped_by(names: Iterable[str]) -> set[int]:
    """Of the names that follow a trap's command."""
    numbers = (EXIT_TRAP if name.upper() in ("0", "EXIT") else signals.read(name) for name in names)
    return {number for number in numbers if number is not None and number != signals.KILL}


def _exit(text: str, trapped: frozenset[int]) -> Exit:
    last_line = text.rstrip("; \t\r\n").rpartition("\n")[2]
    last = last_line.rpartition(";")[2].strip()
    if exits := _EXIT.fullmatch(last):
        return Exit(int(exits[1]) % 256)
    kills = _KILLS_ITSELF.fullmatch(last)
    number = signals.read(kills[1] or "TERM") if kills else None
    if number and signals.is_fatal(number) and number not in trapped:
        return Exit(signal=number)
    return Exit()
