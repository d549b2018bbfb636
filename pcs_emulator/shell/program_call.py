"""A script's call to one of our programs."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, Protocol

from pcs_emulator.shell.interpreter import Called
from pcs_emulator.shell.start import Start

if TYPE_CHECKING:
    from pcs_emulator.shell.process import Process

Output = Callable[[str, str], None]  # It takes stdout and stderr.

# A program, or a block or a script that may hold it, has its output sent elsewhere. Or there is a function.
_MAY_REDIRECT = (
    r"(?:{0}|\b(?:bash|done|esac|eval|exec|fi|sh|source)\b|[}})]|\. )[^\n]*[|>]"
    r"|(?:[$<]\(|`)[^)]*(?:{0}|sh\b)|\(\) *[{{\n]|\bfunction\b"
)
_OF_THE_SHELL = ("EUID", "UID")  # Variables that bash would not pass on.


class Outfit(NamedTuple):
    """What a shell needs for a script."""

    programs: set[str]  # Those that we serve, in place of bashkit's or besides them.
    is_sequential: bool = False  # It is sure to do one thing at a time.
    has_background_jobs: bool = False
    may_see_files: bool = True
    computes_names: bool = False  # Of programs, or of files that it reads as scripts.
    hidden: set[str] | None = None  # If it asks which programs the node has, those of ours that it lacks.


class Programs(Protocol):
    def outfit_for(self, start: Start) -> Outfit: ...

    def serve(self, call: "ProgramCall") -> None: ...


class ProgramCall:
    """The script waits until `finish` is called."""

    def __init__(self, process: "Process", called: Called) -> None:
        self.process = process
        self.work = process.work
        self.machine = process.work.machine
        self.called = called
        self.name, *self.arguments = called.words
        self.stdin = called.stdin
        self.directory = called.directory
        self.environment = {name: value for name, value in called.environment.items() if name not in _OF_THE_SHELL}
        self.clean_ups: list[Callable[[], None]] = []  # They run however it ends.
        self._stdout: list[str] = []
        self._stderr: list[str] = []
        self._size = 0

    @property
    def is_open(self) -> bool:
        return self.called.result in self.process.open_calls

    def write(self, stdout: str, stderr: str) -> None:
        self._stdout.append(stdout)
        self._stderr.append(stderr)
        self._size += len(stdout) + len(stderr)
        self.work.admits_output(self._size)

    def onward(self) -> Output:
        """For a program that takes time. Its output reaches the script only at its end, and is lost if it is killed.
        So where the script is sure to pass that on, it goes past the script.
        """
        script = self.process.start.script.replace("\\\n", "")
        name = re.escape(self.called.words[0])
        if not re.search(name, script) or re.search(_MAY_REDIRECT.format(name), script):
            return self.write
        return self.process.on_output

    def finish(self, exit_code: int = 0, stdout: str = "", stderr: str = "") -> None:
        self.write(stdout, stderr)
        self.process.answer(self, "".join(self._stdout), "".join(self._stderr), exit_code)

    def abandon(self) -> None:
        """What it has started ends, but the script gets no answer."""
        while self.clean_ups:
            self.clean_ups.pop(0)()

    def fail(self, message: str, exit_code: int = 1) -> None:
        self.finish(exit_code, stderr=f"{self.name}: {message}\n")

    def child(self, script: str) -> Start:
        """As the caller would start it."""
        own = self.process.start
        return Start(script, own.user, own.host, self.directory, self.environment, self.stdin)

    def run_child(
        self, start: Start, on_output: Output | None = None, on_end: Callable[[int], None] | None = None
    ) -> None:
        """Unless told otherwise, its output and its exit code are this call's."""
        child = self.process.child(self.work, start, on_output or self.onward(), on_end or self.finish)
        self.clean_ups.append(child.stop)
