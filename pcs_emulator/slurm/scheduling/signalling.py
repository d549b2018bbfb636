"""Cancels jobs, or sends them another signal."""

from pcs_emulator.slurm.model import signals
from pcs_emulator.slurm.model.errors import Code
from pcs_emulator.slurm.model.execution import Reach
from pcs_emulator.slurm.model.job import Job
from pcs_emulator.slurm.model.references import JobReference, Selection, SignalFailure
from pcs_emulator.slurm.model.signals import Exit
from pcs_emulator.slurm.model.users import User
from pcs_emulator.slurm.scheduling.scheduler import Scheduler


def send(scheduler: Scheduler, user: User, selection: Selection, number: int, reach: Reach) -> list[SignalFailure]:
    """The jobs are chosen before the first is signalled, so that one's end changes nothing for the others."""
    table = scheduler.site.table
    failures = []
    chosen: list[tuple[Job, JobReference]] = []
    for reference in dict.fromkeys(selection.references):
        records = table.named(reference, table.known)
        if not records:
            failures.append(SignalFailure(reference.job_id, Code.JOB_ID))
        unfinished = [record for record in records if not record.is_finished]
        chosen += [(job, reference) for job in unfinished or records[-1:] if selection.matches(job)]
    if not selection.references:
        unfinished = [job for job in table.known.values() if not job.is_finished]
        chosen = [(job, JobReference(job.id)) for job in unfinished if selection.matches(job)]

    for job, reference in chosen:
        if code := _obstacle(scheduler, user, job, number):
            failures.append(SignalFailure(reference.job_id, code))
        elif number == signals.KILL:
            _cancel(scheduler, user, job, reference)
        elif job.run.execution:
            job.run.execution.signal(number, reach)
        elif Reach.SCRIPT in reach and signals.is_fatal(number) and number not in job.estimate.trapped:
            scheduler.running.take_exit(job, Exit(signal=number))
    return list(dict.fromkeys(failures))


def _obstacle(scheduler: Scheduler, user: User, job: Job, number: int) -> Code | None:
    if not scheduler.may_act_on(user, job):
        return Code.DENIED
    if job.is_finished:
        return Code.COMPLETED
    if number != signals.KILL and not job.is_executing:
        return Code.NOT_NOW
    return None


def _cancel(scheduler: Scheduler, user: User, job: Job, reference: JobReference) -> None:
    waiting = job.waiting_indexes
    if not (job.array and waiting and reference.indexes):
        scheduler.running.cancel(job, user)
        return
    named = [index for index in reference.indexes if index in waiting]
    if len(named) == len(waiting):
        scheduler.running.cancel(job, user)
        return
    for index in named:
        scheduler.site.table.drop(job.array, index, scheduler.site.now)
    scheduler.site.note_change()
    scheduler.waiting.dependencies.note_progress_of_tasks(job.array, named)
