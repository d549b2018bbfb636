"""What a job runs, and the scheduler's hold on it while it does."""

from collections.abc import Mapping
from enum import Flag, auto
from typing import NamedTuple, Protocol

from pcs_emulator.slurm.model.signals import Exit
from pcs_emulator.slurm.model.states import JobState

MAX_PAYLOAD = 1024 * 1024  # Characters of a script and its environment together.
CANNOT_OPEN_FILES = Exit(signal=53)  # Slurm's own error number, which reads as this.


class Payload(NamedTuple):
    script: str
    environment: Mapping[str, str]

    @property
    def size(self) -> int:
        return len(self.script) + sum(len(name) + len(value) for name, value in self.environment.items())


class Reach(Flag):
    """Which of a job's processes a signal goes to."""

    STEPS = auto()
    SCRIPT = auto()
    ALL = STEPS | SCRIPT  # And the programs that the script has started.


class Execution(Protocol):
    def follow_time_limit(self) -> None:
        """The limit is new, or has changed."""

    def signal(self, number: int, reach: Reach) -> None: ...

    def terminate(self, state: JobState) -> bool:
        """The run is getting this state. True if its script has a trap, and goes on until KillWait has passed."""

    def stop(self) -> None:
        """It gets no further, and reports nothing more."""
