"""The public parameters that name images, and commands."""

from pcs_emulator.account.corrections import commands
from pcs_emulator.account.exchange import Exchange
from pcs_emulator.kernel.wire import Reply

_READS = {"GetParameter": "Name", "GetParameters": "Names", "GetParametersByPath": "Path"}


def serve(exchange: Exchange) -> Reply:
    if member := _READS.get(exchange.action):
        given = exchange.members[member]
        names = given if isinstance(given, list) else [given]
        # A name may be an ARN, whose first step ends in "parameter".
        if any(name.split("/")[1:3] == ["aws", "service"] for name in names):
            from pcs_emulator.account import images

            images.publish_parameters(exchange.backend("ssm"), exchange.scope)
    return commands.ACTIONS.get(exchange.action, Exchange.proceed)(exchange)
