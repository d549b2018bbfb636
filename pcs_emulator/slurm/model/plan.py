"""When and where a waiting job is expected to start."""

from typing import NamedTuple

from pcs_emulator.pcs.store.records import Node
from pcs_emulator.slurm.model.job import YEAR_IN_MINUTES, Job


class ExpectedStart(NamedTuple):
    time: float
    nodes: tuple[Node, ...] = ()  # Empty if it is too far off for any to be set aside.


Plan = dict[Job, ExpectedStart]


def latest_end(job: Job, start: float) -> float:
    return start + (job.time_limit or YEAR_IN_MINUTES) * 60
