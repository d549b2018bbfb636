"""Route 53's records."""

from typing import NamedTuple

from pcs_emulator.cloudformation.errors import ResourceError, already_exists
from pcs_emulator.cloudformation.language.schemas import Properties
from pcs_emulator.cloudformation.providers.base import Order, Provider
from pcs_emulator.cloudformation.providers.reading import all_pages

_DROPPED = {"CidrRoutingConfig", "Comment", "GeoProximityLocation"}


class _RecordKey(NamedTuple):
    zone_id: str
    name: str
    type: str
    set_identifier: str | None


class RecordSetProvider(Provider):
    """The resource keeps the records that it has made, so that it never changes or deletes anybody else's."""

    type = "AWS::Route53::RecordSet"
    trusts_ids = True

    def records(self, properties: Properties) -> list[Properties]:
        return [properties]

    def reference(self, order: Order) -> str:
        return str(order.properties["Name"])

    async def create(self, order: Order) -> None:
        order.resource.kept = {}
        await self.update(order)

    async def update(self, order: Order) -> None:
        own: dict[_RecordKey, Properties] = order.resource.kept
        wanted = {_key(_zone_id(order, record), record): record for record in self.records(order.properties)}
        for key in wanted:
            if key not in own and _is_there(order, key):
                raise already_exists(self.type, f"{key.name}|{key.type}")
        for key, record in wanted.items():
            if own.get(key) != record:
                _change(order, "UPSERT", key, record)
                own[key] = record
                order.id = self.reference(order)
                order.note_unapplied(record.keys() & _DROPPED)
        order.id = self.reference(order)
        order.attributes["Id"] = order.id
        _remove(order, [key for key in own if key not in wanted])

    async def delete(self, order: Order) -> None:
        _remove(order, list(order.resource.kept))


class RecordSetGroupProvider(RecordSetProvider):
    type = "AWS::Route53::RecordSetGroup"

    def records(self, properties: Properties) -> list[Properties]:
        shared = {name: value for name, value in properties.items() if name != "RecordSets"}
        return [shared | record for record in properties.get("RecordSets", [])]

    def reference(self, order: Order) -> str:
        return order.id or order.new_name(64)


def _remove(order: Order, keys: list[_RecordKey]) -> None:
    for key in keys:
        if _is_there(order, key):  # Route 53 has no error of its own for a record that has gone.
            _change(order, "DELETE", key, order.resource.kept[key])
        del order.resource.kept[key]


def _change(order: Order, action: str, key: _RecordKey, given: Properties) -> None:
    record = given | {"ResourceRecords": [{"Value": value} for value in given.get("ResourceRecords", [])] or None}
    if "AliasTarget" in given:
        record["AliasTarget"] = {"EvaluateTargetHealth": False, **given["AliasTarget"]}
    changes = [{"Action": action, "ResourceRecordSet": record}]
    members = {"HostedZoneId": key.zone_id, "ChangeBatch": {"Changes": changes}}
    order.client.call("route53", "ChangeResourceRecordSets", members)


def _is_there(order: Order, key: _RecordKey) -> bool:
    listed = all_pages(order.client, "route53", "ListResourceRecordSets", {"HostedZoneId": key.zone_id})
    return any(_key(key.zone_id, record) == key for record in listed["ResourceRecordSets"])


def _key(zone_id: str, record: Properties) -> _RecordKey:
    return _RecordKey(zone_id, record["Name"].rstrip(".").lower(), record["Type"], record.get("SetIdentifier"))


def _zone_id(order: Order, given: Properties) -> str:
    if "HostedZoneId" in given:
        return str(given["HostedZoneId"]).rpartition("/")[2]
    name = given.get("HostedZoneName", "")
    for zone in all_pages(order.client, "route53", "ListHostedZones", {})["HostedZones"]:
        if zone["Name"].rstrip(".") == name.rstrip("."):
            return str(zone["Id"]).rpartition("/")[2]
    raise ResourceError(f"The account has no hosted zone named '{name}'.", "NotFound")
