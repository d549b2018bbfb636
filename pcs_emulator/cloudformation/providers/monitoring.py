"""Logs and their delivery, event rules and alarms."""

from pcs_emulator.cloudformation.language.schemas import Properties
from pcs_emulator.cloudformation.providers.base import Order
from pcs_emulator.cloudformation.providers.common import Members
from pcs_emulator.cloudformation.providers.declarative import ApiProvider, Setter, Tagging

_LOG_TAGS = Tagging("resourceArn", "Arn")


class LogGroupProvider(ApiProvider):
    type = "AWS::Logs::LogGroup"
    name_property = "LogGroupName"
    name_limit = 512
    setters = {"RetentionInDays": Setter("PutRetentionPolicy", "retentionInDays", "DeleteRetentionPolicy")}
    tagging = _LOG_TAGS

    def created(self, order: Order, reply: Members) -> None:
        order.attributes["Arn"] = order.arn("logs", f"log-group:{order.id}:*")
        order.attributes["LogGroupArn"] = order.arn("logs", f"log-group:{order.id}")

    def tag_target(self, order: Order, tagging: Tagging) -> Members:
        return {tagging.member: order.attributes["Arn"].removesuffix(":*")}


class DeliverySourceProvider(ApiProvider):
    type = "AWS::Logs::DeliverySource"
    create_call = "PutDeliverySource"
    update_call = create_call
    name_property = "Name"
    attributes = {name: f"deliverySource.{name[0].lower()}{name[1:]}" for name in ("Arn", "Service", "ResourceArns")}
    tagging = _LOG_TAGS


class DeliveryDestinationProvider(ApiProvider):
    type = "AWS::Logs::DeliveryDestination"
    create_call = "PutDeliveryDestination"
    name_property = "Name"
    renames = {"DestinationResourceArn": "deliveryDestinationConfiguration"}
    attributes = {"Arn": "deliveryDestination.arn"}
    tagging = _LOG_TAGS

    def members(self, order: Order) -> Members:
        return super().members(order) | {"deliveryDestinationConfiguration": order.properties}


class DeliveryProvider(ApiProvider):
    type = "AWS::Logs::Delivery"
    id_member = "id"
    id_path = "delivery.id"
    attributes = {
        "DeliveryId": id_path,
        "Arn": "delivery.arn",
        "DeliveryDestinationType": "delivery.deliveryDestinationType",
    }
    tagging = _LOG_TAGS


class EventRuleProvider(ApiProvider):
    type = "AWS::Events::Rule"
    create_call = "PutRule"
    update_call = create_call
    name_property = "Name"
    unique_within = ("EventBusName",)
    attributes = {"Arn": "RuleArn"}
    configured = ("Targets",)
    tagging = Tagging("ResourceARN", "Arn")

    def needs_replacement(self, name: str, old: Properties, new: Properties) -> bool:
        """The same bus may be named by its name, by its ARN or, if it is the default one, not at all."""
        buses = {str(side.get(name) or "default").rpartition("event-bus/")[2] for side in (old, new)}
        return len(buses) > 1

    def physical_id(self, model: Properties) -> str:
        return str(model["Name"])

    def identity(self, order: Order) -> Members:
        return {"Name": order.id, "Rule": order.id, "EventBusName": order.properties.get("EventBusName")}

    def created(self, order: Order, reply: Members) -> None:
        order.attributes["RuleName"] = order.id

    def configure(self, order: Order) -> None:
        self._remove_targets(order, order.removed("Targets"))
        if order.properties.get("Targets"):
            self.call_on(order, "PutTargets", Targets=order.properties["Targets"])

    async def delete(self, order: Order) -> None:
        self._remove_targets(order, order.properties.get("Targets", []))
        await super().delete(order)

    def _remove_targets(self, order: Order, targets: list[Properties]) -> None:
        if targets:
            self.call_on(order, "RemoveTargets", Ids=[target["Id"] for target in targets])


class AlarmProvider(ApiProvider):
    type = "AWS::CloudWatch::Alarm"
    create_call = "PutMetricAlarm"
    update_call = create_call
    delete_call = "DeleteAlarms"
    name_property = "AlarmName"
    name_limit = 255
    tagging = Tagging("ResourceARN", "Arn")

    def created(self, order: Order, reply: Members) -> None:
        order.attributes["Arn"] = order.arn("cloudwatch", f"alarm:{order.id}")
