"""The jobs of a cluster: those that the controller still knows, and those that are kept for their history."""

import dataclasses
import itertools
from collections import Counter, OrderedDict, deque

from pcs_emulator.slurm.model.job import Array, Job, Run
from pcs_emulator.slurm.model.references import JobReference
from pcs_emulator.slurm.model.states import JobState

MAX_KEPT_JOBS = 50_000  # Finished ones.


class JobTable:
    def __init__(self) -> None:
        self.known: dict[int, Job] = {}
        self.kept: dict[int, Job] = {}  # With the known ones.
        self.refused: OrderedDict[int, Job] = OrderedDict()  # Only accounting has heard of them.
        # These count an array's every task.
        self.known_count = 0
        self.unfinished_count = 0
        self.running_count = 0
        self.pending_count = 0
        self.submitted_total = 0
        self.started_total = 0
        self.ended_totals: Counter[JobState] = Counter()
        self._arrays: dict[int, Array] = {}
        self._kept_records: Counter[Array] = Counter()
        self._last_id = 0
        self._places = itertools.count()
        self._to_purge: deque[Job] = deque()
        self._to_forget: deque[Job] = deque()

    def next_id(self, first_id: int) -> int:
        self._last_id = max(self._last_id + 1, first_id)
        return self._last_id

    def known_array(self, array_id: int) -> Array | None:
        """It is known for as long as any of its tasks is."""
        array = self._arrays.get(array_id)
        if array and (array.unfinished_count or any(record.id in self.known for record in array.records)):
            return array
        return None

    def named(self, reference: JobReference, among: dict[int, Job]) -> list[Job]:
        """The records for a job, an array or some tasks, in the order in which they were made."""
        array = self._arrays.get(reference.job_id)
        if not array:
            job = among.get(reference.job_id)
            return [job] if job and reference.indexes is None else []
        if reference.indexes is None:
            return [record for record in array.records if record.id in among]
        records = dict.fromkeys(array.record_of(index) for index in reference.indexes)
        return [record for record in records if record and record.id in among]

    def add(self, job: Job) -> None:
        job.place = next(self._places)
        self._register(job)
        self.known_count += job.weight
        self.unfinished_count += job.weight
        self.pending_count += job.weight
        self.submitted_total += 1

    def add_refused(self, job: Job) -> None:
        self.refused[job.id] = job
        if len(self.refused) > MAX_KEPT_JOBS:
            self.refused.popitem(last=False)

    def _register(self, job: Job) -> None:
        self.known[job.id] = job
        self.kept[job.id] = job
        if job.array:
            self._arrays[job.array.id] = job.array
            self._kept_records[job.array] += 1

    def split_off(self, array: Array, index: int, first_id: int) -> Job:
        """One of the waiting tasks as a record of its own. The last takes over the one that they shared."""
        rest = array.rest
        assert rest
        del array.waiting[index]
        if array.waiting:
            run = Run(rest.run.submitted_at, eligible_at=rest.run.eligible_at)
            task = dataclasses.replace(rest, id=self.next_id(first_id), run=run, dependency=None)
            rest.place = next(self._places)
            self._register(task)
        else:
            task = rest
            array.rest = None
        task.index = index
        array.tasks[index] = task
        return task

    def drop(self, array: Array, index: int, now: float) -> None:
        """Cancel one of several waiting tasks."""
        del array.waiting[index]
        array.dropped[index] = now
        array.has_failed = True
        array.unfinished_count -= 1
        self.known_count -= 1
        self.unfinished_count -= 1
        self._count_pending(array, -1, now)

    def note_start(self, job: Job, now: float) -> None:
        self._count_pending(job.array, -1, now)
        self._count_running(job.array, 1)
        self.started_total += 1

    def note_nodes_freed(self, job: Job) -> None:
        self._count_running(job.array, -1)

    def note_requeue(self, job: Job, now: float) -> None:
        self._count_pending(job.array, 1, now)

    def note_end_of_wait(self, job: Job, now: float) -> None:
        """It has ended without starting."""
        self._count_pending(job.array, -job.weight, now)

    def _count_pending(self, array: Array | None, change: int, now: float) -> None:
        self.pending_count += change
        if array:
            array.pending_count += change
            array.last_started_at = now

    def _count_running(self, array: Array | None, change: int) -> None:
        self.running_count += change
        if array:
            array.running_count += change

    def retire(self, job: Job) -> None:
        """It has ended, and nothing of it is left on any node."""
        self.unfinished_count -= job.weight
        self.ended_totals[job.state] += 1
        if job.array:
            job.array.unfinished_count -= job.weight
            job.array.has_failed |= job.state is not JobState.COMPLETED
        self._to_purge.append(job)
        self._to_forget.append(job)
        if len(self._to_forget) > MAX_KEPT_JOBS:
            self._forget(self._to_forget.popleft())

    def revive(self, job: Job) -> None:
        """One that was retired is to run again."""
        self.unfinished_count += 1
        if job.array:
            job.array.unfinished_count += 1
        self._to_purge.remove(job)
        self._to_forget.remove(job)

    def purge(self, ended_by: float) -> None:
        while self._to_purge and (self._to_purge[0].run.ended_at or 0) <= ended_by:
            self._purge_oldest()

    def _purge_oldest(self) -> None:
        job = self._to_purge.popleft()
        del self.known[job.id]
        job.payload = None
        self.known_count -= job.weight

    def _forget(self, job: Job) -> None:
        if job.id in self.known:
            self._purge_oldest()
        del self.kept[job.id]
        if array := job.array:
            self._kept_records[array] -= 1
            if not self._kept_records[array] and not array.unfinished_count:
                del self._kept_records[array]
                del self._arrays[array.id]
