"""Cuts a script at its plain sleeps. A shell that waits holds 100 KB, and between two pieces none is needed."""

import functools
import re
from typing import NamedTuple

from pcs_emulator.shell.interpreter import NamedCommand, outline
from pcs_emulator.shell.prelude import BACKGROUND_JOB, PAUSE
from pcs_emulator.slurm.model.script import sleep_seconds

_SLEEP = re.compile(r"(?:^|(?<=[;\n]))[ \t]*sleep +([\w.]{1,20})[ \t]*(?:;(?!;)|(?=\n)|\Z)")
_UNFINISHED = re.compile(r"(?:&&|[|!])(?:\s|#[^\n]*\n)*\Z")  # bashkit would parse it all the same.
_MOST_SLEEPS = 20
_LONGEST_SCRIPT = 20_000
# What these leave in a shell would not reach the next piece.
_LASTING_COMMANDS = frozenset(". alias eval exec getopts hash kill pushd source trap ulimit".split())  # noqa: SIM905
_LASTING_WORDS = re.compile(
    r"SECONDS|PIPESTATUS|BASH_REMATCH|\$\{?_\b|\bset\b.*(?:[-+]\w*[xv]|xtrace|verbose)|\{\w+\}[<>]"
)


class Piece(NamedTuple):
    text: str  # Empty if it has no command.
    seconds: float | None  # Of the sleep that follows it. The last has none.


@functools.lru_cache(maxsize=64)
def cut(script: str) -> tuple[Piece, ...]:
    if not _can_be_cut(script):
        return (Piece(script, None),)
    pieces = []
    start = 0
    for sleep in list(_SLEEP.finditer(script))[:_MOST_SLEEPS]:
        seconds = sleep_seconds(sleep[1])
        if seconds is not None and _ends_at_top_level(script[start : sleep.start()]):
            pieces.append(Piece(_part(script, start, sleep.start()), seconds))
            start = sleep.end()
    return (*pieces, Piece(_part(script, start, len(script)), None))


def _can_be_cut(script: str) -> bool:
    if len(script) > _LONGEST_SCRIPT or BACKGROUND_JOB.search(script) or _LASTING_WORDS.search(script):
        return False
    if not (whole := outline(script)):
        return False
    names = {command.name for command in whole.commands}
    return None not in names and names.isdisjoint(_LASTING_COMMANDS) and "sleep" not in whole.functions


def _ends_at_top_level(text: str) -> bool:
    """Within a block it would not parse, and within a comment or a here-document no command could follow."""
    if _UNFINISHED.search(text):
        return False
    continued = outline(text + PAUSE)
    return bool(outline(text) and continued and continued.commands[-1:] == (NamedCommand(PAUSE),))


def _part(script: str, start: int, end: int) -> str:
    """With as many empty lines before it as keep its line numbers."""
    text = script[start:end]
    if all(line.strip()[:1] in ("", "#") for line in text.splitlines()):
        return ""
    return "\n" * script.count("\n", 0, start) + text
