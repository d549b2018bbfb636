"""Route 53's records."""

from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.language.schemas import Properties
from pcs_emulator.cloudformation.providers.base import Order, Provider

_IDENTIFYING = {"Name", "SetIdentifier", "Type"}
_DROPPED = {"CidrRoutingConfig", "Comment", "GeoProximityLocation"}


class RecordSetProvider(Provider):
    type = "AWS::Route53::RecordSet"
    trusts_ids = True

    async def create(self, order: Order) -> None:
        _change(order, "CREATE", order.properties)
        order.id = order.properties["Name"]
        order.note_unapplied(order.changed & _DROPPED)

    async def update(self, order: Order) -> None:
        _change(order, "UPSERT", order.properties)
        if order.changed & _IDENTIFYING and _is_there(order, order.old):
            _change(order, "DELETE", order.old)
        order.id = order.properties["Name"]
        order.note_unapplied(order.changed & _DROPPED)

    async def delete(self, order: Order) -> None:
        if _is_there(order, order.properties):
            _change(order, "DELETE", order.properties)


def _change(order: Order, action: str, given: Properties) -> None:
    record = given | {"ResourceRecords": [{"Value": value} for value in given.get("ResourceRecords", [])] or None}
    changes = [{"Action": action, "ResourceRecordSet": record}]
    members = {"HostedZoneId": _zone_id(order, given), "ChangeBatch": {"Changes": changes}}
    order.client.call("route53", "ChangeResourceRecordSets", members)


def _is_there(order: Order, given: Properties) -> bool:
    """Route 53 has no error of its own for a record that has gone."""
    members = {"HostedZoneId": _zone_id(order, given), "StartRecordName": given["Name"]}
    records = order.client.call("route53", "ListResourceRecordSets", members)["ResourceRecordSets"]
    return _identity(given) in map(_identity, records)


def _identity(record: Properties) -> tuple[str, str, str | None]:
    return record["Name"].rstrip(".").lower(), record["Type"], record.get("SetIdentifier")


def _zone_id(order: Order, given: Properties) -> str:
    if "HostedZoneId" in given:
        return str(given["HostedZoneId"])
    name = given.get("HostedZoneName", "")
    for zone in order.client.call("route53", "ListHostedZones", {})["HostedZones"]:
        if zone["Name"].rstrip(".") == name.rstrip("."):
            return str(zone["Id"])
    raise ResourceError(f"The account has no hosted zone named '{name}'.", "NotFound")
