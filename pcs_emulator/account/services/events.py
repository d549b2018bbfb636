"""A rule's targets."""

from pcs_emulator.account.exchange import Actions, Exchange
from pcs_emulator.kernel.errors import Refusal

_WAYS_TO_SHAPE = {"Input", "InputPath", "InputTransformer"}


def _check_targets(exchange: Exchange) -> None:
    for target in exchange.members["Targets"]:
        if len(target.keys() & _WAYS_TO_SHAPE) > 1:
            message = f"The target {target['Id']} may have only one of Input, InputPath and InputTransformer."
            raise Refusal("ValidationException", message)


ACTIONS: Actions = {"PutTargets": _check_targets}
