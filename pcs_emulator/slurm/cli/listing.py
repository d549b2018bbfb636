"""What squeue, sinfo and scancel share besides formats: variables that stand for options, and lists of names."""

from collections.abc import Mapping

from pcs_emulator.slurm.cli import clusters, words
from pcs_emulator.slurm.cli.invocation import Invocation
from pcs_emulator.slurm.cli.options import CommandLine
from pcs_emulator.slurm.model import hostlist
from pcs_emulator.slurm.model.errors import SlurmError


def with_variables(invocation: Invocation, line: CommandLine, options: Mapping[str, str]) -> CommandLine:
    """`options` are by their variables. The command line has the last word."""
    environment = invocation.environment
    implied = [(option, environment[variable]) for variable, option in options.items() if variable in environment]
    return CommandLine([*implied, *line.given], line.operands)


def listed(text: str | None) -> list[str]:
    return [name for name in (text or "").split(",") if name]


def listed_nodes(invocation: Invocation, text: str, complaint: str) -> list[str]:
    try:
        return hostlist.expand(text)
    except SlurmError:
        invocation.fail(complaint)


def print_heading(invocation: Invocation, line: CommandLine) -> None:
    """What stands above the header."""
    clusters.require(invocation, line.last("clusters"))
    if line.has("noheader") or line.has("json"):
        return
    if line.has("long"):
        invocation.print(words.formatted(invocation, invocation.now, "%a %b %d %H:%M:%S %Y"))
    if line.has("clusters"):
        invocation.print(f"CLUSTER: {invocation.config.cluster_name}")
