"""Long polls, and a queue's policy."""

from typing import Any

from pcs_emulator.account.exchange import Actions, Exchange, LongPoll
from pcs_emulator.kernel.wire import Reply

_LONGEST_WAIT = 20


def _queue(exchange: Exchange) -> Any:
    return exchange.backend("sqs").queues.get(exchange.members["QueueUrl"].rpartition("/")[2])


def _set_attributes(exchange: Exchange) -> Reply | None:
    """moto would take the policy away when any other attribute is set."""
    queue = _queue(exchange)
    if not queue or "Policy" in exchange.members["Attributes"]:
        return None
    policy = queue.policy
    reply = exchange.proceed()
    queue.policy = policy
    return reply


def _receive(exchange: Exchange) -> Reply | None:
    """moto would wait with the lock held, so it only looks, and the gateway does the waiting."""
    queue = _queue(exchange)
    if not queue:
        return None
    seconds = exchange.members.get("WaitTimeSeconds", int(queue.receive_message_wait_time_seconds))
    if not 0 < seconds <= _LONGEST_WAIT:
        return None

    def look_again() -> Reply | None:
        if not queue.messages:
            return None
        reply = exchange.proceed(WaitTimeSeconds=0)
        return None if _is_empty(reply) else reply

    first = exchange.proceed(WaitTimeSeconds=0)
    if _is_empty(first):
        exchange.wait = LongPoll(seconds, look_again)
    return first


def _is_empty(reply: Reply) -> bool:
    return reply.status == 200 and b"ReceiptHandle" not in reply.body  # In JSON or in XML.


ACTIONS: Actions = {"ReceiveMessage": _receive, "SetQueueAttributes": _set_attributes}
