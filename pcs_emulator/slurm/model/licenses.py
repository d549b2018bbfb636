"""How many of each license the running jobs hold. No job waits for one, so that may be more than there are."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from pcs_emulator.slurm.model.config import Config
from pcs_emulator.slurm.model.job import Job
from pcs_emulator.slurm.model.states import JobState


class LicenseCount(NamedTuple):
    name: str
    total: int
    used: int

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


def count_licenses(config: Config, jobs: Iterable[Job]) -> list[LicenseCount]:
    used: Counter[str] = Counter()
    for job in jobs:
        used.update(held_by(job))
    return [LicenseCount(name, total, used[name]) for name, total in config.licenses.items()]
