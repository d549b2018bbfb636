"""The tasks that wait for room under their array's limit."""

import heapq

from pcs_emulator.slurm.model.demand import Demand
from pcs_emulator.slurm.model.job import Job


class Throttle:
    """Tasks that ask for the same are let through a few at a time. One that asks for more must not keep them out."""

    def __init__(self) -> None:
        self._jobs: set[Job] = set()
        self._heaps: dict[tuple[tuple[str, ...], Demand], list[tuple[int, int, Job]]] = {}
        self._added_count = 0

    def __bool__(self) -> bool:
        return bool(self._jobs)

    def add(self, job: Job) -> None:
        self._jobs.add(job)
        self._added_count += 1
        heap = self._heaps.setdefault((job.partitions, job.demand), [])
        heapq.heappush(heap, (job.task_order, self._added_count, job))

    def discard(self, job: Job) -> None:
        self._jobs.discard(job)

    def let_through(self, room: int) -> list[Job]:
        chosen = []
        for (partitions, demand), heap in list(self._heaps.items()):
            count = 0
            while heap and count < room:
                job = heapq.heappop(heap)[-1]
                if job in self._jobs and (job.partitions, job.demand) == (partitions, demand):
                    self._jobs.remove(job)
                    chosen.append(job)
                    count += 1
            if not heap:
                del self._heaps[partitions, demand]
        return chosen
