"""Licenses, and how many the running jobs hold. No job waits for one, so that may be more than there are."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Mapping
from typing import NamedTuple

from pcs_emulator.slurm.model.job import Job
from pcs_emulator.slurm.model.states import JobState


class RemoteLicense(NamedTuple):
    """One that the accounting database keeps, as a resource."""

    name: str
    server: str
    count_served: int = 0
    allowed: int | None = None  # The cluster's part, in percent. None if the cluster has no part in it.
    is_absolute: bool = False  # The cluster's part is a count.
    description: str = ""
    server_type: str = ""

    @property
    def label(self) -> str:
        """As jobs name it."""
        return f"{self.name}@{self.server}"

    @property
    def total(self) -> int:
        allowed = self.allowed or 0
        return allowed if self.is_absolute else self.count_served * allowed // 100

    @property
    def is_overallocated(self) -> bool:
        return (self.allowed or 0) > (self.count_served if self.is_absolute else 100)


class LicenseCount(NamedTuple):
    name: str
    total: int
    used: int
    is_remote: bool

    @property
    def free(self) -> int:
        return max(0, self.total - self.used)


def held_by(job: Job) -> Counter[str]:
    """Of alternatives, it has the first."""
    held: Counter[str] = Counter()
    if job.spec.licenses and job.state is JobState.RUNNING:
        for name, count in re.findall("([^,:]+):?([0-9]*)", job.spec.licenses.lower().partition("|")[0]):
            held[name] += int(count or 1)
    return held


def count_licenses(totals: Mapping[str, int], remote: Container[str], jobs: Iterable[Job]) -> list[LicenseCount]:
    used: Counter[str] = Counter()
    for job in jobs:
        used.update(held_by(job))
    return [LicenseCount(name, total, used[name], name in remote) for name, total in totals.items()]
