"""What bashkit tells only by writing to a script's stderr."""

import re
from typing import NamedTuple

from pcs_emulator.shell.interpreter import built_in_programs
from pcs_emulator.shell.start import Start

_LINE = r"\S+: line \d+"
_NO_PROGRAM = re.compile(rf"^{_LINE}: (.{{1,200}}?): command not found.*", re.MULTILINE)
_NO_FILE = re.compile(r"^bash: line (\d{1,9}): ([^:\n]{1,200}): No such file or directory$", re.MULTILINE)
# When one of its commands meets a limit, it says so and lets the script go on with what is left.
_LIMIT = re.compile(
    rf"^(?:{_LINE}|(?P<program>\w+)): [^\n]{{0,300}}?"
    r"(?:resource limit exceeded|filesystem full|file too large|too many (?:files|directories)|maximum [\w ]+ exceeded"
    r"|limit \([0-9][\w ]*\) (?:exceeded|reached)|limit exceeded \([0-9]|exceeds limit [0-9]|execution timed out"
    r"|max \d+ background jobs).*",
    re.MULTILINE,
)
_YES_IN_A_PIPE = re.compile(r"\byes\b[^\n;]*\|")
_END_OF_YES = re.compile(r"^yes: output limit .*\n", re.MULTILINE)


def without_the_harmless(stderr: str, start: Start) -> str:
    """Our programs take all their input at once, so `yes` before one runs to its limit."""
    return _END_OF_YES.sub("", stderr) if stderr and _YES_IN_A_PIPE.search(start.script) else stderr


class Complaint(NamedTuple):
    place: int  # In stderr.
    lacking: str | None  # The program. Without one, it is about a limit.
    text: str


def is_about_background_jobs(text: str) -> bool:
    return "background jobs" in text or "concurrent jobs" in text


def _redirects(script: str, line_number: int) -> bool:
    line = "".join(script.split("\n")[line_number - 1 : line_number])
    return bool(re.search(r"[<>](?!&)", line))


def first_in(stderr: str, start: Start, computes_names: bool) -> Complaint | None:
    """A missing file reads like a missing program, so it counts only in a script that works programs' names out, and
    on a line without a redirection.
    """
    if not stderr:
        return None
    found = [Complaint(line.start(), line[1], line[0]) for line in _NO_PROGRAM.finditer(stderr)]
    if computes_names:
        files = (line for line in _NO_FILE.finditer(stderr) if not _redirects(start.script, int(line[1])))
        found += [Complaint(line.start(), line[2], line[0]) for line in files]
    for line in _LIMIT.finditer(stderr):
        if (line["program"] or "bash") in built_in_programs():
            found.append(Complaint(line.start(), None, line[0]))
    users_texts = [start.script, start.stdin, *start.arguments, *start.environment.values()]
    genuine = (complaint for complaint in found if not any(complaint.text in text for text in users_texts))
    return min(genuine, key=lambda complaint: complaint.place, default=None)
