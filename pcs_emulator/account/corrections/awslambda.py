"""Functions that queues, topics, buckets and rules would have moto run in Docker."""

import logging
from typing import Any

from moto.awslambda.models import LambdaFunction

from pcs_emulator.account.exchange import Exchange
from pcs_emulator.account.moto.patching import current_space, patches
from pcs_emulator.kernel.log import log_line

serve = Exchange.proceed


@patches(LambdaFunction)
def _invoke_lambda(original: Any, function: Any, event: Any = None) -> Any:
    if (space := current_space.get()) and space.private is None:  # Under a mock, moto's own configuration decides.
        return original(function, event)
    log_line(logging.WARNING, f"The function {function.function_name} was not invoked: the emulator runs none.")
    return "", False, ""
