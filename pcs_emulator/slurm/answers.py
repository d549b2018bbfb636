"""What a test has said that jobs and commands will do. The latest that matches counts."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase

_BETWEEN_PROGRAMS = re.compile(r"""[\n;|&()`]| -l?c ["']""")
_BEFORE_PROGRAM = re.compile(r"^(sudo +(-[gu] +\S+ +|-\S+ +)*+)?(\S*/)?")


@dataclass(eq=False)
class JobOutcome:
    name: str  # A shell pattern.
    seconds: float | None
    exit_code: int | None
    times: int | None


@dataclass(frozen=True)
class CommandAnswer:
    pattern: str
    stdout: str
    stderr: str
    exit_code: int

    def matches(self, command: str) -> bool:
        """As a shell pattern for all of it, or for one program's command line. A bare name takes any arguments."""
        patterns = [self.pattern] if " " in self.pattern else [self.pattern, f"{self.pattern} *"]
        lines = [line.strip(" \t\r\"'") for line in _BETWEEN_PROGRAMS.split(command)]
        texts = [command, *lines, *(_BEFORE_PROGRAM.sub("", line) for line in lines)]
        return any(fnmatchcase(text, pattern) for text in texts for pattern in patterns)


class Answers:
    def __init__(self) -> None:
        self.job_outcomes: list[JobOutcome] = []
        self.commands: list[CommandAnswer] = []

    def take_outcome(self, job_name: str) -> JobOutcome | None:
        matching = (outcome for outcome in reversed(self.job_outcomes) if fnmatchcase(job_name, outcome.name))
        outcome = next(matching, None)
        if outcome and outcome.times:
            outcome.times -= 1
            if not outcome.times:
                self.job_outcomes.remove(outcome)
        return outcome

    def for_command(self, command: str) -> CommandAnswer | None:
        return next((answer for answer in reversed(self.commands) if answer.matches(command)), None)
