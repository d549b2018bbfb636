"""Changes a job that has been submitted. Every record that is named is checked before any is changed."""

from dataclasses import replace

from pcs_emulator.slurm.model.amendments import Amendments
from pcs_emulator.slurm.model.config import Partition
from pcs_emulator.slurm.model.demand import demand_of
from pcs_emulator.slurm.model.dependency import Dependency
from pcs_emulator.slurm.model.errors import Code, SlurmError
from pcs_emulator.slurm.model.job import Array, Job
from pcs_emulator.slurm.model.references import JobReference
from pcs_emulator.slurm.model.spec import JobSpec
from pcs_emulator.slurm.model.states import Reason
from pcs_emulator.slurm.model.users import User
from pcs_emulator.slurm.scheduling import admission, dependencies, submission
from pcs_emulator.slurm.scheduling.admission import Proposal
from pcs_emulator.slurm.scheduling.scheduler import Scheduler

_FIXED = {"array": "array", "environment": "environment", "script": "script", "user": "user_id"}


def update(scheduler: Scheduler, user: User, reference: JobReference, changes: JobSpec, amendments: Amendments) -> None:
    table = scheduler.site.table
    if not (records := table.named(reference, table.known)):
        raise SlurmError(Code.JOB_ID)
    if not scheduler.may_act_on(user, records[0]):
        raise SlurmError(Code.USER)
    if not (jobs := [record for record in records if not record.is_finished]):
        raise SlurmError(Code.FINISHED)
    array = jobs[0].array
    if amendments.array_limit is not None and not array:
        raise SlurmError(Code.NOT_SUPPORTED)
    left_out = [name for member, name in _FIXED.items() if getattr(changes, member) is not None]
    changes = replace(changes, array=None, environment=None, script=None, user=None)
    if changes.is_only_for_waiting_jobs:  # An array's tasks that have started stay as they are.
        jobs = [job for job in jobs if job.is_pending] or jobs
    admission.check_rights(scheduler, user, changes)
    _check_privileges(scheduler, user, changes)
    admission.check_site(scheduler, changes)
    proposals = [_check(scheduler, user, job, changes) for job in jobs]
    dependency = admission.dependency(scheduler, changes.dependency, sum(job.weight for job in jobs))
    if dependency and dependencies.leads_to(dependency, jobs, reference.indexes):
        raise SlurmError(Code.CIRCULAR_DEPENDENCY)

    for name in left_out:
        scheduler.site.state.unchecked.add("field", f"{name} of a job's update", "It is dropped.")
    admission.list_unapplied(scheduler, changes)
    for job, proposal in zip(jobs, proposals, strict=True):
        hold = _kind_of_hold(scheduler, user, job, amendments)
        for record in _own_records(scheduler, job, reference):
            _apply(scheduler, record, proposal, changes, dependency, hold)
    if array and amendments.array_limit is not None:
        _limit_array(scheduler, array, amendments.array_limit)


def _check_privileges(scheduler: Scheduler, user: User, changes: JobSpec) -> None:
    """Every job's priority is 1, and its owner may only lower it."""
    if changes.inert.get("priority", 0) > 1 and not scheduler.is_operator(user):
        raise SlurmError(Code.DENIED)
    if "admin_comment" in changes.inert and not scheduler.is_administrator(user):
        raise SlurmError(Code.DENIED)


def _check(scheduler: Scheduler, user: User, job: Job, changes: JobSpec) -> Proposal:
    config = scheduler.site.config
    listed = ",".join(job.partitions)
    moves = changes.partition not in (None, listed)
    needs_to_wait = moves or replace(changes, partition=None).is_only_for_waiting_jobs
    if needs_to_wait and not job.is_pending:
        raise SlurmError(Code.NOT_PENDING)
    partitions = admission.partitions(config, changes.partition) if moves else scheduler.site.partitions_of(job)
    time_limit = job.time_limit
    if changes.time_limit is not None:
        time_limit = admission.time_limit(changes.time_limit, partitions[0])
    is_longer = job.time_limit is not None and (time_limit is None or time_limit > job.time_limit)
    is_within_reach = job.is_pending and any(_allows(partition, time_limit) for partition in partitions)
    if is_longer and not is_within_reach and not scheduler.is_operator(user):
        raise SlurmError(Code.DENIED)
    if changes.hold is False and job.hold is Reason.HELD_BY_ADMINISTRATOR and not scheduler.is_operator(user):
        raise SlurmError(Code.DENIED)

    spec = job.spec.changed(changes)
    proposal = Proposal(spec, partitions, job.demand, job.billing, time_limit)
    if changes.wckey is not None:
        proposal = proposal._replace(billing=job.billing._replace(wckey=changes.wckey))
    if needs_to_wait:
        billing = admission.billing(scheduler, job.user, spec, partitions)
        proposal = proposal._replace(demand=demand_of(spec, config), billing=billing)
        admission.check_features(config, proposal.demand)
        if not admission.suits_a_partition(scheduler, proposal):
            raise SlurmError(Code.NODE_CONFIGURATION)
    if job.is_pending and (needs_to_wait or changes.time_limit is not None):
        admission.check_limits(config, proposal)
    return proposal


def _allows(partition: Partition, time_limit: int | None) -> bool:
    return partition.max_minutes is None or (time_limit is not None and time_limit <= partition.max_minutes)


def _own_records(scheduler: Scheduler, job: Job, reference: JobReference) -> list[Job]:
    """Waiting tasks that are named get records of their own, so that the others stay as they are."""
    waiting = job.waiting_indexes
    if not (job.array and waiting and reference.indexes):
        return [job]
    return [scheduler.waiting.split_off(job.array, index) for index in reference.indexes if index in waiting]


def _apply(
    scheduler: Scheduler, job: Job, proposal: Proposal, changes: JobSpec, dependency: Dependency | None, hold: Reason
) -> None:
    waiting = scheduler.waiting
    job.reason = waiting.reason(job)
    if changes.name not in (None, job.name):
        waiting.dependencies.remove(job)
        job.spec = proposal.spec
        waiting.dependencies.add(job)
        waiting.dependencies.attach(job, job.dependency)  # A singleton now has other namesakes.
    job.spec = proposal.spec
    job.demand = proposal.demand
    job.billing = proposal.billing
    job.time_limit = proposal.time_limit
    job.partitions = tuple(partition.name for partition in proposal.partitions)
    if changes.partition:
        job.node_memory = proposal.partitions[0].first_node_memory
    if changes.begin_time is not None:
        job.begins_at = min(changes.begin_time, admission.LATEST_BEGIN)
        job.run.eligible_at = None
    if changes.requeue is not None:
        job.may_be_requeued = changes.requeue
    if changes.hold:
        job.hold = hold
        job.reason = hold
    elif changes.hold is False and job.hold:
        job.hold = None
        job.reason = Reason.NONE

    scheduler.site.note_change()
    if job.is_executing:
        scheduler.running.plan_end(job)
    records = [job] if changes.dependency is None else submission.set_dependency(scheduler, job, dependency)
    for record in records:
        waiting.review_at_next_pass(record)


def _kind_of_hold(scheduler: Scheduler, user: User, job: Job, amendments: Amendments) -> Reason:
    """An owner cannot turn an administrator's hold into one that the owner may release."""
    if scheduler.is_operator(user):
        return Reason.HELD_BY_USER if amendments.holds_for_owner else Reason.HELD_BY_ADMINISTRATOR
    return job.hold or Reason.HELD_BY_USER


def _limit_array(scheduler: Scheduler, array: Array, limit: int) -> None:
    """Tasks that run beyond a lower limit go on."""
    array.limit = limit
    for record in array.records:
        scheduler.waiting.review_at_next_pass(record)
