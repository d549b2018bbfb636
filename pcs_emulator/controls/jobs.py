"""Jobs, tokens, and the commands that programs send to nodes."""

import json
import zlib
from typing import Annotated, Any

from pydantic import ConfigDict, Field

from pcs_emulator.controls.naming import check_status, find
from pcs_emulator.controls.table import OnCluster, Text, control
from pcs_emulator.core.lock import Core
from pcs_emulator.kernel.errors import ControlError
from pcs_emulator.kernel.settings import Input
from pcs_emulator.kernel.timeline import iso8601
from pcs_emulator.pcs.access import CONTROLLER_IS_UP
from pcs_emulator.pcs.store.records import Cluster, Queue
from pcs_emulator.slurm.answers import CommandAnswer, JobOutcome

DEFAULT_USER = "ec2-user"


class _Submit(Input):
    model_config = ConfigDict(extra="allow")
    queue: Text
    script: str = ""
    user: Text = DEFAULT_USER


class _Outcome(Input):
    name: Text = "*"
    seconds: Annotated[float, Field(ge=0, le=10**9)] | None = None
    exit_code: Annotated[int, Field(ge=0, le=255)] | None = None
    times: Annotated[int, Field(ge=1)] | None = None


class _Token(OnCluster):
    user: Text = DEFAULT_USER


class _Answer(Input):
    pattern: Text
    stdout: str = ""
    stderr: str = ""
    exit_code: Annotated[int, Field(ge=0, le=255)] = 0


def _user(name: str) -> Any:
    from pcs_emulator.slurm.jobs import User

    number = {"root": 0, DEFAULT_USER: 1000}.get(name, 10_000 + zlib.crc32(name.encode(errors="replace")) % 10**9)
    return User(name, number, number)


@control("POST")
def submit_job(core: Core, given: _Submit) -> Any:
    from pcs_emulator.slurm import commands, scheduler
    from pcs_emulator.slurm.description import FIELDS, Dropped, Reader
    from pcs_emulator.slurm.errors import SlurmError

    script = given.script if given.script.startswith("#!") else f"#!/bin/sh\n{given.script}"
    defaults = {"current_working_directory": f"/home/{given.user}", "environment": ["PATH=/usr/bin:/bin"]}
    reader, members = Reader(), json.loads(json.dumps(given.model_extra, default=str))
    with core as world:
        queue = find(world.state, Queue, given.queue)
        check_status(queue.cluster, CONTROLLER_IS_UP)
        try:
            read = reader.job(defaults | {"partition": queue.name, "script": script} | members, "")
            if unknown := sorted(members.keys() - FIELDS.keys()):
                raise ControlError(f"A Slurm job has no member {unknown[0]:.100}.")
            if reader.errors:
                raise reader.errors[0]
            own = scheduler.of(world.state, world.answers, queue.cluster)
            own.purge()
            return {"id": commands.submit(own, _user(given.user), read).id}
        except SlurmError as error:
            raise ControlError(f"Slurm refuses the job: {error}") from None
        except Dropped:
            raise ControlError(" ".join(reversed(reader.warnings[-1]))) from None


@control("POST")
def job_outcome(core: Core, given: _Outcome) -> None:
    with core as world:
        world.answers.job_outcomes.append(JobOutcome(**given.model_dump()))


@control("POST")
def jobs(core: Core, given: OnCluster) -> Any:
    with core as world:
        own: Any = find(world.state, Cluster, given.cluster).workload
        return {"jobs": [describe_job(own, job) for job in (own.history.values() if own else ())]}


def describe_job(scheduler: Any, job: Any) -> dict[str, Any]:
    times = {"submit_time": job.submitted_at, "start_time": job.started_at, "end_time": job.ended_at}
    return {name: time and iso8601(time, 6) for name, time in times.items()} | {
        "id": job.id,
        "name": job.name,
        "user": job.user.name,
        "queue": ",".join(job.partitions),
        "state": job.state,
        "reason": scheduler.reason(job),
        "exit_code": None if job.unfinished else job.exit_code,
        "nodes": [node.name for node in job.shares],
    }


@control("POST")
def slurm_token(core: Core, given: _Token) -> Any:
    from pcs_emulator.slurm import tokens

    with core as world:
        return {"token": tokens.sign(world.state, find(world.state, Cluster, given.cluster), _user(given.user))}


@control("POST")
def answer_command(core: Core, given: _Answer) -> None:
    with core as world:
        world.answers.commands.append(CommandAnswer(**given.model_dump()))
