"""When `settle(jobs=True)` gives up on a job that keeps losing its nodes."""

from collections import Counter

from pcs_emulator.pcs.store.state import State
from pcs_emulator.slurm.model.job import Job

MOST_REQUEUES = 100
# Where nodes will go on failing to join, a hundred tries of many jobs or of a wide one would take too long.
MOST_HOPELESS_BOOTS = 1000
FEWEST_REQUEUES = 3


class Patience:
    def __init__(self, state: State) -> None:
        self._state = state
        self._requeues: Counter[Job] = Counter()
        self._hopeless_boots = 0  # A node counts once for each of its jobs.
        self._given_up: list[Job] = []

    def gives_up_on(self, job: Job) -> bool:
        """Asked at each requeue. Such a job stands aside, so that the others get its nodes."""
        if not self._state.job_settlers:
            return False
        self._requeues[job] += 1
        hopeless_count = sum(node.group.keeps_failing_to_join for node in job.earlier_runs[-1].booting)
        self._hopeless_boots += hopeless_count
        is_tired = hopeless_count and self._hopeless_boots >= MOST_HOPELESS_BOOTS
        if self._requeues[job] < (FEWEST_REQUEUES if is_tired else MOST_REQUEUES):
            return False
        self._given_up.append(job)
        return True

    def renew(self) -> list[Job]:
        """Gives the jobs that stood aside."""
        given_up = self._given_up
        self._given_up = []
        self._requeues.clear()
        self._hopeless_boots = 0
        return given_up
