"""How a job's script gets the signals that it traps."""

from enum import Enum, auto

from pcs_emulator.shell.prelude import AWAIT_SIGNAL, SCRIPTS_PID, SIGNALLED_PID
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
    if ends_children and not any(call.called.environment.get(SIGNALLED_PID) == SCRIPTS_PID for call in calls):
        return Reaction.DEATH_WITHOUT_ITS_TRAP
    process.pending_signals.append(number)
    for call in calls:
        if call.name == AWAIT_SIGNAL or (ends_children and SIGNALLED_PID in call.called.environment):
            call.finish(KILLED_BY + number)
        elif ends_children:  # An answer would let a script go on that the signal has killed.
            call.abandon()
    return Reaction.TRAP if trap else Reaction.EXIT_TRAP


def note_trap(call: ProgramCall) -> None:
    """It gets the arguments of `trap`. If they change the EXIT trap, it succeeds and prints that."""
    words = call.arguments[call.arguments[:1] == ["--"] :]
    if not words or words[0] in ("-l", "-p"):
        call.finish(1)
        return
    command, *names = words if len(words) > 1 else ["-", *words]
    numbers = trapped_by(names)
    for number in numbers:
        if command == "-":
            call.process.traps.pop(number, None)
        else:
            call.process.traps[number] = command
    call.finish(int(EXIT_TRAP not in numbers), call.process.traps.get(EXIT_TRAP, ""))


def await_signal(call: ProgramCall) -> None:
    if call.process.pending_signals:
        call.finish(KILLED_BY + call.process.pending_signals[0])


def take_signals(call: ProgramCall) -> None:
    numbers = " ".join(map(str, call.process.pending_signals))
    call.process.pending_signals.clear()
    call.finish(stdout=numbers)
