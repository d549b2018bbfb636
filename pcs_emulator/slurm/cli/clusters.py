"""The option --clusters, for which a command asks the accounting database. It knows this cluster alone."""

from pcs_emulator.slurm.cli.invocation import Invocation

_ADVICE = "Use 'sacctmgr list clusters' to see available clusters."


def can_reach(invocation: Invocation, names: str) -> bool:
    """It says why not. The command then ends in its own way."""
    config = invocation.config
    listed = names.split(",")
    if not config.has_accounting:
        invocation.log_error("Problem talking to database")
    elif "all" not in listed:
        for name in listed:
            if name != config.cluster_name:
                invocation.log_error(f"No cluster '{name}' known by database.")
    if config.has_accounting and {"all", config.cluster_name}.intersection(listed):
        return True
    if names == "all":
        invocation.log_error("No clusters can be reached now. Contact your admin to resolve the problem.")
    else:
        invocation.log_error(f"'{names}' can't be reached now, or it is an invalid entry for --cluster.  {_ADVICE}")
    return False


def require(invocation: Invocation, names: str | None) -> None:
    if names is not None and not can_reach(invocation, names):
        invocation.fatal("Could not get cluster information")
