"""DynamoDB's tables."""

import jmespath

from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.language.schemas import Properties
from pcs_emulator.cloudformation.providers.base import Order
from pcs_emulator.cloudformation.providers.common import Members, unless_gone
from pcs_emulator.cloudformation.providers.declarative import ApiProvider, Setter, Tagging

_INDEXES = "GlobalSecondaryIndexes"
_STREAM = "StreamSpecification"
_PLAIN_SETTINGS = {
    "BillingMode": "PROVISIONED",
    "DeletionProtectionEnabled": False,
    "ProvisionedThroughput": None,
    "WarmThroughput": None,
}


class TableProvider(ApiProvider):
    type = "AWS::DynamoDB::Table"
    name_property = "TableName"
    name_limit = 255
    attributes = {"Arn": "TableDescription.TableArn", "StreamArn": "TableDescription.LatestStreamArn"}
    volatile_attributes = "StreamArn"
    setters = {
        "PointInTimeRecoverySpecification": Setter(
            "UpdateContinuousBackups", "PointInTimeRecoverySpecification", default={"PointInTimeRecoveryEnabled": False}
        )
    }
    configured = (
        *("AttributeDefinitions", "ResourcePolicy", "TimeToLiveSpecification", _INDEXES, _STREAM),
        *_PLAIN_SETTINGS,
    )
    dropped = ("OnDemandThroughput", "TableClass", "VectorIndexes")
    tagging = Tagging("ResourceArn", "Arn", system_tags=False)
    creates_with_tags = True

    def replaces(self, type_name: str, old: Properties, new: Properties) -> bool:
        """Also when an attribute that stays gets another type, of which the schema says nothing."""
        old_types = _attribute_types(old)
        is_retyped = any(old_types.get(name, kind) != kind for name, kind in _attribute_types(new).items())
        return is_retyped or super().replaces(type_name, old, new)

    def needs_replacement(self, name: str, old: Properties, new: Properties) -> bool:
        return True

    def members(self, order: Order) -> Members:
        members = super().members(order) | {"ResourcePolicy": None}
        if stream := members.get(_STREAM):
            members[_STREAM] = stream | {"StreamEnabled": True}
        if encryption := members.get("SSESpecification"):
            members["SSESpecification"] = encryption | {"Enabled": encryption["SSEEnabled"]}
        return members | {name: None for name in (_INDEXES, "LocalSecondaryIndexes") if not members.get(name)}

    async def update(self, order: Order) -> None:
        table = self.call_on(order, "DescribeTable")["Table"]
        members = {
            name: order.properties.get(name, _PLAIN_SETTINGS[name]) for name in order.changed & {*_PLAIN_SETTINGS}
        }
        if updates := _index_updates(order, {index["IndexName"] for index in table.get(_INDEXES, [])}):
            members["GlobalSecondaryIndexUpdates"] = updates
            members["AttributeDefinitions"] = order.properties.get("AttributeDefinitions")
        if members:
            self.call_on(order, "UpdateTable", **members)
        if _STREAM in order.changed:
            self._change_stream(order, table.get(_STREAM, {}))
        await super().update(order)

    def _change_stream(self, order: Order, present: Members) -> None:
        """One that is to show something else has to end, and another to begin."""
        shown = present.get("StreamEnabled") and present["StreamViewType"]
        wanted = order.properties.get(_STREAM, {}).get("StreamViewType")
        if shown and shown != wanted:
            self.call_on(order, "UpdateTable", StreamSpecification={"StreamEnabled": False})
            order.attributes["StreamArn"] = None
        if wanted and shown != wanted:
            stream = {"StreamEnabled": True, "StreamViewType": wanted}
            reply = self.call_on(order, "UpdateTable", StreamSpecification=stream)
            order.attributes["StreamArn"] = reply["TableDescription"]["LatestStreamArn"]

    def configure(self, order: Order) -> None:
        if "TimeToLiveSpecification" in order.changed:
            ended = {**order.old.get("TimeToLiveSpecification", {}), "Enabled": False}
            expiry = ended | order.properties.get("TimeToLiveSpecification", {})
            if "AttributeName" in expiry:
                self.call_on(order, "UpdateTimeToLive", TimeToLiveSpecification=expiry)
        if "ResourcePolicy" in order.changed:
            policy = order.properties.get("ResourcePolicy", {}).get("PolicyDocument")
            operation = "PutResourcePolicy" if policy else "DeleteResourcePolicy"
            with unless_gone():
                self.call(order, operation, ResourceArn=order.attributes["Arn"], Policy=policy)
        if "ResourcePolicy" in order.properties.get(_STREAM, {}):
            order.note_unapplied([f"{_STREAM}.ResourcePolicy"])


def _attribute_types(properties: Properties) -> dict[str, str]:
    pairs = jmespath.search("AttributeDefinitions[].[AttributeName, AttributeType]", properties) or []
    return {str(name): str(kind) for name, kind in pairs}


def _index_updates(order: Order, present: set[str]) -> list[Members]:
    old = {index["IndexName"]: index for index in order.old.get(_INDEXES, [])}
    new = {index["IndexName"]: index for index in order.properties.get(_INDEXES, [])}
    updates = [{"Delete": old[name]} for name in old if name in present and name not in new]
    updates += [{"Create": new[name]} for name in new if name not in present]
    if len(updates) > 1:
        raise ResourceError("An update may create or delete only one global secondary index.")
    for name in sorted(old.keys() & new.keys()):
        changed = {key for key in old[name] | new[name] if old[name].get(key) != new[name].get(key)}
        if changed & {"KeySchema", "Projection"} and not order.is_going_back:
            raise ResourceError(f"The key and the projection of the index {name} cannot change. Give it a new name.")
        if "ProvisionedThroughput" in changed and "ProvisionedThroughput" in new[name]:
            updates.append({"Update": new[name]})
        order.note_unapplied([f"{_INDEXES}.{key}" for key in changed - {"ProvisionedThroughput"}])
    return updates
