"""The public parameters that name images, and Run Command."""

from pcs_emulator.account import model_limits
from pcs_emulator.account.exchange import Actions
from pcs_emulator.account.services.ssm import commands, information, listings
from pcs_emulator.account.services.ssm.parameters import publish_if_named

_RUN_COMMAND: Actions = {
    "CancelCommand": commands.cancel,
    "DescribeInstanceInformation": information.describe,
    "GetCommandInvocation": listings.get_invocation,
    "ListCommandInvocations": listings.list_invocations,
    "ListCommands": listings.list_commands,
    "SendCommand": commands.send,
}

ACTIONS: Actions = {
    "*": model_limits.checking(*_RUN_COMMAND, code="ValidationException"),
    "GetParameter": lambda exchange: publish_if_named(exchange, exchange.members["Name"]),
    "GetParameters": lambda exchange: publish_if_named(exchange, *exchange.members["Names"]),
    "GetParametersByPath": lambda exchange: publish_if_named(exchange, exchange.members["Path"]),
    **_RUN_COMMAND,
}
