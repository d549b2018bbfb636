"""The tasks that wait for room under their array's limit."""

import heapq
import itertools
from typing import NamedTuple

from pcs_emulator.slurm.model.demand import Demand
from pcs_emulator.slurm.model.job import Job

# Beyond those that there is room for. Each that is let through in vain has to come back.
SPARE_KINDS = 4

_Kind = tuple[tuple[str, ...], Demand]


class _WaitingTask(NamedTuple):
    order: int
    serial: int
    kind: _Kind
    job: Job


def _kind_of(job: Job) -> _Kind:
    return job.partitions, job.demand


class Throttle:
    """Tasks that ask for the same are let through a few at a time. One that asks for more must not keep them out."""

    def __init__(self) -> None:
        self._jobs: set[Job] = set()
        self._heaps: dict[_Kind, list[_WaitingTask]] = {}
        self._firsts: list[_WaitingTask] = []  # A heap with the first of each kind, and some that once were.
        self._serials = itertools.count()

    def __bool__(self) -> bool:
        return bool(self._jobs)

    def add(self, job: Job) -> None:
        self._jobs.add(job)
        task = _WaitingTask(job.task_order, next(self._serials), _kind_of(job), job)
        heap = self._heaps.setdefault(task.kind, [])
        heapq.heappush(heap, task)
        if heap[0] is task:
            heapq.heappush(self._firsts, task)

    def discard(self, job: Job) -> None:
        self._jobs.discard(job)

    def let_through(self, room: int) -> tuple[list[Job], bool]:
        """Gives as many of each of the first kinds as there is room for, and whether other kinds are left."""
        kinds: dict[_Kind, None] = {}
        while self._firsts and len(kinds) < room + SPARE_KINDS:
            task = heapq.heappop(self._firsts)
            if task.kind in self._heaps and self._heaps[task.kind][0] is task:
                kinds[task.kind] = None
        has_more_kinds = len(kinds) < len(self._heaps)
        return [job for kind in kinds for job in self._take(kind, room)], has_more_kinds

    def _take(self, kind: _Kind, count: int) -> list[Job]:
        heap = self._heaps[kind]
        jobs: list[Job] = []
        while heap and len(jobs) < count:
            job = heapq.heappop(heap).job
            if job in self._jobs and _kind_of(job) == kind:
                self._jobs.remove(job)
                jobs.append(job)
        if heap:
            heapq.heappush(self._firsts, heap[0])
        else:
            del self._heaps[kind]
        return jobs
