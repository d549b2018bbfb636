"""What squeue, sinfo and scancel share besides formats: variables that stand for options, and lists of names."""

import re
import time
from collections.abc import Mapping

from pcs_emulator.slurm.cli import clusters
from pcs_emulator.slurm.cli.invocation import Invocation
from pcs_emulator.slurm.cli.options import CommandLine
from pcs_emulator.slurm.model.references import JobReference, read_reference

_MOST_NAMED_TASKS = 200_000


def with_variables(invocation: Invocation, line: CommandLine, options: Mapping[str, str]) -> CommandLine:
    """`options` are by their variables. The command line has the last word."""
    environment = invocation.environment
    implied = [(option, environment[variable]) for variable, option in options.items() if variable in environment]
    return CommandLine([*implied, *line.given], line.operands)


def listed(text: str | None) -> list[str]:
    return [name for name in (text or "").split(",") if name]


def listed_ids(text: str) -> list[str]:
    """A comma between brackets belongs to its id."""
    return re.findall(r"(?:[^,\[]+|\[[^]]*)+", text)


def read_ids(invocation: Invocation, ids: list[str], complaint: str) -> list[JobReference]:
    references = []
    task_count = 0
    for text in ids:
        job, dot, step = text.strip().partition(".")
        reference = read_reference(job)
        if not reference or (dot and not step):
            invocation.fail(f"{complaint} {text}")
        task_count += len(reference.indexes or ())
        if task_count > _MOST_NAMED_TASKS:
            invocation.fail(f"pcs-emulator takes the ids of at most {_MOST_NAMED_TASKS} tasks.")
        references.append(reference._replace(step=step))
    return references


def print_heading(invocation: Invocation, line: CommandLine) -> None:
    """What stands above the header."""
    clusters.require(invocation, line.last("clusters"))
    if line.has("noheader") or line.has("json"):
        return
    if line.has("long"):
        invocation.print(time.strftime("%a %b %d %H:%M:%S %Y", time.gmtime(invocation.now)))
    if line.has("clusters"):
        invocation.print(f"CLUSTER: {invocation.config.cluster_name}")
