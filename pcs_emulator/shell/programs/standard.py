"""bashkit's own programs, where a call has come to us first."""

import shlex

from pcs_emulator.shell import limits
from pcs_emulator.shell.program_call import ProgramCall


def run(call: ProgramCall, name: str) -> None:
    """In a shell of its own, with a limit of real time: nothing else can stop a loop in jq."""
    start = call.child(shlex.join([name, *call.arguments]))
    real_seconds = limits.MAX_BUSY_SECONDS / 2 if name in ("jq", "yq") else None
    call.run_child(start._replace(passed_over=name, real_seconds=real_seconds))


def ulimit(call: ProgramCall) -> None:
    """bashkit's refuses to raise a limit, which nearly every MPI job does. None holds here anyway."""
    if all(word.startswith("-") for word in call.arguments):
        run(call, call.name)
    else:
        call.finish()
