"""What a test has said that jobs and commands will do. The latest that matches counts."""

from dataclasses import dataclass
from fnmatch import fnmatchcase

from pcs_emulator.calls.rules import StandingRule


@dataclass(eq=False)
class JobOutcome(StandingRule):
    name: str  # A shell pattern.
    seconds: float | None
    exit_code: int | None
    times: int | None


@dataclass(eq=False)
class CommandAnswer(StandingRule):
    pattern: str
    stdout: str
    stderr: str
    exit_code: int

    def matches(self, line: str) -> bool:
        """A program's command line. A bare name takes any arguments."""
        return fnmatchcase(line, self.pattern) or (" " not in self.pattern and fnmatchcase(line, f"{self.pattern} *"))

    def may_match(self, program: str) -> bool:
        """With some arguments or others."""
        first_word = self.pattern.partition(" ")[0]
        start, star, _ = first_word.partition("*")
        return fnmatchcase(program, start + star)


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

    def for_program(self, words: list[str]) -> CommandAnswer | None:
        """A program that is called by its path is also known by its name."""
        lines = {" ".join([program, *words[1:]]) for program in _names(words[0])}
        return next((answer for answer in reversed(self.commands) if any(map(answer.matches, lines))), None)

    def may_answer(self, program: str) -> bool:
        return any(answer.may_match(name) for answer in self.commands for name in _names(program))

    def for_whole_command(self, text: str) -> CommandAnswer | None:
        return next((answer for answer in reversed(self.commands) if fnmatchcase(text.strip(), answer.pattern)), None)


def _names(program: str) -> set[str]:
    return {program, program.rpartition("/")[2]}
