"""Jobs, tokens, and the commands that programs send to nodes."""

import json
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import ConfigDict, Field

from pcs_emulator.controls import results
from pcs_emulator.controls.control import Text, Times, control
from pcs_emulator.controls.naming import check_status, find
from pcs_emulator.controls.results import as_time
from pcs_emulator.core.world import World
from pcs_emulator.kernel.errors import ControlError
from pcs_emulator.kernel.settings import Input
from pcs_emulator.pcs.access import CONTROLLER_IS_UP
from pcs_emulator.pcs.store.records import Cluster, Queue
from pcs_emulator.slurm.answers import CommandAnswer, JobOutcome
from pcs_emulator.slurm.model.errors import SlurmError
from pcs_emulator.slurm.model.users import DEFAULT_USER
from pcs_emulator.slurm.rest.description import FIELDS, read_description, spec_of
from pcs_emulator.slurm.rest.reader import Dropped, Reader
from pcs_emulator.slurm.rest.versions import NEWEST

if TYPE_CHECKING:
    from pcs_emulator.slurm.controller import Controller
    from pcs_emulator.slurm.model.job import Job

_ExitCode = Annotated[int, Field(ge=0, le=255)]


class _WithSlurmMembers(Input):
    model_config = ConfigDict(extra="allow")


@control("POST", member="id", base=_WithSlurmMembers)
def submit_job(world: World, /, queue: Text, script: str = "", user: Text = DEFAULT_USER, **members: Any) -> int:
    if unknown := sorted(members.keys() - (FIELDS.keys() - NEWEST.lacks("description"))):
        raise ControlError(f"A Slurm job has no member {unknown[0]:.100}.")
    partition = find(world.state, Queue, queue)
    check_status(partition.cluster, CONTROLLER_IS_UP)
    given = {
        "current_working_directory": f"/home/{user}",
        "environment": ["PATH=/usr/bin:/bin"],
        "partition": partition.name,
        "script": script if script.startswith("#!") else f"#!/bin/sh\n{script}",
        **json.loads(json.dumps(members, default=str)),  # A path, say, becomes text.
    }
    reader = Reader()
    controller = controller_of(world, partition.cluster)
    try:
        description = read_description(reader, given, "", NEWEST)
        if reader.errors:
            raise reader.errors[0]
        return controller.submit(controller.users.use(user), spec_of(description), at_once=True).id
    except SlurmError as error:
        raise ControlError(f"Slurm refuses the job: {error}") from None
    except Dropped:
        if not reader.warnings:
            raise ControlError("A member's number is too large.") from None
        warning, member = reader.warnings[-1]
        raise ControlError(f"{member} {warning}") from None


@control("POST")
def job_outcome(
    world: World,
    name: Text = "*",
    seconds: Annotated[float, Field(ge=0, le=10**9)] | None = None,
    exit_code: _ExitCode | None = None,
    times: Times | None = None,
) -> None:
    world.answers.job_outcomes.append(JobOutcome(name, seconds, exit_code, times))


@control("POST", member="jobs")
def jobs(world: World, cluster: Text) -> list[results.Job]:
    found = find(world.state, Cluster, cluster)
    if not found.workload:
        return []
    controller = controller_of(world, found)
    return [describe_job(controller, job) for job in controller.kept_jobs.values()]


def controller_of(world: World, cluster: Cluster) -> "Controller":
    from pcs_emulator.slurm.controller import Controller  # It is slow to import, and most runs have no job.

    return Controller.of(world.state, world.shells, cluster)


def describe_job(controller: "Controller", job: "Job") -> results.Job:
    run = job.run
    return results.Job(
        id=job.id,
        name=job.name,
        user=job.user.name,
        queue=",".join(job.partitions),
        state=job.state.value,
        reason=controller.reason(job).value,
        exit_code=run.exit.code if job.is_finished else None,
        nodes=[node.name for node in run.shares],
        submit_time=as_time(job.first_submitted_at),
        start_time=None if run.started_at is None else as_time(run.started_at),
        end_time=None if run.ended_at is None else as_time(run.ended_at),
    )


@control("POST", member="token")
def slurm_token(world: World, cluster: Text, user: Text = DEFAULT_USER) -> str:
    from pcs_emulator.slurm.rest import tokens

    found = find(world.state, Cluster, cluster)
    return tokens.sign(world.state, found, controller_of(world, found).users.use(user))


@control("POST")
def answer_command(world: World, pattern: Text, stdout: str = "", stderr: str = "", exit_code: _ExitCode = 0) -> None:
    world.answers.commands.append(CommandAnswer(pattern, stdout, stderr, exit_code))
