"""The words of `scontrol update`, as parameters with their values."""

from collections import deque
from typing import NamedTuple, NoReturn

from pcs_emulator.slurm.cli.job_options import MAX_VALUE
from pcs_emulator.slurm.cli.scontrol.request import ControlRequest


class Assignment(NamedTuple):
    request: ControlRequest
    word: str  # As it was typed.
    name: str
    text: str
    operator: str = ""  # The sign of += or -=.

    def refuse_input(self, *advice: str) -> NoReturn:
        self.request.abort(f"Invalid input: {self.word}", "Request aborted", *advice)

    def refuse_name(self) -> NoReturn:
        self.request.abort(f"Update of this parameter is not supported: {self.word}", "Request aborted")


def read(request: ControlRequest) -> list[Assignment]:
    """Of `Name=value`, and of `Name value`."""
    assignments = []
    unread = deque(request.arguments)
    while unread:
        word = unread.popleft()
        name, equals, text = word.partition("=")
        if not equals and word.lower() not in ("nice", "resetaccruetime"):
            if not unread:
                Assignment(request, word, name, text).refuse_input()
            text = unread.popleft()
        if len(text) > MAX_VALUE:
            request.invocation.fail(f"pcs-emulator takes {MAX_VALUE} characters for a parameter.")
        operator = name[-1] if name.endswith(("+", "-")) else ""
        assignments.append(Assignment(request, word, name.removesuffix(operator), text, operator))
    return assignments
