"""Jobs, tokens, and the commands that programs send to nodes."""

import json
import zlib
from typing import TYPE_CHECKING, Annotated, Any, cast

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
from pcs_emulator.slurm.description import FIELDS, Dropped, Reader
from pcs_emulator.slurm.errors import SlurmError

if TYPE_CHECKING:  # The scheduler is slow to import, and most runs have no job.
    from pcs_emulator.slurm.jobs import Job, User
    from pcs_emulator.slurm.scheduler import Scheduler

DEFAULT_USER = "ec2-user"
_ExitCode = Annotated[int, Field(ge=0, le=255)]


class _WithSlurmMembers(Input):
    model_config = ConfigDict(extra="allow")


def _user(name: str) -> "User":
    from pcs_emulator.slurm.jobs import User

    number = {"root": 0, DEFAULT_USER: 1000}.get(name, 10_000 + zlib.crc32(name.encode(errors="replace")) % 10**9)
    return User(name, number, number)


@control("POST", member="id", base=_WithSlurmMembers)
def submit_job(world: World, /, queue: Text, script: str = "", user: Text = DEFAULT_USER, **members: Any) -> int:
    from pcs_emulator.slurm import commands, scheduler

    if unknown := sorted(members.keys() - FIELDS.keys()):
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
    try:
        description = reader.job(given, "")
        if reader.errors:
            raise reader.errors[0]
        slurm = scheduler.of(world.state, world.answers, partition.cluster)
        slurm.purge()
        return commands.submit(slurm, _user(user), description).id
    except SlurmError as error:
        raise ControlError(f"Slurm refuses the job: {error}") from None
    except Dropped:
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
    slurm = scheduler_of(find(world.state, Cluster, cluster))
    return [describe_job(slurm, job) for job in slurm.history.values()] if slurm else []


def scheduler_of(cluster: Cluster) -> "Scheduler | None":
    """None before its first job."""
    return cast("Scheduler | None", cluster.workload)


def describe_job(slurm: "Scheduler", job: "Job") -> results.Job:
    return results.Job(
        id=job.id,
        name=job.name,
        user=job.user.name,
        queue=",".join(job.partitions),
        state=job.state,
        reason=slurm.reason(job),
        exit_code=None if job.unfinished else job.exit_code,
        nodes=[node.name for node in job.shares],
        submit_time=as_time(job.submitted_at),
        start_time=None if job.started_at is None else as_time(job.started_at),
        end_time=None if job.ended_at is None else as_time(job.ended_at),
    )


@control("POST", member="token")
def slurm_token(world: World, cluster: Text, user: Text = DEFAULT_USER) -> str:
    from pcs_emulator.slurm import tokens

    return tokens.sign(world.state, find(world.state, Cluster, cluster), _user(user))


@control("POST")
def answer_command(world: World, pattern: Text, stdout: str = "", stderr: str = "", exit_code: _ExitCode = 0) -> None:
    world.answers.commands.append(CommandAnswer(pattern, stdout, stderr, exit_code))
