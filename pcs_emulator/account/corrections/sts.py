"""A node's identity."""

from pcs_emulator.account.exchange import Exchange
from pcs_emulator.wire import Reply


def serve(exchange: Exchange) -> Reply:
    caller = exchange.caller
    if exchange.action != "GetCallerIdentity" or not (caller.instance_id and caller.identity_arn):
        return exchange.proceed()
    return exchange.reply(Arn=caller.arn, UserId=f"AROAPCSNODE:{caller.instance_id}", Account=caller.scope.account)
