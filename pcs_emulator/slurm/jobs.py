"""What is stored about a job, an array and a dependency."""

import re
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

from pcs_emulator.kernel.timeline import Timer
from pcs_emulator.pcs.store.records import Instance, Node
from pcs_emulator.slurm import hostlist
from pcs_emulator.slurm.demand import Demand
from pcs_emulator.slurm.description import Members
from pcs_emulator.slurm.errors import Code, SlurmError
from pcs_emulator.slurm.placement import Share
from pcs_emulator.slurm.script import Script


class User(NamedTuple):
    name: str
    uid: int
    gid: int = 0
    is_sound: bool = True  # False if a part has the wrong type.

    @property
    def is_root(self) -> bool:
        return self.uid == 0


@dataclass(eq=False)
class Array:
    """Its waiting tasks are one job, which keeps the submitted id. Each task but the last splits off as it starts."""

    id: int
    waiting: deque[int]
    limit: int
    tasks: list["Job"] = field(default_factory=list)
    held_back: list["Job"] = field(default_factory=list)  # By the limit.
    running: int = 0
    unfinished: int = 1  # Of its jobs.
    has_started: bool = False
    has_failed: bool = False

    @property
    def is_at_its_limit(self) -> bool:
        return 0 < self.limit <= self.running

    @property
    def text(self) -> str:
        return hostlist.ranges(self.waiting) + (f"%{self.limit}" if self.limit else "")


def read_array(text: str, size_limit: int) -> tuple[list[int], int]:
    """The indexes, and how many may run at once."""
    listed, _, limit = text.partition("%")
    indexes: set[int] = set()
    budget = 4 * size_limit
    for part in listed.split(","):
        if not (match := re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9})(?::([1-9][0-9]{0,8}))?)?", part)):
            raise SlurmError(Code.ARRAY)
        some = range(int(match[1]), int(match[2] or match[1]) + 1, int(match[3] or 1))
        budget -= len(some)
        if not some or some[-1] >= size_limit or budget < 0 or len(some) > 100_000:
            raise SlurmError(Code.ARRAY)
        indexes.update(some)
    if not re.fullmatch("[0-9]{0,9}", limit):
        raise SlurmError(Code.ARRAY)
    return sorted(indexes), int(limit or 0)


class Condition(NamedTuple):
    kind: str
    target: "Job | Array | None"  # None for a singleton.
    text: str

    @property
    def is_met(self) -> bool | None:
        """None while that is open."""
        target = self.target
        assert target
        if self.kind == "after":
            return target.has_started or not target.unfinished or None
        if target.unfinished:
            return None
        return self.kind == "afterany" or target.has_failed == (self.kind == "afternotok")


@dataclass(eq=False, slots=True)
class Job:
    id: int
    user: User
    given: Members  # Its description, without the script and the environment.
    script: Script
    demand: Demand
    partitions: tuple[str, ...]
    time_limit: int | None  # In minutes.
    account: str
    qos: str
    submitted_at: float
    begins_at: float = 0
    array: Array | None = None
    index: int | None = None
    conditions: tuple[Condition, ...] = ()
    needs_any_condition: bool = False
    dependency: str = ""  # What it still waits for, as Slurm shows it.
    hold: str | None = None
    state: str = "PENDING"
    reason: str = "None"
    ticket: int = 0  # Set while it waits for nothing but nodes.
    timer: Timer | None = None
    shares: dict[Node, Share] = field(default_factory=dict)
    instances: list[Instance] = field(default_factory=list)  # Those that it ran on.
    booting: set[Node] = field(default_factory=set)
    started_at: float | None = None
    ended_at: float | None = None
    exit_code: int = 0
    signal: int | None = None
    plan: tuple[float, float, int] = (0, 0, 0)  # How long it needs, how long that takes here, and its exit code.
    restarts: int = 0
    killed_by: str = ""

    @property
    def name(self) -> str:
        return str(self.given.get("name", ""))

    @property
    def unfinished(self) -> bool:
        return self.ended_at is None

    @property
    def has_started(self) -> bool:
        return self.started_at is not None

    @property
    def has_failed(self) -> bool:
        return self.state != "COMPLETED"

    @property
    def states(self) -> list[str]:
        return [self.state, "CONFIGURING", "POWER_UP_NODE"] if self.booting else [self.state]

    @property
    def is_waiting_array(self) -> bool:
        return bool(self.array) and self.index is None

    @property
    def weight(self) -> int:
        """For how many jobs it counts."""
        return len(self.array.waiting) if self.array and self.index is None else 1
