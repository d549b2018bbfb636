"""What can be told from a job's script without running it."""

import re
from typing import NamedTuple

DEFAULT_SECONDS = 60
_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86_400}
_SLEEP = re.compile(r"sleep +([0-9]{1,9}(?:\.[0-9]{1,9})?)([smhd]?)")
_EXIT = re.compile(r"exit +([0-9]{1,9})")
_NO_INTERPRETER = 8


class Script(NamedTuple):
    seconds: float
    exit_code: int
    trapped: frozenset[str]  # The words of its `trap` statements.


def read(text: str) -> Script:
    if not text.startswith("#!"):
        return Script(0, _NO_INTERPRETER, frozenset())
    lines = (f" {line}".partition(" #")[0] for line in text.splitlines())
    statements = [statement for line in lines for part in line.split(";") if (statement := part.strip())]
    sleeps = [float(match[1]) * _UNITS[match[2]] for each in statements if (match := _SLEEP.fullmatch(each))]
    last = _EXIT.fullmatch(statements[-1]) if statements else None
    traps = [word.removeprefix("SIG") for each in statements if each.startswith("trap ") for word in each.split()[-8:]]
    return Script(
        sum(sleeps) if sleeps else DEFAULT_SECONDS,
        int(last[1]) % 256 if last else 0,
        frozenset(word[:10] for word in traps[:64]),
    )
