"""How a job's script gets the signals that it traps."""

from pcs_emulator.shell.process import Process, ProgramCall
from pcs_emulator.shell.start import AWAIT_SIGNAL

KILLED_BY = 128  # Plus the signal's number is the exit code.


def send(process: Process, number: int, ends_children: bool) -> None:
    """As in bash, the trap runs at once during `wait`, and otherwise when the program in the foreground has ended."""
    process.pending_signals.append(number)
    for call in list(process.open_calls.values()):
        if ends_children or call.name == AWAIT_SIGNAL:
            call.finish(KILLED_BY + number)


def await_signal(call: ProgramCall) -> None:
    if call.process.pending_signals:
        call.finish(KILLED_BY + call.process.pending_signals[0])


def take_signals(call: ProgramCall) -> None:
    numbers = " ".join(map(str, call.process.pending_signals))
    call.process.pending_signals.clear()
    call.finish(stdout=numbers)
