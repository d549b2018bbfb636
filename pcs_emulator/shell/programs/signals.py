"""How a job's script gets the signals that it traps."""

from pcs_emulator.shell.prelude import ASKS_FOR_SIGNALS, AWAIT_SIGNAL
from pcs_emulator.shell.process import Process
from pcs_emulator.shell.program_call import ProgramCall

KILLED_BY = 128  # Plus the signal's number is the exit code.


def can_be_interrupted(process: Process) -> bool:
    """Whether it would run its trap next, if what it waits for ended now."""
    return any(call.called.environment.get(ASKS_FOR_SIGNALS) == "0" for call in process.open_calls.values())


def send(process: Process, number: int, ends_children: bool) -> None:
    """As in bash, the trap runs at once during `wait`, and otherwise when the program in the foreground has ended."""
    process.pending_signals.append(number)
    for call in list(process.open_calls.values()):
        if call.name == AWAIT_SIGNAL or (ends_children and ASKS_FOR_SIGNALS in call.called.environment):
            call.finish(KILLED_BY + number)
        elif ends_children:  # An answer would let a script go on that the signal has killed.
            call.abandon()


def await_signal(call: ProgramCall) -> None:
    if call.process.pending_signals:
        call.finish(KILLED_BY + call.process.pending_signals[0])


def take_signals(call: ProgramCall) -> None:
    numbers = " ".join(map(str, call.process.pending_signals))
    call.process.pending_signals.clear()
    call.finish(stdout=numbers)
