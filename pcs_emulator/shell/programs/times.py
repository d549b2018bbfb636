"""sleep, timeout and date, on the emulator's clock."""

import getopt
import re
import shlex

from pcs_emulator.shell import limits
from pcs_emulator.shell.program_call import ProgramCall
from pcs_emulator.slurm.model import signals
from pcs_emulator.slurm.model.script import sleep_seconds

_TIMED_OUT = 124
_TIMEOUT_FAILED = 125
_NAMES_A_WEEKDAY = re.compile(r"\b(?:mon(?!th)|tue|wed|thu|fri|sat|sun)", re.IGNORECASE)
_NAMES_A_DAY = re.compile(r"@|[0-9]{4}[-/]|[-/ ][0-9]{4}\b(?! *[a-z])|^[0-9]{8}$")


def sleep(call: ProgramCall) -> None:
    durations = [sleep_seconds(word) for word in call.arguments]
    clock = call.work.clock
    if not durations:
        call.fail("missing operand")
    elif None in durations:
        call.fail(f"invalid time interval '{call.arguments[durations.index(None)]}'")
    elif clock.sleep_count >= limits.MAX_SLEEPS:
        call.work.break_off(f"The script slept more often than the limit of {limits.MAX_SLEEPS} times.")
    else:
        appointment = clock.sleep(sum(filter(None, durations)), lambda: _wake(call))
        call.clean_ups.append(lambda: clock.cancel(appointment))


def _wake(call: ProgramCall) -> None:
    call.work.note_wait()
    call.finish()


def timeout(call: ProgramCall) -> None:
    listed, operands = getopt.getopt(
        call.arguments, "k:s:v", ["foreground", "kill-after=", "preserve-status", "signal=", "verbose"]
    )
    if len(operands) < 2 or (seconds := sleep_seconds(operands[0])) is None:
        call.fail("a duration and a command are needed", _TIMEOUT_FAILED)
        return
    given = dict(listed)
    number = signals.read(given.get("-s") or given.get("--signal") or "TERM") or signals.TERMINATE
    exit_code = signals.KILLED_BY + number if number == signals.KILL or "--preserve-status" in given else _TIMED_OUT
    call.run_child(call.child(shlex.join(operands[1:])))
    if seconds:
        clock = call.work.clock
        appointment = clock.deadline(clock.elapsed + seconds, lambda: call.finish(exit_code))
        call.clean_ups.append(lambda: clock.cancel(appointment))


def date(call: ProgramCall) -> None:
    """bashkit's own does the work, told which moment to show."""
    wanted = "now"
    others = []
    words = iter(call.arguments)
    for word in words:
        if word == "--date" or re.fullmatch("-u?d", word):
            wanted = next(words, "")
        elif word.startswith(("--date=", "-d")):
            wanted = word.removeprefix("--date=").removeprefix("-d")
        else:
            others.append(word)
    now = int(call.work.now)
    if _NAMES_A_WEEKDAY.search(wanted) and not _NAMES_A_DAY.search(wanted):
        call.work.meet_lacking(f"date -d {shlex.quote(wanted)}")  # bashkit's would go by the wall clock's day.
        return
    if _NAMES_A_DAY.search(wanted) or any(word.startswith(("-f", "-r", "--file", "--ref")) for word in others):
        script = shlex.join(["date", *call.arguments])
    elif wanted == "now":
        script = f"date -d @{now} {shlex.join(others)}"
    else:
        # It reckons from the wall clock. The two readings are microseconds apart, which the rounding takes away.
        ahead = f"ahead=$(date -d {shlex.quote(wanted)} +%s%N) || exit; wall=$(date +%s%N)"
        script = f"{ahead}; date -d @$(((ahead - wall + {now}500000000) / 1000000000)) {shlex.join(others)}"
    call.run_child(call.child(script)._replace(passed_over="date", stdin=""))
