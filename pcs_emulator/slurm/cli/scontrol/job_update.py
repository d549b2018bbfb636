"""`scontrol update JobId=…`, or `JobName=…` for all jobs of that name."""

from dataclasses import replace

from pcs_emulator.slurm.cli.scontrol import job_actions, job_parameters
from pcs_emulator.slurm.cli.scontrol.assignments import Assignment
from pcs_emulator.slurm.cli.scontrol.job_actions import NamedJobs
from pcs_emulator.slurm.cli.scontrol.job_parameters import ADDED_MINUTES, ARRAY_LIMIT, JOBS, OWNER
from pcs_emulator.slurm.cli.scontrol.request import ControlRequest
from pcs_emulator.slurm.model.amendments import Amendments
from pcs_emulator.slurm.model.errors import Code, SlurmError
from pcs_emulator.slurm.model.references import JobReference
from pcs_emulator.slurm.model.spec import UNLIMITED, JobSpec
from pcs_emulator.slurm.model.users import User


def run(request: ControlRequest, assignments: list[Assignment]) -> None:
    members = job_parameters.read(assignments)
    is_by_id = JOBS in members
    wanted = members.pop(JOBS if is_by_id else "name")
    owner = _owner(request, members.pop(OWNER, None))
    if not members:
        request.abort("No changes specified")
    added_minutes = members.pop(ADDED_MINUTES, None)
    amendments = Amendments(array_limit=members.pop(ARRAY_LIMIT, None))
    changes = JobSpec.of(members)

    def find(text: str) -> NamedJobs:
        return job_actions.read_jobs(request, text) if is_by_id else _of_name(request, text, owner)

    def act(reference: JobReference) -> None:
        own = changes
        if added_minutes is not None:
            own = replace(changes, time_limit=_moved_limit(request, reference, added_minutes))
        request.reach().update(request.invocation.user, reference, own, amendments)

    job_actions.act_on_each(request, wanted, find, act)


def _owner(request: ControlRequest, name_or_uid: str | None) -> User | None:
    if name_or_uid is None:
        return None
    if not (user := request.invocation.controller.users.find(name_or_uid)):
        request.abort(f"Invalid UserID: {name_or_uid}", "Request aborted")
    return user


def _of_name(request: ControlRequest, name: str, owner: User | None) -> NamedJobs:
    jobs = [job for job in job_actions.unfinished_namesakes(request, name) if not owner or job.user.uid == owner.uid]
    if not jobs:
        request.abort(f"No jobs with user ID {owner.uid} and name {name}" if owner else f"No jobs with name {name}")
    return job_actions.as_named(jobs)


def _moved_limit(request: ControlRequest, reference: JobReference, added_minutes: int) -> int:
    invocation = request.invocation
    if not (jobs := request.reach().named(invocation.user, reference)):
        raise SlurmError(Code.JOB_ID)
    if len(jobs) > 1:
        invocation.fail("TimeLimit increment/decrement not supported for job arrays")
    if (limit := jobs[0].time_limit) is None:
        return UNLIMITED
    if limit + added_minutes <= 0:  # A limit of 0 would be none.
        invocation.fail(f"TimeLimit decrement larger than current time limit ({-added_minutes} > {limit})")
    return limit + added_minutes
