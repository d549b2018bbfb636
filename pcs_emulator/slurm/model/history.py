"""A run of a job as accounting shows it, and the filter for such records."""

from dataclasses import dataclass
from typing import NamedTuple

from pcs_emulator.slurm.model.job import Job, Run, Step
from pcs_emulator.slurm.model.references import JobReference
from pcs_emulator.slurm.model.signals import Exit
from pcs_emulator.slurm.model.states import JobState


class Record(NamedTuple):
    job: Job
    run: Run
    steps: list[Step]

    @property
    def exit(self) -> Exit:
        """The signal that Slurm itself sent shows on the steps alone."""
        if self.run.state in (JobState.CANCELLED, JobState.TIMEOUT):
            return Exit()
        return self.run.exit


@dataclass(frozen=True, kw_only=True)
class HistoryFilter:
    references: tuple[JobReference, ...] = ()
    start: int | None = None
    end: int | None = None
    is_by_submission: bool = False  # The times are compared with the submission's.
    states: frozenset[JobState] = frozenset()
    accounts: frozenset[str] = frozenset()
    association_ids: frozenset[str] = frozenset()
    clusters: frozenset[str] = frozenset()
    constraints: frozenset[str] = frozenset()
    exit_codes: frozenset[str] = frozenset()
    groups: frozenset[str] = frozenset()
    names: frozenset[str] = frozenset()
    nodes: frozenset[str] = frozenset()
    partitions: frozenset[str] = frozenset()
    qos: frozenset[str] = frozenset()
    reservations: frozenset[str] = frozenset()
    users: frozenset[str] = frozenset()
    wckeys: frozenset[str] = frozenset()
    with_earlier_runs: bool = False
    with_steps: bool = True
