"""What a cluster's scheduler needs of whoever runs the scripts of its jobs."""

from typing import Protocol

from pcs_emulator.pcs.store.records import Cluster
from pcs_emulator.slurm.answers import Answers
from pcs_emulator.slurm.model.execution import Execution
from pcs_emulator.slurm.model.job import Job


class JobRunner(Protocol):
    answers: Answers

    def launch(self, cluster: Cluster, job: Job) -> Execution | None:
        """The job's nodes are up. Nothing of it runs before this returns. None if the script cannot run here."""
