"""Handing reports to moto's services: as of their own time, and so that one receiver's refusal spoils nothing else."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any

from pcs_emulator.account.moto.objects import moment
from pcs_emulator.account.moto.patching import is_fault_of_patch, list_unchecked, setting
from pcs_emulator.account.moto.space import backends_of
from pcs_emulator.kernel.arn import Arn

# Of the report that is being handed over. That may be long after, and moto would stamp it with the wall clock.
reported_time: ContextVar[float | None] = ContextVar("reported_time", default=None)
skips_counts: ContextVar[bool] = ContextVar("skips_counts", default=False)  # Of the messages in a queue.

_SERVED_BY_TOPICS = ("http", "https", "lambda", "sqs")
_SERVED_BY_FIREHOSE = {"ExtendedS3", "HttpEndpoint", "S3"}


class NoReceiver(Exception):
    pass


def as_of(time: float) -> AbstractContextManager[None]:
    return setting(reported_time, time)


@contextmanager
def delivering(receiver: str, what: str) -> Iterator[None]:
    """On AWS nobody hears of a delivery that fails. Here it is listed."""
    try:
        yield
    except Exception as error:  # moto refuses with exceptions of every kind.
        if is_fault_of_patch(error):
            raise
        cause = getattr(error, "message", "") or str(error) or type(error).__name__
        list_unchecked("delivery", receiver, f"{what} was dropped: {cause:.300}")


def backend_of(arn: Arn) -> Any:
    return backends_of(arn.service)[arn.account][arn.region]


def publish(topic: str, message: str, subject: str | None = None) -> None:
    sns = backend_of(Arn.parse(topic))
    if topic not in sns.topics:
        raise NoReceiver("The topic does not exist.")
    sns.publish(message, arn=topic, subject=subject)


def put_log_event(group_arn: Arn, stream: str, time: float, message: str) -> None:
    logs = backend_of(group_arn)
    if not (group := logs.groups.get(group_arn.name)):
        raise NoReceiver("The log group does not exist.")
    for metric_filter in logs.filters.get_matching_filters(log_group_name=group.name):
        list_unchecked("setting", f"metric filter {metric_filter['filterName']}", "It makes no metric.")
    if stream not in group.streams:
        group.create_log_stream(stream)
    group.streams[stream].put_log_events([{"timestamp": int(time * 1000), "message": message}])


def put_into_firehose(stream_arn: Arn, records: list[str]) -> None:
    firehose = backend_of(stream_arn)
    if not (stream := firehose.delivery_streams.get(stream_arn.name)):
        raise NoReceiver("The Firehose stream does not exist.")
    (destination, *_) = stream.destinations
    if destination.keys() - _SERVED_BY_FIREHOSE - {"destination_id"}:
        raise NoReceiver("Firehose delivers only to a bucket or over HTTP here.")
    _list_unapplied(stream, destination.get("ExtendedS3") or destination.get("S3") or {})
    firehose.put_record_batch(stream_arn.name, [{"Data": record.encode()} for record in records])


def _list_unapplied(stream: Any, bucket: dict[str, Any]) -> None:
    names = [name for name, value in bucket.items() if isinstance(value, dict) and value.get("Enabled")]
    if bucket.get("CompressionFormat", "UNCOMPRESSED") != "UNCOMPRESSED":
        names.append("CompressionFormat")
    if "!{" in bucket.get("Prefix", ""):
        names.append("Prefix")
    for name in names:
        subject = f"{name} of the Firehose stream {stream.delivery_stream_name}"
        list_unchecked("field", subject, "Records are stored as they come, under the prefix as it is written.")


def dated_now(original: Any) -> Any:
    return moment(reported_time.get() or 0)


def dated_text(original: Any, time: Any = None) -> Any:
    return original(time or dated_now(None))


def notify_subscriber(original: Any, subscription: Any, *arguments: Any, **options: Any) -> None:
    """moto gives up on a topic's other subscribers when one fails."""
    with delivering(subscription.endpoint, f"A notification from {subscription.topic.name}"):
        if subscription.protocol not in _SERVED_BY_TOPICS:
            raise NoReceiver(f"The emulator serves no subscriber by {subscription.protocol}.")
        original(subscription, *arguments, **options)


def without_counting(original: Any, *arguments: Any, **options: Any) -> Any:
    """For speed alone, but needed: moto counts all of a queue's messages for each that comes or goes, to no end."""
    with setting(skips_counts, True):
        return original(*arguments, **options)
