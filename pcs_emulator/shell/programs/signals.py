"""How a job's script gets the signals that it traps."""

import shlex
from enum import Enum, auto

from pcs_emulator.shell import prelude
from pcs_emulator.shell.process import Process
from pcs_emulator.shell.program_call import ProgramCall
from pcs_emulator.slurm.model import signals
from pcs_emulator.slurm.model.script import EXIT_TRAP, trapped_by
from pcs_emulator.slurm.model.signals import KILLED_BY


class Reaction(Enum):
    NONE = auto()
    TRAP = auto()  # It has got the signal, and runs its trap.
    EXIT_TRAP = auto()  # It is dying, but runs this first.
    DEATH = auto()
    DEATH_WITHOUT_ITS_TRAP = auto()  # It waits where we cannot make it run one.


def send(process: Process, number: int, reaches_children: bool) -> Reaction:
    """As in bash, a trap runs at once during `wait`, and otherwise when the program in the foreground has ended."""
    trap = process.traps.get(number)
    if trap == "" or (trap is None and not signals.is_fatal(number)):
        return Reaction.NONE
    if trap is None and not process.traps.get(EXIT_TRAP):
        return Reaction.DEATH
    ends_children = signals.is_fatal(number) and (reaches_children or trap is None)
    calls = list(process.open_calls.values())
    unreachable = [call for call in calls if _is_of_another_bash(call)] if ends_children else []
    if not process.looks_for_signals or (unreachable and not process.listener):
        return Reaction.DEATH_WITHOUT_ITS_TRAP

    exit_code = KILLED_BY + number
    handler = shlex.quote(trap or f"exit {exit_code}")
    process.leave_signal(f"__pcs_handler={handler}; __pcs_fatal={exit_code if ends_children else ''}")
    for call in calls:
        if call in unreachable:  # An answer would let a script go on that the signal has killed.
            call.abandon()
        elif ends_children or call is process.listener:
            call.finish(exit_code)
    return Reaction.TRAP if trap else Reaction.EXIT_TRAP


def _is_of_another_bash(call: ProgramCall) -> bool:
    """That one looks for no signals."""
    return call.environment.get("SHLVL") != call.process.start.environment.get("SHLVL")


def note_trap(call: ProgramCall) -> None:
    """It gets the arguments of `trap`, and prints what the script must do besides."""
    process = call.process
    words = call.arguments[call.arguments[:1] == ["--"] :]
    if not words or words[0] in ("-l", "-p"):
        call.finish()
        return
    command, *names = words if len(words) > 1 else ["-", *words]
    if "DEBUG" in map(str.upper, names):
        process.looks_for_signals = False
    numbers = trapped_by(names)
    for number in numbers:
        if command == "-":
            process.traps.pop(number, None)
        else:
            process.traps[number] = command
    steps = [prelude.on_one_line(prelude.INTERRUPTIBLE_WAIT)] if numbers - {EXIT_TRAP} else []
    if EXIT_TRAP in numbers:
        steps.append(prelude.setting_exit_trap(process.traps.get(EXIT_TRAP, "")))
    call.finish(stdout="; ".join(steps))


def note_failure(call: ProgramCall) -> None:
    """Of the EXIT trap."""
    call.process.failed_with = call.process.failed_with or int(call.arguments[0])
    call.finish()


def await_change(call: ProgramCall) -> None:
    """It ends with a signal, or when a background job may have. In the first round, one may have already."""
    process = call.process
    process.listener = call
    process.has_news_for_listener |= call.arguments == ["0"]
    call.clean_ups.append(lambda: setattr(process, "listener", None))
