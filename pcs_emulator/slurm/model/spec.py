"""What a user asks for when submitting or changing a job."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple

UNLIMITED = -1  # As a time limit.
# These choose a job's nodes, its place in the queue or its files, so they can be changed only while it waits.
_OF_WAITING_JOBS = frozenset(
    """account begin_time constraints cpus_per_node cpus_per_task dependency directory excluded_nodes max_nodes
    memory_per_cpu memory_per_node min_cpus min_nodes partition qos required_nodes sharing standard_error
    standard_input standard_output tasks tasks_per_node tres_per_job tres_per_node tres_per_socket
    tres_per_task""".split()  # noqa: SIM905
)


class Submitter(NamedTuple):
    """The command that submitted a job. One that came through REST has none."""

    line: str  # Its words, joined by spaces.
    directory: str
    host: str
    is_batch: bool = True  # False for srun, whose job has no script of its own.
    generation: int = 0  # How many jobs have submitted one another to get here.


class TimeWarning(NamedTuple):
    """A signal that comes before the time limit."""

    signal: int
    seconds: int
    reaches_script: bool


@dataclass(frozen=True, kw_only=True, slots=True)
class JobSpec:
    """None stands for what is not given."""

    name: str | None = None
    comment: str | None = None
    script: str | None = None
    environment: Mapping[str, str] | None = None
    command: tuple[str, ...] | None = None  # The script's path, and its arguments.
    submitter: Submitter | None = None
    directory: str | None = None
    standard_input: str | None = None
    standard_output: str | None = None
    standard_error: str | None = None
    appends: bool | None = None  # To its output files.

    user: str | None = None  # A name or a uid.
    account: str | None = None
    qos: str | None = None
    wckey: str | None = None
    partition: str | None = None  # Or several, with commas.
    reservation: str | None = None
    licenses: str | None = None

    array: str | None = None
    dependency: str | None = None
    kills_when_invalid: bool | None = None  # If the dependency can never be met.
    begin_time: int | None = None
    time_limit: int | None = None  # In minutes.
    time_warning: TimeWarning | None = None
    hold: bool | None = None
    nice: int | None = None
    requeue: bool | None = None

    min_nodes: int | None = None
    max_nodes: int | None = None
    tasks: int | None = None
    tasks_per_node: int | None = None
    cpus_per_task: int | None = None
    cpus_per_node: int | None = None
    min_cpus: int | None = None
    memory_per_node: int | None = None  # In MB. 0 is all of it.
    memory_per_cpu: int | None = None
    tres_per_job: str | None = None
    tres_per_node: str | None = None
    tres_per_socket: str | None = None
    tres_per_task: str | None = None
    sharing: str | None = None  # "none" takes whole nodes.
    constraints: str | None = None
    required_nodes: str | None = None
    excluded_nodes: str | None = None

    # What is stored and shown, and has no effect, by its name in Slurm's description of a job.
    inert: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, members: Mapping[str, Any]) -> "JobSpec":
        """Any other name than a member's is of something that has no effect."""
        own = {name: value for name, value in members.items() if name in cls.__dataclass_fields__}
        return cls(**own, inert={name: value for name, value in members.items() if name not in own})

    @property
    def given(self) -> dict[str, Any]:
        values = {member.name: getattr(self, member.name) for member in fields(self) if member.name != "inert"}
        return {name: value for name, value in values.items() if value is not None}

    @property
    def is_only_for_waiting_jobs(self) -> bool:
        return not _OF_WAITING_JOBS.isdisjoint(self.given)

    def changed(self, changes: "JobSpec") -> "JobSpec":
        given = changes.given
        if given.keys() & {"memory_per_cpu", "memory_per_node"}:  # The one takes the other's place.
            given = {"memory_per_cpu": None, "memory_per_node": None} | given
        if changes.cpus_per_task and self.tres_per_task:  # sbatch gives that count in both members.
            per_task = re.sub(r"\bcpu=[0-9]+", f"cpu={changes.cpus_per_task}", self.tres_per_task)
            given.setdefault("tres_per_task", per_task)
        return replace(self, **given, inert={**self.inert, **changes.inert})
