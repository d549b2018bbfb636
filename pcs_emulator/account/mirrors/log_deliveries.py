"""Log records on their way to log groups, buckets and Firehose."""

import gzip
import json
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple

from pcs_emulator.account.moto import reporting
from pcs_emulator.account.moto.objects import bucket_owner
from pcs_emulator.account.moto.space import Space
from pcs_emulator.account.reports import log_places, log_records
from pcs_emulator.account.reports.log_places import Log
from pcs_emulator.kernel.arn import Arn
from pcs_emulator.pcs.store.facts import JobChanged, NodeChanged
from pcs_emulator.pcs.store.records import Cluster

_LOST = "A log record"


class _Batch(NamedTuple):
    """The records that go into one object."""

    destination: str
    cluster: Cluster
    log: Log
    hour: int


class _Written(NamedTuple):
    time: float
    text: str


class LogDeliveries:
    def __init__(self, space: Space) -> None:
        self._space = space
        self._batches: defaultdict[_Batch, list[_Written]] = defaultdict(list)
        self._objects = count(1)

    def take(self, fact: NodeChanged | JobChanged) -> None:
        """A log group gets its records at once, and the others at `flush`."""
        cluster = log_records.cluster_of(fact)
        deliveries = list(self._deliveries(cluster))
        records = list(log_records.records(fact)) if deliveries else []
        for delivery, log_type, destination in deliveries:
            for record in records:
                if record.log.type == log_type:
                    fields = {name: record.fields[name] for name in delivery.record_fields if name in record.fields}
                    batch = _Batch(destination, cluster, record.log, int(fact.time // 3600))
                    self._add(batch, _Written(fact.time, json.dumps(fields)))

    def _deliveries(self, cluster: Cluster) -> Iterator[tuple[Any, str, str]]:
        """Each from the cluster, with its type of log and the ARN of what receives it."""
        if not (logs := self._space.existing("logs", cluster.region.scope)):
            return
        for delivery in logs.deliveries.values():
            source = logs.delivery_sources.get(delivery.delivery_source_name)
            destination = logs.delivery_destinations.get(Arn.parse(delivery.delivery_destination_arn).name)
            if source and destination and cluster.view.arn in source.resource_arns:
                yield (
                    delivery,
                    source.log_type,
                    destination.delivery_destination_configuration["destinationResourceArn"],
                )

    def _add(self, batch: _Batch, line: _Written) -> None:
        receiver = Arn.parse(batch.destination)
        if receiver.service != "logs":
            self._batches[batch].append(line)
            return
        with reporting.delivering(batch.destination, _LOST):
            reporting.put_log_event(receiver, log_places.stream(batch.cluster, batch.log), line.time, line.text)

    def flush(self) -> None:
        batches = list(self._batches.items())
        self._batches.clear()
        for batch, lines in batches:
            receiver = Arn.parse(batch.destination)
            texts = [f"{line.text}\n" for line in lines]
            with reporting.as_of(lines[-1].time), reporting.delivering(batch.destination, _LOST):
                if receiver.service == "firehose":
                    reporting.put_into_firehose(receiver, texts)
                else:
                    self._store(batch, receiver, texts)

    def _store(self, batch: _Batch, receiver: Arn, texts: list[str]) -> None:
        bucket, _, prefix = receiver.name.partition("/")
        if not (s3 := bucket_owner(self._space, bucket)):
            raise reporting.NoReceiver("The bucket does not exist.")
        # Counted, so that an hour's keys sort as its records came.
        key = log_places.key(batch.cluster, batch.log, batch.hour * 3600, f"{next(self._objects):08x}")
        s3.put_object(bucket, f"{prefix.rstrip('/')}/{key}".lstrip("/"), gzip.compress("".join(texts).encode()))
