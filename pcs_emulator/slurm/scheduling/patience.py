"""When `settle(jobs=True)` gives up on a job that keeps losing its nodes."""

from collections import Counter

from pcs_emulator.pcs.store.state import State
from pcs_emulator.slurm.model.job import Job

MOST_REQUEUES = 100
# With many such jobs, a hundred tries of each would take too long.
MOST_REQUEUES_IN_ALL = 5000
FEWEST_REQUEUES = 3


class Patience:
    def __init__(self, state: State) -> None:
        self._state = state
        self._requeues: Counter[Job] = Counter()
        self._total = 0
        self._given_up: list[Job] = []

    def gives_up_on(self, job: Job) -> bool:
        """Asked at each requeue. Such a job stands aside, so that the others get its nodes."""
        if not self._state.job_settlers:
            return False
        self._requeues[job] += 1
        self._total += 1
        limit = MOST_REQUEUES if self._total < MOST_REQUEUES_IN_ALL else FEWEST_REQUEUES
        if self._requeues[job] < limit:
            return False
        self._given_up.append(job)
        return True

    def renew(self) -> list[Job]:
        """Gives the jobs that stood aside."""
        given_up = self._given_up
        self._given_up = []
        self._requeues.clear()
        self._total = 0
        return given_up
