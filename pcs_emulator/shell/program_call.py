"""A script's call to one of our programs."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, Protocol

from pcs_emulator.shell.interpreter import Called
from pcs_emulator.shell.prelude import ASKS_FOR_SIGNALS
from pcs_emulator.shell.start import Start

if TYPE_CHECKING:
    from pcs_emulator.shell.process import Process

Output = Callable[[str, str], None]  # It takes stdout and stderr.

_OF_THE_SHELL = ("EUID", "UID", ASKS_FOR_SIGNALS)  # Variables that bash would not pass on.


class Outfit(NamedTuple):
    """What a shell needs for a script."""

    programs: set[str]  # Those that we serve, in place of bashkit's or besides them.
    is_sequential: bool = False  # It is sure to do one thing at a time.
    pipes_beside_jobs: bool = False  # It has both pipelines and background jobs.
    may_see_files: bool = True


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

    def write(self, stdout: str, stderr: str) -> None:
        self._stdout.append(stdout)
        self._stderr.append(stderr)
        self._size += len(stdout) + len(stderr)
        self.work.admits_output(self._size)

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
        child = self.process.child(self.work, start, on_output or self.write, on_end or self.finish)
        self.clean_ups.append(child.stop)
