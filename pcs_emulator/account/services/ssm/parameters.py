"""Parameter Store's public parameters, and a command's references to any of its parameters."""

import re
from contextlib import suppress
from functools import partial

from pcs_emulator.account.exchange import Exchange
from pcs_emulator.account.moto import amis
from pcs_emulator.kernel.errors import Refusal

_REFERENCE = re.compile(r"\{\{ *ssm:([\w./:-]+) *\}\}")


def publish_if_named(exchange: Exchange, *names: str) -> None:
    # A name may be an ARN, whose first step ends in "parameter".
    if any(name.split("/")[1:3] == ["aws", "service"] for name in names):
        amis.publish_parameters(exchange.backend("ssm"), exchange.scope)


def resolved(exchange: Exchange, text: str) -> str:
    """With the value in place of each `{{ssm:NAME}}`."""
    return _REFERENCE.sub(partial(_value, exchange), text)


def _value(exchange: Exchange, reference: re.Match[str]) -> str:
    name = reference[1]
    publish_if_named(exchange, name)
    parameter = None
    with suppress(Refusal), exchange.calling_moto():  # moto raises for a version that is missing.
        parameter = exchange.backend("ssm").get_parameter(name)
    if not parameter:
        raise Refusal("InvalidParameters", f"Parameter Store has no parameter {name:.200}.")
    if parameter.parameter_type == "SecureString":
        raise Refusal("InvalidParameters", f"A command cannot refer to the SecureString {name:.200}.")
    return str(parameter.value)
