"""A run of a job as accounting shows it, and the filter for such records."""

import math
from dataclasses import dataclass
from datetime import UTC, tzinfo
from typing import NamedTuple

from pcs_emulator.slurm.model import times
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
        if self.run.state in (JobState.CANCELLED, JobState.REQUEUED, JobState.TIMEOUT):
            return Exit()
        return self.run.exit

    @property
    def is_limit_known(self) -> bool:
        """A job that names no time limit gets its partition's only when it starts."""
        return bool(self.run.shares) or self.job.spec.time_limit is not None

    @property
    def default_input(self) -> str:
        """sbatch names one, and the REST API does not."""
        submitter = self.job.spec.submitter
        return "/dev/null" if submitter and submitter.is_batch else ""

    def planned_seconds(self, now: float) -> int:
        """For how long it waited while it was eligible."""
        run = self.run
        has_waited_until = int(run.started_at or run.ended_at or now)
        return max(0, has_waited_until - int(run.eligible_at)) if run.eligible_at else 0


class TimeWindow(NamedTuple):
    start: float
    end: float
    is_now: bool = False  # Nobody gave a time, so what has only just ended is outside it.

    def meets(self, start: float | None, end: float | None) -> bool:
        if start is None or int(start) > self.end:
            return False
        return end is None or (not self.is_now and int(end) >= self.start)


@dataclass(frozen=True, kw_only=True)
class HistoryFilter:
    references: tuple[JobReference, ...] = ()
    start: int | None = None
    end: int | None = None
    zone: tzinfo = UTC  # Whose midnight counts.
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
    cpu_counts: range | None = None  # Of those allocated.
    node_counts: range | None = None
    time_limits: range | None = None  # In minutes. No limit counts as sys.maxsize.
    with_earlier_runs: bool = False
    with_steps: bool = True

    def window(self, now: float) -> TimeWindow:
        """Since midnight, but an id means ever, and a state means now or at the start."""
        if self.states and self.start is not None:
            return TimeWindow(self.start, self.end or self.start)
        if self.references:
            return TimeWindow(self.start or 0, self.end or math.inf)
        if self.states:
            return TimeWindow(int(now), self.end or now, is_now=True)
        return TimeWindow(times.midnight(now, self.zone) if self.start is None else self.start, self.end or now)
