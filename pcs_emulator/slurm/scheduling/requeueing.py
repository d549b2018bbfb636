"""Puts a job back in the queue because somebody asks."""

from pcs_emulator.slurm.model.errors import Code, SlurmError
from pcs_emulator.slurm.model.references import JobReference
from pcs_emulator.slurm.model.users import User
from pcs_emulator.slurm.scheduling.scheduler import Scheduler


def requeue(scheduler: Scheduler, user: User, reference: JobReference, hold: bool) -> None:
    raise SlurmError(Code.NOT_SUPPORTED)
