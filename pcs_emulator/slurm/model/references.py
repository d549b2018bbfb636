"""How a request names jobs, and the tasks of an array."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from pcs_emulator.slurm.model.errors import Code, SlurmError
from pcs_emulator.slurm.model.job import Job
from pcs_emulator.slurm.model.states import JobState

_REFERENCE = re.compile(r"([1-9][0-9]{0,9})(?:_(?:\*|([0-9]{1,9})|\[([^]]+)\]|([0-9]{1,9}-[0-9:]{1,19})))?")
_RANGE = re.compile(r"([0-9]{1,9})(?:-([0-9]{1,9})(?::([1-9][0-9]{0,8}))?)?")
_MOST_INDEXES = 100_000


class JobReference(NamedTuple):
    """A job, a whole array, or some of its tasks."""

    job_id: int
    indexes: tuple[int, ...] | None = None  # In order.
    step: str = ""  # Only accounting minds it.


class SignalFailure(NamedTuple):
    """Why a job that a request named was left as it is."""

    job_id: int
    code: Code


def read_reference(text: str) -> JobReference | None:
    """Of `7`, `7_2`, `7_*` or `7_[1-3,5]`."""
    if not (match := _REFERENCE.fullmatch(text)):
        return None
    listed = match[2] or match[3] or match[4]
    if not listed:
        return JobReference(int(match[1]))
    indexes = _read_indexes(listed.partition("%")[0])
    return JobReference(int(match[1]), tuple(indexes)) if indexes else None


def read_array(text: str, size_limit: int) -> tuple[list[int], int]:
    """The indexes, and how many may run at once."""
    listed, _, limit = text.partition("%")
    indexes = _read_indexes(listed)
    if not indexes or indexes[-1] >= size_limit or not re.fullmatch("[0-9]{0,9}", limit):
        raise SlurmError(Code.ARRAY)
    return indexes, int(limit or 0)


def _read_indexes(text: str) -> list[int] | None:
    indexes: list[int] = []
    for part in text.split(","):
        if not (match := _RANGE.fullmatch(part)):
            return None
        numbers = range(int(match[1]), int(match[2] or match[1]) + 1, int(match[3] or 1))
        if not numbers or len(indexes) + len(numbers) > _MOST_INDEXES:
            return None
        indexes += numbers
    return sorted(set(indexes))


def admits(wanted: frozenset[str], *own: str) -> bool:
    """A filter that names nothing admits everything."""
    return not wanted or not wanted.isdisjoint(own)


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Jobs of the controller's. Each part that is given must match."""

    references: tuple[JobReference, ...] = ()
    accounts: frozenset[str] = frozenset()
    names: frozenset[str] = frozenset()
    nodes: frozenset[str] = frozenset()
    partitions: frozenset[str] = frozenset()
    qos: frozenset[str] = frozenset()
    reservations: frozenset[str] = frozenset()
    states: frozenset[JobState] = frozenset()
    uids: frozenset[str] = frozenset()
    users: frozenset[str] = frozenset()
    wckeys: frozenset[str] = frozenset()

    def matches(self, job: Job) -> bool:
        return (
            admits(self.accounts, job.billing.account)
            and admits(self.names, job.name)
            and admits(self.nodes, *(node.name for node in job.run.shares))
            and admits(self.partitions, *job.partitions)
            and admits(self.qos, job.billing.qos)
            and admits(self.reservations)
            and admits(self.states, *job.states)
            and admits(self.uids, str(job.user.uid), job.user.name)
            and admits(self.users, job.user.name)
            and admits(self.wckeys, job.billing.wckey.removeprefix("*"))
        )
