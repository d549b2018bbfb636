"""One run of one of Slurm's commands: what it was given, and what it prints."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, NoReturn

from pcs_emulator.slurm.controller import Controller
from pcs_emulator.slurm.model.config import Config
from pcs_emulator.slurm.model.job import Job
from pcs_emulator.slurm.model.spec import JobSpec
from pcs_emulator.slurm.model.users import User


class Quit(Exception):
    """The command ends here."""


class StepOrder(NamedTuple):
    spec: JobSpec
    labels: bool  # Each line of output starts with its task's rank.
    kills_on_bad_exit: bool
    overlaps: bool  # It shares its CPUs with other steps.


@dataclass(kw_only=True)
class Invocation:
    controller: Controller
    user: User
    program: str
    arguments: list[str]
    environment: Mapping[str, str]
    directory: str
    host: str
    stdin: str = ""
    script: str | None = None  # What sbatch was to read, unless that cannot be read.
    allocation: Job | None = None  # The job that calls.

    stdout: list[str] = field(default_factory=list)
    stderr: list[str] = field(default_factory=list)
    exit_code: int = 0
    awaited: Job | None = None  # The command ends only when this job has.
    step: StepOrder | None = None  # For the caller to run.

    @property
    def config(self) -> Config:
        return self.controller.config

    @property
    def now(self) -> float:
        return self.controller.now

    def print(self, *lines: str) -> None:
        self.stdout += [f"{line}\n" for line in lines]

    def print_error(self, *lines: str) -> None:
        """As they are, for the messages that Slurm prints past its log."""
        self.stderr += [f"{line}\n" for line in lines]

    def log_error(self, *lines: str) -> None:
        self.print_error(*(f"{self.program}: error: {line}" for line in lines))

    def quit(self, exit_code: int = 0) -> NoReturn:
        self.exit_code = exit_code
        raise Quit

    def fail(self, *lines: str, exit_code: int = 1) -> NoReturn:
        self.log_error(*lines)
        self.quit(exit_code)

    def fatal(self, line: str) -> NoReturn:
        self.print_error(f"{self.program}: fatal: {line}")
        self.quit(1)

    def refuse_lacking(self, what: str) -> NoReturn:
        """For something that Slurm has and we do not, such as `the option --federation`."""
        self.fail(f"pcs-emulator does not have {what}.")

    def note_unchecked(self, what: str, detail: str = "It has no effect.") -> None:
        self.controller.note_unchecked(f"{what} of {self.program}", detail)
