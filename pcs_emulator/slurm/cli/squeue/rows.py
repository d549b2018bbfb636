"""squeue's lines for jobs: one for a job, for a task, or for an array's waiting tasks together."""

import functools
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace

from pcs_emulator.slurm.cli.invocation import Invocation
from pcs_emulator.slurm.cli.options import CommandLine
from pcs_emulator.slurm.cli.squeue.filters import QueueFilter
from pcs_emulator.slurm.model import hostlist, sizes
from pcs_emulator.slurm.model.job import Array, Job
from pcs_emulator.slurm.model.plan import ExpectedStart, Plan, latest_end
from pcs_emulator.slurm.model.references import admits
from pcs_emulator.slurm.model.states import JobState, Reason

_LONGEST_ID = 31
_LONGEST_TASKS = 64
_MOST_LISTED_STEPS = 10  # More tasks than this, evenly spaced, are written as first-last:step.


class QueueView:
    """What the lines of one listing share."""

    def __init__(self, invocation: Invocation, line: CommandLine) -> None:
        self.invocation = invocation
        self.controller = invocation.controller
        self.converts_units = not line.has("noconvert")
        self.expands_patterns = line.has("expand-patterns")
        length = invocation.environment.get("SLURM_BITSTR_LEN", "")
        self.tasks_length = int(length[:9]) if length.isdecimal() else None

    @functools.cached_property
    def plan(self) -> Plan:
        return self.controller.plan()


@dataclass(slots=True)
class QueueRow:
    view: QueueView
    job: Job
    partition: str
    index: int | None = None  # If it stands for one task.
    indexes: tuple[int, ...] = ()  # If it stands for waiting tasks together.

    @property
    def id(self) -> str:
        if self.indexes:
            text = f"{self.job.submission_id}_[{self.tasks}]"
            return text[:_LONGEST_ID] if self.view.tasks_length is None else text
        return str(self.job.id) if self.index is None else f"{self.job.submission_id}_{self.index}"

    @property
    def id_order(self) -> tuple[int, int]:
        return self.job.submission_id, sys.maxsize if self.index is None else self.index

    @property
    def tasks(self) -> str:
        if not (self.job.array and self.indexes):
            return "N/A" if self.index is None else str(self.index)
        length = _LONGEST_TASKS if self.view.tasks_length is None else self.view.tasks_length
        limit = self.job.array.limit
        return _tasks_text(self.indexes, length) + (f"%{limit}" if limit else "")

    @property
    def state(self) -> JobState:
        """Its first flag, if it has any."""
        return self.job.states[:2][-1]

    @property
    def reason(self) -> Reason:
        return self.view.controller.reason(self.job)

    @property
    def sizes(self) -> sizes.Sizes:
        controller = self.view.controller
        return sizes.of(controller.config, self.job, is_blocked=controller.blocked_seconds(self.job) is not None)

    @property
    def expected_start(self) -> ExpectedStart | None:
        is_blocked = self.view.controller.blocked_seconds(self.job) is not None
        return self.view.plan.get(self.job) if is_blocked else None

    @property
    def start(self) -> float | None:
        job = self.job
        if not job.is_pending:
            return job.run.started_at or job.run.ended_at
        if expected := self.expected_start:
            return expected.time
        return job.begins_at if job.begins_at > self.view.controller.now and not job.hold else None

    @property
    def end(self) -> float | None:
        start = self.start
        return self.job.run.ended_at or (start and latest_end(self.job, start))

    @property
    def seconds_used(self) -> int:
        run = self.job.run
        if run.started_at is None:
            return 0
        return int(run.ended_at or self.view.controller.now) - int(run.started_at)


def _tasks_text(indexes: tuple[int, ...], length: int) -> str:
    """A length of 0 is any."""
    if len(indexes) > _MOST_LISTED_STEPS:
        step = indexes[1] - indexes[0]
        evenly = range(indexes[0], indexes[-1] + 1, step)
        if step > 1 and len(evenly) == len(indexes) and indexes == tuple(evenly):
            return f"{indexes[0]}-{indexes[-1]}:{step}"
    text = hostlist.ranges(indexes)
    return f"{text[: max(0, length - 4)]}..." if length and len(text) > length - 3 else text


def find(invocation: Invocation, line: CommandLine, wanted: QueueFilter) -> list[QueueRow]:
    view = QueueView(invocation, line)
    rows = [_row(view, job, wanted) for job in wanted.jobs()]
    rows = _with_each_task_apart(rows) if line.has("array") else _with_waiting_tasks_together(rows)
    if line.has("priority"):
        rows = [one for row in rows for one in _by_partition(row, wanted)]
    return rows


def _row(view: QueueView, job: Job, wanted: QueueFilter) -> QueueRow:
    partition = ",".join(job.partitions)
    if not (waiting := job.waiting_indexes):
        return QueueRow(view, job, partition, job.index)
    if (named := wanted.named_tasks(job)) is None:
        return QueueRow(view, job, partition, indexes=tuple(waiting))
    indexes = tuple(index for index in waiting if index in named)
    if len(indexes) == 1:
        return QueueRow(view, job, partition, indexes[0])
    return QueueRow(view, job, partition, indexes=indexes)


def _with_each_task_apart(rows: list[QueueRow]) -> list[QueueRow]:
    return [QueueRow(row.view, row.job, row.partition, index) for row in rows for index in row.indexes or [row.index]]


def _by_partition(row: QueueRow, wanted: QueueFilter) -> Iterator[QueueRow]:
    return (replace(row, partition=name) for name in row.job.partitions if admits(wanted.partitions, name))


def _with_waiting_tasks_together(rows: list[QueueRow]) -> list[QueueRow]:
    """A task that has a record of its own joins the others' line if it waits as they do."""
    shared = {row.job.array: row for row in rows if row.job.array and row.indexes and row.job.is_pending}
    joining: dict[Array, list[int]] = {array: [] for array in shared}
    kept = []
    for row in rows:
        array = row.job.array
        if array and array in shared and row.index is not None and _wait_alike(row, shared[array]):
            joining[array].append(row.index)
        else:
            kept.append(row)
    for array, row in shared.items():
        row.indexes = tuple(sorted([*row.indexes, *joining[array]]))
    return kept


def _wait_alike(one: QueueRow, other: QueueRow) -> bool:
    return one.state is other.state and one.partition == other.partition and one.reason is other.reason
