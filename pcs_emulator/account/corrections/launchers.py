"""AccountClient that launch instances from moto's default images."""

from contextlib import suppress

from pcs_emulator.account import images
from pcs_emulator.account.exchange import Exchange
from pcs_emulator.kernel.wire import Reply


def serve(exchange: Exchange) -> Reply:
    with suppress(KeyError):  # moto refuses a region that it does not know.
        images.ec2_backend(exchange.space, exchange.scope, with_default_images=True)
    return exchange.proceed()
