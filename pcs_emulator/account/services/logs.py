"""Log delivery from a cluster."""

from pcs_emulator.account.exchange import Actions, Exchange
from pcs_emulator.account.moto.objects import delivery_source
from pcs_emulator.kernel.arn import Arn
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply, json_reply
from pcs_emulator.pcs.store.records import Cluster

_LOG_TYPES = ("PCS_JOBCOMP_LOGS", "PCS_SCALING_LOGS", "PCS_SCHEDULER_AUDIT_LOGS", "PCS_SCHEDULER_LOGS")
_UNAPPLIED_BY_DELIVERIES = {"fieldDelimiter", "recordFields", "s3DeliveryConfiguration"}


def _put_source(exchange: Exchange) -> Reply | None:
    given = exchange.members
    arn = given["resourceArn"]
    if Arn.parse(arn).service != "pcs":
        return None
    name = given["name"]
    log_type = given["logType"]
    if log_type not in _LOG_TYPES:
        raise Refusal("ValidationException", f"The logType of a PCS cluster must be one of {', '.join(_LOG_TYPES)}.")
    cluster = exchange.region.by_arn(arn)
    if not isinstance(cluster, Cluster):
        raise Refusal("ResourceNotFoundException", f"There is no PCS cluster {arn}.")
    if log_type == "PCS_SCHEDULER_AUDIT_LOGS" and cluster.view.scheduler.version < "25.11":
        exchange.state.unchecked.add("delivery", f"source {name}", "It gets nothing: audit logs need Slurm 25.11.")
    sources = exchange.backend("logs").delivery_sources
    if name in sources and arn not in sources[name].resource_arns:
        raise Refusal("ConflictException", f"The delivery source {name} belongs to another resource.")
    tags = given.get("tags") or (sources[name].tags if name in sources else None)
    sources[name] = delivery_source(exchange.scope, name, arn, log_type, tags)
    return json_reply({"deliverySource": sources[name].to_dict()})


def _create_delivery(exchange: Exchange) -> Reply:
    reply = exchange.proceed()
    if reply.status != 200:
        return reply
    given = exchange.members
    subject = f"the delivery from {given['deliverySourceName']}"
    for member in sorted(given.keys() & _UNAPPLIED_BY_DELIVERIES):
        exchange.state.unchecked.add("field", f"{member} of {subject}", "Records have the default fields and place.")
    return reply


def _put_destination(exchange: Exchange) -> Reply:
    reply = exchange.proceed()
    if reply.status != 200:
        return reply
    given = exchange.members
    subject = f"destination {given['name']}"
    if given.get("outputFormat", "json") != "json":
        exchange.state.unchecked.add("field", f"outputFormat of the {subject}", "Records are always JSON.")
    return reply


ACTIONS: Actions = {
    "CreateDelivery": _create_delivery,
    "PutDeliveryDestination": _put_destination,
    "PutDeliverySource": _put_source,
}
