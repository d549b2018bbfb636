"""Puts a job back in the queue because somebody asks."""

from pcs_emulator.slurm.model.errors import Code, SlurmError
from pcs_emulator.slurm.model.references import JobReference
from pcs_emulator.slurm.model.states import Reason
from pcs_emulator.slurm.model.users import User
from pcs_emulator.slurm.scheduling.scheduler import Scheduler


def requeue(scheduler: Scheduler, user: User, reference: JobReference, hold: bool) -> None:
    """Of an array, the tasks that have started."""
    table = scheduler.site.table
    if not (records := table.named(reference, table.known)):
        raise SlurmError(Code.JOB_ID)
    if not scheduler.may_act_on(user, records[0]):
        raise SlurmError(Code.DENIED)
    if not (jobs := [record for record in records if not record.is_pending]):
        raise SlurmError(Code.PENDING)
    if not all(job.is_batch for job in jobs):
        raise SlurmError(Code.BATCH_ONLY)
    if not all(job.may_be_requeued for job in jobs):
        raise SlurmError(Code.DISABLED)
    if any(job.completing or job.waiting_indexes for job in jobs):
        raise SlurmError(Code.NOT_NOW)
    if not all(scheduler.site.partitions_of(job) for job in jobs):
        raise SlurmError(Code.PARTITION)
    for job in jobs:
        if hold:
            job.hold = Reason.HELD_BY_USER
        scheduler.running.requeue(job)
