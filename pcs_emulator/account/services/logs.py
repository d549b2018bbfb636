"""Log delivery from a cluster."""

from pcs_emulator.account.exchange import Actions, Exchange
from pcs_emulator.account.moto.objects import delivery_source
from pcs_emulator.account.reports.log_places import AUDIT
from pcs_emulator.account.reports.log_records import FIELDS
from pcs_emulator.kernel.arn import Arn
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply, json_reply
from pcs_emulator.pcs.store.records import Cluster
from pcs_emulator.slurm.model.releases import RELEASES


def _put_source(exchange: Exchange) -> Reply | None:
    given = exchange.members
    arn = given["resourceArn"]
    if Arn.parse(arn).service != "pcs":
        return None
    name = given["name"]
    log_type = given["logType"]
    if log_type not in FIELDS:
        raise Refusal("ValidationException", f"The logType of a PCS cluster must be one of {', '.join(FIELDS)}.")
    cluster = exchange.region.by_arn(arn)
    if not isinstance(cluster, Cluster):
        raise Refusal("ResourceNotFoundException", f"There is no PCS cluster {arn}.")
    if log_type == AUDIT and not RELEASES[cluster.view.scheduler.version].has_audit_log:
        exchange.state.unchecked.add("delivery", f"source {name}", "It gets nothing: audit logs need Slurm 25.11.")
    sources = exchange.backend("logs").delivery_sources
    if name in sources and arn not in sources[name].resource_arns:
        raise Refusal("ConflictException", f"The delivery source {name} belongs to another resource.")
    tags = given.get("tags") or (sources[name].tags if name in sources else None)
    sources[name] = delivery_source(exchange.scope, name, arn, log_type, tags)
    return json_reply({"deliverySource": sources[name].to_dict()})


def _create_delivery(exchange: Exchange) -> Reply | None:
    """moto would describe it with CloudFront's fields and path."""
    given = exchange.members
    logs = exchange.backend("logs")
    source = logs.delivery_sources.get(given["deliverySourceName"])
    if not (source and source.log_type in FIELDS):
        return None
    known = FIELDS[source.log_type]
    fields = given.get("recordFields") or list(known)
    place = given.get("s3DeliveryConfiguration")
    destination = logs.delivery_destinations.get(Arn.parse(given["deliveryDestinationArn"]).name)
    if not place and destination and destination.delivery_destination_type == "S3":
        place = {"enableHiveCompatiblePath": False}
    reply = exchange.proceed(recordFields=fields, s3DeliveryConfiguration=place)
    if reply.status != 200:
        return reply
    unapplied = [name for name, value in (place or {}).items() if value]
    unapplied += [f"the record field {name}" for name in fields if name not in known]
    if given.get("fieldDelimiter"):
        unapplied.append("fieldDelimiter")
    for name in unapplied:
        subject = f"{name} of the delivery from {source.name}"
        exchange.state.unchecked.add("field", subject, "Records are JSON with PCS's fields, at the default keys.")
    return reply


def _check_source_is_unused(exchange: Exchange) -> None:
    name = exchange.members["name"]
    if any(delivery.delivery_source_name == name for delivery in exchange.backend("logs").deliveries.values()):
        raise Refusal("ConflictException", f"The delivery source {name} has a delivery. Delete that first.")


def _check_destination_is_unused(exchange: Exchange) -> None:
    name = exchange.members["name"]
    deliveries = exchange.backend("logs").deliveries.values()
    if any(Arn.parse(delivery.delivery_destination_arn).name == name for delivery in deliveries):
        raise Refusal("ConflictException", f"The delivery destination {name} has a delivery. Delete that first.")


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
    "DeleteDeliveryDestination": _check_destination_is_unused,
    "DeleteDeliverySource": _check_source_is_unused,
    "PutDeliveryDestination": _put_destination,
    "PutDeliverySource": _put_source,
}
