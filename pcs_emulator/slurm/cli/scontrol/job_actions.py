"""Holds, releases and requeues the jobs of a list."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import NoReturn

from pcs_emulator.slurm.cli import job_ids
from pcs_emulator.slurm.cli.scontrol.request import ControlRequest
from pcs_emulator.slurm.model.amendments import Amendments
from pcs_emulator.slurm.model.errors import Code, SlurmError
from pcs_emulator.slurm.model.job import Job
from pcs_emulator.slurm.model.references import JobReference
from pcs_emulator.slurm.model.spec import JobSpec
from pcs_emulator.slurm.model.states import JobState

_ID_PREFIX = re.compile("job(?:id)?=", re.IGNORECASE)
_NAME_PREFIX = re.compile("(?:job)?name=", re.IGNORECASE)

NamedJobs = list[tuple[str, JobReference]]  # Each as it was written, too.


def read_jobs(request: ControlRequest, text: str) -> NamedJobs:
    """Blanks part the ids as commas do. One bad id spoils the list."""
    labels = job_ids.split(",".join(text.split())) or _refuse_id(text)
    references = job_ids.read(request.invocation, labels, _refuse_id, steps=None)
    return list(zip(labels, references, strict=True))


def _refuse_id(text: str) -> NoReturn:
    raise SlurmError(Code.JOB_ID)


def as_named(jobs: Iterable[Job]) -> NamedJobs:
    """Each record alone. The id of one that stands for an array's tasks would name the whole array."""
    named = []
    for job in jobs:
        if job.array:
            indexes = tuple(job.waiting_indexes or ()) if job.index is None else (job.index,)
            tasks = f"[{job.array.waiting_text}]" if job.index is None else job.index
            named.append((f"{job.array.id}_{tasks}", JobReference(job.array.id, indexes)))
        else:
            named.append((str(job.id), JobReference(job.id)))
    return named


def unfinished_namesakes(request: ControlRequest, name: str) -> list[Job]:
    return [job for job in request.reach().jobs(request.invocation.user) if job.name == name and not job.is_finished]


def act_on_each(
    request: ControlRequest, text: str, find: Callable[[str], NamedJobs], act: Callable[[JobReference], None]
) -> Code | None:
    """It goes on past a job that is refused, and gives the last error."""
    last_error = None
    try:
        named = find(text)
    except SlurmError as error:
        request.complain(f"{error.code.text} for job {text}")
        return error.code
    for label, reference in named:
        try:
            act(reference)
        except SlurmError as error:
            request.complain(f"{error.code.text} for job {label}")
            last_error = error.code
    return last_error


def _without_id_prefix(argument: str) -> str:
    prefix = _ID_PREFIX.match(argument)
    return argument[prefix.end() :] if prefix else argument


# Holding


def hold(request: ControlRequest) -> None:
    _set_hold(request, JobSpec(hold=True))


def hold_for_owner(request: ControlRequest) -> None:
    _set_hold(request, JobSpec(hold=True), Amendments(holds_for_owner=True))


def release(request: ControlRequest) -> None:
    _set_hold(request, JobSpec(hold=False))


def _set_hold(request: ControlRequest, change: JobSpec, amendments: Amendments | None = None) -> None:
    def find(text: str) -> NamedJobs:
        if not (prefix := _NAME_PREFIX.match(text)):
            return read_jobs(request, text)
        if not (jobs := unfinished_namesakes(request, text[prefix.end() :])):
            raise SlurmError(Code.JOB_ID)
        return as_named(jobs)

    def act(reference: JobReference) -> None:
        request.reach().update(request.invocation.user, reference, change, amendments)

    request.check_count(least=1)
    for argument in request.arguments:
        if error := act_on_each(request, _without_id_prefix(argument), find, act):
            request.complain(f"slurm_suspend error:{error.text}")  # Slurm's own mix-up.


# Requeueing


def requeue(request: ControlRequest) -> None:
    _requeue(request, holds=False)


def requeue_and_hold(request: ControlRequest) -> None:
    _requeue(request, holds=True)


def _requeue(request: ControlRequest, holds: bool) -> None:
    user = request.invocation.user
    lists = [argument for argument in request.arguments if argument.lower() != "incomplete"]
    spares_finished = len(lists) < len(request.arguments)
    request.check_count(least=1 + spares_finished)
    if any(argument.lower().startswith("state=") for argument in lists):
        request.invocation.refuse_lacking("the state SpecialExit")

    def running_among(reference: JobReference) -> list[JobReference]:
        if not (jobs := request.reach().named(user, reference)):
            raise SlurmError(Code.JOB_ID)
        return [own for _, own in as_named(job for job in jobs if job.state is JobState.RUNNING)]

    def act(reference: JobReference) -> None:
        for chosen in running_among(reference) if spares_finished else [reference]:
            request.reach().requeue(user, chosen, holds)

    for argument in lists:
        act_on_each(request, _without_id_prefix(argument), partial(read_jobs, request), act)
