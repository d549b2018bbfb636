"""Long polls. moto would wait with the lock held, so it only looks, and the router does the waiting."""

from contextvars import ContextVar
from typing import Any

from moto.sqs.models import SQSBackend

from pcs_emulator.account.exchange import Exchange
from pcs_emulator.account.moto.patching import patches
from pcs_emulator.kernel.wire import Reply

_exchange: ContextVar[Exchange] = ContextVar("exchange")


def serve(exchange: Exchange) -> Reply:
    token = _exchange.set(exchange)
    try:
        return exchange.proceed()
    finally:
        _exchange.reset(token)


@patches(SQSBackend)
def receive_message(original: Any, sqs: Any, queue_name: str, count: int, seconds: int, *rest: Any) -> Any:
    messages = original(sqs, queue_name, count, 0, *rest)
    if seconds and not messages:
        queue = sqs.get_queue(queue_name)
        _exchange.get().wait = seconds, lambda: bool(queue.messages)
    return messages
