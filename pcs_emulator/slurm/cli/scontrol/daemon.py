"""The commands for the controller itself."""

from pcs_emulator.slurm.cli.scontrol.request import ControlRequest
from pcs_emulator.slurm.model.errors import SlurmError

HOST = "slurmctld-primary"
_RULE = "*" * 41


def status(is_up: bool) -> str:
    return f"Slurmctld(primary) at {HOST} is {'UP' if is_up else 'DOWN'}"


def ping(request: ControlRequest) -> None:
    request.check_count(most=0)
    invocation = request.invocation
    try:
        request.reach()
    except SlurmError:
        invocation.print(status(is_up=False))
        if invocation.user.is_superuser:
            invocation.print(_RULE, "** RESTORE SLURMCTLD DAEMON TO SERVICE **", _RULE)
        invocation.quit(1)
    invocation.print(status(is_up=True))


def reconfigure(request: ControlRequest) -> None:
    request.check_count(most=0)
    with request.failing_as("slurm_reconfigure error"):
        request.reach().reconfigure(request.invocation.user)


def version(request: ControlRequest) -> None:
    request.check_count(most=0)
    request.invocation.print(f"slurm {request.invocation.config.release.full_name}")


def refuse_token(request: ControlRequest) -> None:
    request.invocation.fail("AWS PCS does not support scontrol token. Sign a token with the cluster's JWT key.")
