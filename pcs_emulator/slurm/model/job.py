"""What is stored about a job, each of its runs, and an array."""

import sys
from collections import OrderedDict
from dataclasses import dataclass, field
from typing import NamedTuple

from pcs_emulator.kernel.timeline import Timer
from pcs_emulator.pcs.store.records import Instance, Node
from pcs_emulator.slurm.model import hostlist
from pcs_emulator.slurm.model.demand import Demand
from pcs_emulator.slurm.model.dependency import Dependency
from pcs_emulator.slurm.model.execution import Execution, Payload
from pcs_emulator.slurm.model.script import Estimate
from pcs_emulator.slurm.model.shares import Share
from pcs_emulator.slurm.model.signals import Exit
from pcs_emulator.slurm.model.spec import JobSpec
from pcs_emulator.slurm.model.states import JobState, Reason
from pcs_emulator.slurm.model.users import User

BATCH_STEP = "batch"
KEPT_RUNS = 100  # Of a job, besides its latest.
YEAR_IN_MINUTES = 525_600  # What Slurm takes for no limit, wherever it needs a number.


class Progress(NamedTuple):
    """How far a job, a task or an array has got, for those that depend on it."""

    started_at: float | None  # Or when it was cancelled before it could.
    has_succeeded: bool | None  # None until it has ended.


class Forecast(NamedTuple):
    seconds: float  # What it would take on a real node.
    scaled_seconds: float  # What it takes under the timing.
    exit: Exit


class Extent(NamedTuple):
    """An array's indexes as they were submitted."""

    size: int
    first: int
    last: int
    step: int  # 1 unless they are evenly spaced.


class Rehearsal(NamedTuple):
    """Where a job would run if it were submitted."""

    job_id: int
    partition: str
    shares: dict[Node, Share]
    starts_now: bool


class Billing(NamedTuple):
    account: str = ""
    qos: str = ""
    association_id: int = 0
    association_partition: str = ""
    wckey: str = ""  # With a leading * if it is the user's default.


@dataclass(eq=False, slots=True)
class Step:
    id: str  # "batch", or a number from 0.
    name: str
    shares: dict[Node, Share]
    started_at: float
    ended_at: float | None = None
    state: JobState = JobState.RUNNING
    exit: Exit = field(default_factory=Exit)
    submit_line: str = ""

    @property
    def tasks(self) -> int:
        return 1 if self.id == BATCH_STEP else sum(share.tasks for share in self.shares.values())


@dataclass(eq=False, slots=True)
class Run:
    """A job from one submission or requeueing to the next end. Accounting has a record for each."""

    submitted_at: float
    restarts: int = 0
    state: JobState = JobState.PENDING
    eligible_at: float | None = None
    started_at: float | None = None
    ended_at: float | None = None
    shares: dict[Node, Share] = field(default_factory=dict)
    booting: set[Node] = field(default_factory=set)
    instances: list[Instance] = field(default_factory=list)  # Those that its script ran on.
    forecast: Forecast | None = None  # Once its nodes are up.
    execution: Execution | None = None  # While its script runs. The forecast then has no end.
    clearing: Timer | None = None  # Until its nodes have cleared it away.
    spared_seconds: float = 0  # By which the timing has shortened it.
    steps: list[Step] = field(default_factory=list)
    exit: Exit = field(default_factory=Exit)
    failed_node: str = ""
    killed_by: User | None = None
    was_backfilled: bool = False
    ran_its_script: bool = False
    had_an_outcome: bool = False  # A test's, in place of its script.
    was_cleared_away: bool = False  # Its nodes reported that they had done so.
    job_as_it_was: "Job | None" = None  # Once the job has been requeued, and can be changed again.

    @property
    def cpus(self) -> int:
        return sum(share.cpus for share in self.shares.values())

    @property
    def derived_exit(self) -> Exit:
        """The highest of its srun steps'."""
        return max((step.exit for step in self.steps if step.id != BATCH_STEP), default=Exit())

    @property
    def node_list(self) -> str:
        return hostlist.compress(self.shares)


@dataclass(eq=False, slots=True, kw_only=True)
class Job:
    id: int
    user: User
    spec: JobSpec  # Without its payload.
    payload: Payload | None  # None if it is too large, and once the controller has forgotten the job.
    estimate: Estimate
    demand: Demand
    partitions: tuple[str, ...]
    node_memory: int  # Of its partition's first node, which is what a job that names none is said to ask for.
    time_limit: int | None  # In minutes.
    billing: Billing
    may_be_requeued: bool
    first_submitted_at: float  # A requeued job's run has a later time.
    run: Run
    earlier_runs: tuple[Run, ...] = ()
    completing: Run | None = None  # One that has ended, and that its nodes are still clearing away.
    begins_at: float = 0
    array: "Array | None" = None
    index: int | None = None
    dependency: Dependency | None = None
    hold: Reason | None = None
    reason: Reason = Reason.NONE
    place: int = 0  # In the controller's list.
    is_dependent: bool = False  # On a release or on other jobs, when the scheduler last looked.
    was_sized: bool = False  # The scheduler has worked out how many nodes it needs.

    @property
    def name(self) -> str:
        return self.spec.name or ""

    @property
    def priority(self) -> int:
        """No job counts for more than another, and a hold is a priority of 0."""
        return 0 if self.hold else 1

    @property
    def is_batch(self) -> bool:
        return not self.spec.submitter or self.spec.submitter.is_batch

    @property
    def state(self) -> JobState:
        return self.run.state

    @property
    def states(self) -> list[JobState]:
        """Slurm's base state, then its flags."""
        if self.completing:
            return [self.state, JobState.COMPLETING]
        if self.is_configuring:
            return [self.state, JobState.CONFIGURING, JobState.POWER_UP_NODE]
        return [self.state]

    @property
    def runs(self) -> list[Run]:
        return [*self.earlier_runs, self.run]

    @property
    def latest_allocation(self) -> Run:
        """A requeued job still shows its nodes while they clear it away."""
        return self.completing or self.run

    @property
    def is_pending(self) -> bool:
        return self.run.state is JobState.PENDING

    @property
    def is_configuring(self) -> bool:
        return self.run.state is JobState.RUNNING and not self.run.forecast

    @property
    def is_executing(self) -> bool:
        return self.run.state is JobState.RUNNING and self.run.forecast is not None

    @property
    def is_finished(self) -> bool:
        return self.run.ended_at is not None

    @property
    def submission_id(self) -> int:
        """The id that its submission gave."""
        return self.array.id if self.array else self.id

    @property
    def task_order(self) -> int:
        """Among its array's records. The one that the waiting tasks share comes last."""
        return sys.maxsize if self.index is None else self.index

    @property
    def waiting_indexes(self) -> OrderedDict[int, None] | None:
        """If it stands for the tasks of an array that have no record of their own."""
        return self.array.waiting if self.array and self.index is None else None

    @property
    def weight(self) -> int:
        """For how many jobs it counts."""
        return len(self.array.waiting) if self.array and self.index is None else 1

    @property
    def progress(self) -> Progress:
        started_at = self.run.ended_at if self.run.started_at is None else self.run.started_at
        if not self.is_finished or self.completing:
            return Progress(started_at, None)
        return Progress(started_at, self.state is JobState.COMPLETED)


@dataclass(eq=False, kw_only=True)
class Array:
    """Its waiting tasks share one record, which has its id. Each gets its own when it starts, and the last keeps it."""

    id: int
    limit: int  # How many tasks may run at once. 0 is any number.
    extent: Extent
    waiting: OrderedDict[int, None]
    rest: Job | None = None  # The record of those that are waiting.
    tasks: dict[int, Job] = field(default_factory=dict)  # The others, by index.
    dropped: dict[int, float] = field(default_factory=dict)  # When each was cancelled. Slurm keeps no record of them.
    pending_count: int
    running_count: int = 0
    unfinished_count: int
    last_started_at: float = 0
    has_failed: bool = False

    @property
    def records(self) -> list[Job]:
        """In the order in which they were made."""
        return [*self.tasks.values(), self.rest] if self.rest else list(self.tasks.values())

    def record_of(self, index: int) -> Job | None:
        return self.rest if index in self.waiting else self.tasks.get(index)

    def has(self, index: int) -> bool:
        return index in self.waiting or index in self.tasks or index in self.dropped

    @property
    def is_at_its_limit(self) -> bool:
        return 0 < self.limit <= self.running_count

    @property
    def waiting_text(self) -> str:
        return hostlist.ranges(self.waiting) + (f"%{self.limit}" if self.limit else "")

    @property
    def progress(self) -> Progress:
        started_at = None if self.pending_count else self.last_started_at
        return Progress(started_at, None if self.unfinished_count else not self.has_failed)


class ArrayTask(NamedTuple):
    """One of an array's, whichever record stands for it."""

    array: Array
    number: int

    @property
    def progress(self) -> Progress:
        record = self.array.record_of(self.number)
        return record.progress if record else Progress(self.array.dropped[self.number], False)
