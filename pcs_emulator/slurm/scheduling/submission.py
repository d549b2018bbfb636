"""Takes a new job."""

from collections import OrderedDict
from dataclasses import replace
from itertools import pairwise

from pcs_emulator.slurm.model import script
from pcs_emulator.slurm.model.demand import broken_limit, demand_of
from pcs_emulator.slurm.model.dependency import Dependency
from pcs_emulator.slurm.model.errors import Code, SlurmError
from pcs_emulator.slurm.model.execution import MAX_PAYLOAD, Payload
from pcs_emulator.slurm.model.job import Array, Extent, Job, Rehearsal, Run
from pcs_emulator.slurm.model.references import read_array
from pcs_emulator.slurm.model.signals import Exit
from pcs_emulator.slurm.model.spec import JobSpec
from pcs_emulator.slurm.model.states import JobState, Reason
from pcs_emulator.slurm.model.users import User
from pcs_emulator.slurm.scheduling import admission, dependencies, reports
from pcs_emulator.slurm.scheduling.admission import Proposal
from pcs_emulator.slurm.scheduling.scheduler import Scheduler

# With these, Slurm stops before it has worked out how many nodes the job needs.
_UNSIZED = (Reason.PARTITION_CONFIG, Reason.PARTITION_NODE_LIMIT, Reason.NODE_NOT_AVAILABLE)
_CODES_OF_LIMITS: dict[Reason | None, Code] = {
    Reason.PARTITION_CONFIG: Code.TOO_MANY_CPUS,
    Reason.PARTITION_NODE_LIMIT: Code.NODE_COUNT,
    Reason.PARTITION_TIME_LIMIT: Code.TIME_LIMIT,
}


def submit(scheduler: Scheduler, user: User, spec: JobSpec) -> Job:
    site = scheduler.site
    config = site.config
    proposal = _read(scheduler, user, spec)
    indexes, limit = read_array(spec.array, config.max_array_size) if spec.array else ([], 0)
    admission.check_room(scheduler, len(indexes) or 1)
    admission.check_limits(config, proposal)

    # As in Slurm, the refusals below use an id up.
    job = _new_job(scheduler, user, proposal)
    dependency = admission.dependency(scheduler, spec.dependency, len(indexes))
    admission.check_features(config, proposal.demand)
    if not admission.suits_a_partition(scheduler, proposal):
        _record_refusal(scheduler, job)
        raise SlurmError(Code.NODE_CONFIGURATION)
    if not spec.environment:
        raise SlurmError(config.release.no_environment)

    if indexes:
        job.array = Array(
            id=job.id,
            limit=limit,
            extent=_extent(indexes),
            waiting=OrderedDict.fromkeys(indexes),
            rest=job,
            pending_count=len(indexes),
            unfinished_count=len(indexes),
        )
    admission.list_unapplied(scheduler, spec)
    if config.tracks_wckeys and spec.wckey:
        scheduler.books.add_wckey(spec.wckey, user.name)
    site.table.add(job)
    site.users.add(user)
    scheduler.waiting.dependencies.add(job)
    reports.report(site, job, job.state)
    records = set_dependency(scheduler, job, dependency)
    for record in records:
        scheduler.waiting.review(record)
        record.was_sized = not record.hold and scheduler.waiting.reason(record) not in _UNSIZED
    return job


def rehearse(scheduler: Scheduler, user: User, spec: JobSpec) -> Rehearsal:
    """As in Slurm, it uses an id up."""
    site = scheduler.site
    proposal = _read(scheduler, user, spec)
    if spec.array:
        read_array(spec.array, site.config.max_array_size)
    job_id = site.table.next_id(site.config.first_job_id)
    admission.dependency(scheduler, spec.dependency, 0)
    admission.check_features(site.config, proposal.demand)
    within_limits = [one for one in proposal.partitions if not broken_limit(proposal.demand, proposal.time_limit, one)]
    for partition in within_limits:
        if shares := site.placement.choose(proposal.demand, partition):
            return Rehearsal(job_id, partition.name, shares, starts_now=True)
    for partition in within_limits:
        if shares := site.placement.choose_if_empty(proposal.demand, partition):
            return Rehearsal(job_id, partition.name, shares, starts_now=False)
    broken = broken_limit(proposal.demand, proposal.time_limit, proposal.partitions[0])
    raise SlurmError(_CODES_OF_LIMITS.get(broken, Code.NODE_CONFIGURATION))


def _read(scheduler: Scheduler, user: User, spec: JobSpec) -> Proposal:
    config = scheduler.site.config
    if not spec.script:
        raise SlurmError(Code.NO_SCRIPT)
    if not spec.directory:
        raise SlurmError(Code.NO_DIRECTORY)
    admission.check_rights(scheduler, user, spec)
    partitions = admission.partitions(config, spec.partition)
    demand = demand_of(spec, config)
    billing = admission.billing(scheduler, user, spec, partitions)
    admission.check_site(scheduler, spec)
    return Proposal(spec, partitions, demand, billing, admission.time_limit(spec.time_limit, partitions[0]))


def _new_job(scheduler: Scheduler, user: User, proposal: Proposal) -> Job:
    site = scheduler.site
    spec = proposal.spec
    hold = Reason.HELD_BY_USER if spec.hold else None
    if not user.is_sound:
        hold = Reason.HELD_BY_ADMINISTRATOR
        spec = replace(spec, comment="slurm_cred_create failure, holding job")
    payload = Payload(spec.script or "", spec.environment or {})
    return Job(
        id=site.table.next_id(site.config.first_job_id),
        user=user,
        spec=replace(spec, script=None, environment=None),
        payload=payload if payload.size <= MAX_PAYLOAD else None,
        estimate=script.estimate(payload.script),
        demand=proposal.demand,
        partitions=tuple(partition.name for partition in proposal.partitions),
        node_memory=proposal.partitions[0].first_node_memory,
        time_limit=proposal.time_limit,
        billing=proposal.billing,
        may_be_requeued=site.config.requeues if spec.requeue is None else spec.requeue,
        first_submitted_at=site.now,
        run=Run(site.now),
        begins_at=min(spec.begin_time or 0, admission.LATEST_BEGIN),
        hold=hold,
    )


def _extent(indexes: list[int]) -> Extent:
    gaps = {later - earlier for earlier, later in pairwise(indexes)}
    return Extent(len(indexes), indexes[0], indexes[-1], gaps.pop() if len(gaps) == 1 else 1)


def _record_refusal(scheduler: Scheduler, job: Job) -> None:
    site = scheduler.site
    if site.config.has_accounting:
        job.run = Run(site.now, state=JobState.FAILED, eligible_at=site.now, ended_at=site.now, exit=Exit(1))
        job.payload = None
        site.table.add_refused(job)


def set_dependency(scheduler: Scheduler, job: Job, dependency: Dependency | None) -> list[Job]:
    """Gives the records that now stand for the job: tasks that wait for different things each need their own."""
    records = [job]
    if dependency and job.array and job.waiting_indexes and dependencies.is_by_task(dependency):
        records = [scheduler.waiting.split_off(job.array, index) for index in list(job.waiting_indexes)]
    for record in records:
        scheduler.waiting.dependencies.attach(record, dependency)
    return records
