"""Lists of jobs, tasks and steps, such as `4,7_[1-3,5],9.batch`."""

import re
from collections.abc import Callable, Iterable
from typing import NoReturn

from pcs_emulator.slurm.cli.invocation import Invocation
from pcs_emulator.slurm.model.references import JobReference, read_reference

_MOST_NAMED_TASKS = 200_000


def split(text: str) -> list[str]:
    """A comma between brackets belongs to its id."""
    return re.findall(r"(?:[^,\[]+|\[[^]]*)+", text)


def read(
    invocation: Invocation, ids: Iterable[str], refuse: Callable[[str], NoReturn], steps: str | None = ".+"
) -> list[JobReference]:
    """`steps` is a pattern for what may follow a dot. `refuse` has the command's own words for a bad id."""
    references = []
    task_count = 0
    for text in ids:
        job, dot, step = text.strip().partition(".")
        reference = read_reference(job)
        has_bad_step = dot and not (steps and re.fullmatch(steps, step))
        if not reference or has_bad_step:
            refuse(text)
        task_count += len(reference.indexes or ())
        if task_count > _MOST_NAMED_TASKS:
            invocation.fail(f"pcs-emulator takes the ids of at most {_MOST_NAMED_TASKS} tasks.")
        references.append(reference._replace(step=step))
    return references
