"""Host lists, which scontrol folds and unfolds without the controller."""

from pcs_emulator.slurm.cli.scontrol.request import ControlRequest
from pcs_emulator.slurm.model import hostlist
from pcs_emulator.slurm.model.errors import SlurmError

_MOST_NAMES = 65_536


def unfold(request: ControlRequest, text: str | None) -> None:
    environment = request.invocation.environment
    if text is None:
        text = environment.get("SLURM_JOB_NODELIST", environment.get("SLURM_NODELIST"))
    if text is None:
        request.invocation.log_error("host list is empty")  # Slurm exits with 0 all the same.
    else:
        request.invocation.print(*_names(request, text))


def fold(request: ControlRequest, text: str | None) -> None:
    request.invocation.print(hostlist.compress_names(_names_to_fold(request, text)))


def fold_sorted(request: ControlRequest, text: str | None) -> None:
    request.invocation.print(hostlist.compress_names(hostlist.in_order(_names_to_fold(request, text))))


def _names_to_fold(request: ControlRequest, text: str | None) -> list[str]:
    if text is None:
        request.abort("invalid encode argument")
    if text.startswith("/") or text == "-":
        request.invocation.refuse_lacking("host lists that are read from a file")
    return _names(request, text)


def _names(request: ControlRequest, text: str) -> list[str]:
    try:
        return hostlist.expand(text, _MOST_NAMES)
    except SlurmError as error:
        request.abort(*filter(None, [f"Invalid hostlist: {text}", error.description]))
