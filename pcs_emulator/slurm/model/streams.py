"""The files of a job's standard input, output and error."""

import re
from posixpath import join
from typing import NamedTuple

from pcs_emulator.slurm.model.job import Job

_NO_INDEX = 4_294_967_294
_PLACEHOLDER = re.compile(r"%([0-9]{0,2})(.)")
_WIDEST = 10
_LONGEST_VALUE = 255


class StandardFiles(NamedTuple):
    input: str
    output: str
    error: str


def patterns(job: Job) -> StandardFiles:
    spec = job.spec
    default = "slurm-%A_%a.out" if job.array else "slurm-%j.out"
    return StandardFiles(spec.standard_input or "", spec.standard_output or default, spec.standard_error or "")


def paths(job: Job) -> StandardFiles:
    index = _NO_INDEX if job.index is None else job.index
    numbers = {"A": job.submission_id, "a": index, "J": job.id, "j": job.id, "n": 0, "t": 0}
    texts = {"%": "%", "s": "batch", "u": job.user.name, "x": job.name}
    if first := next(iter(job.run.shares), None):
        texts["N"] = first.name

    def value(placeholder: re.Match[str]) -> str:
        width, letter = placeholder.groups()
        if letter in numbers:
            return str(numbers[letter]).zfill(min(int(width or 0), _WIDEST))
        return texts.get(letter, placeholder[0])[:_LONGEST_VALUE]

    directory = job.spec.directory or ""
    return StandardFiles(*(pattern and join(directory, _PLACEHOLDER.sub(value, pattern)) for pattern in patterns(job)))
