"""The public parameters that name images, and commands."""

from pcs_emulator.account.exchange import Actions, Exchange
from pcs_emulator.account.moto import amis
from pcs_emulator.account.services.ssm import commands


def _publish_if_named(exchange: Exchange, *names: str) -> None:
    # A name may be an ARN, whose first step ends in "parameter".
    if any(name.split("/")[1:3] == ["aws", "service"] for name in names):
        amis.publish_parameters(exchange.backend("ssm"), exchange.scope)


ACTIONS: Actions = {
    "DescribeInstanceInformation": commands.describe_instances,
    "GetParameter": lambda exchange: _publish_if_named(exchange, exchange.members["Name"]),
    "GetParameters": lambda exchange: _publish_if_named(exchange, *exchange.members["Names"]),
    "GetParametersByPath": lambda exchange: _publish_if_named(exchange, exchange.members["Path"]),
    "ListCommandInvocations": commands.list_invocations,
    "SendCommand": commands.send,
}
