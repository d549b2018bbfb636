"""What a test has said that jobs and commands will do. The latest that matches counts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase

_BETWEEN_PROGRAMS = re.compile(r"[\n;|&()`]")
_LEADS_TO_A_PROGRAM = re.compile(
    r"\w+=.*|[!{]|do|elif|else|if|then|time|until|while|"
    r"(.*/)?(bash|command|env|eval|exec|nice|nohup|runuser|sh|su|sudo|timeout|xargs)"
)
_MOST_LEADING_WORDS = 20


def _program_lines(command: str) -> Iterator[str]:
    """After a keyword or a wrapper, any word may be the program. To miss it would turn a failure into a success."""
    for line in _BETWEEN_PROGRAMS.split(command):
        words = line.split()
        is_wrapped = words and _LEADS_TO_A_PROGRAM.fullmatch(words[0])
        for place, word in enumerate(words[: _MOST_LEADING_WORDS if is_wrapped else 1]):
            for program in (word, word.rpartition("/")[2]):
                whole = " ".join([program, *words[place + 1 :]])
                yield whole
                yield whole.strip("\"'")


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

    def matches(self, texts: list[str]) -> bool:
        """As a shell pattern for one of them. A bare name takes any arguments."""
        patterns = [self.pattern] if " " in self.pattern else [self.pattern, f"{self.pattern} *"]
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
        """One for all of it, or for one program's command line."""
        texts = [command, *command.splitlines(), *_program_lines(command)]
        return next((answer for answer in reversed(self.commands) if answer.matches(texts)), None)
