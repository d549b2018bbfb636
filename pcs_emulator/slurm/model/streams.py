"""The files of a job's standard input, output and error."""

import re
from posixpath import join
from typing import NamedTuple

from pcs_emulator.slurm.model.job import BATCH_STEP, Job

_NO_INDEX = 4_294_967_294
_PLACEHOLDER = re.compile(r"%([0-9]{0,2})(.)")
_WIDEST = 10
_LONGEST_VALUE = 255


class StandardFiles(NamedTuple):
    input: str
    output: str
    error: str


class TaskPlace(NamedTuple):
    step: str
    rank: int
    node: str | None
    node_id: int


def patterns(job: Job) -> StandardFiles:
    spec = job.spec
    default = "slurm-%A_%a.out" if job.array else "slurm-%j.out"
    return StandardFiles(spec.standard_input or "", spec.standard_output or default, spec.standard_error or "")


def paths(job: Job) -> StandardFiles:
    first = next(iter(job.run.shares), None)
    place = TaskPlace(BATCH_STEP, 0, first.name if first else None, 0)
    directory = job.spec.directory or ""
    return StandardFiles(*(pattern and join(directory, expanded(pattern, job, place)) for pattern in patterns(job)))


def expanded(pattern: str, job: Job, place: TaskPlace) -> str:
    index = _NO_INDEX if job.index is None else job.index
    numbers = {"A": job.submission_id, "a": index, "J": job.id, "j": job.id, "n": place.node_id, "t": place.rank}
    texts = {"%": "%", "s": place.step, "u": job.user.name, "x": job.name}
    if place.node:
        texts["N"] = place.node

    def value(placeholder: re.Match[str]) -> str:
        width, letter = placeholder.groups()
        if letter not in numbers:
            return texts.get(letter, placeholder[0])[:_LONGEST_VALUE]
        step = f".{place.step}" if letter == "J" and place.step != BATCH_STEP else ""
        return str(numbers[letter]).zfill(min(int(width or 0), _WIDEST)) + step

    return _PLACEHOLDER.sub(value, pattern)
