"""Logs and their delivery, SSM, secrets, event rules, alarms and subscriptions."""

import json
from typing import Any

from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.language.schemas import Properties
from pcs_emulator.cloudformation.providers.base import Order
from pcs_emulator.cloudformation.providers.declarative import ApiProvider, Setter, Tagging

_LOG_TAGS = Tagging("TagResource", "UntagResource", "resourceArn", "Arn")


class LogGroup(ApiProvider):
    type = "AWS::Logs::LogGroup"
    service, create_call, delete_call, name_limit = "logs", "CreateLogGroup", "DeleteLogGroup", 512
    id_member = name_property = "LogGroupName"
    setters = {"RetentionInDays": Setter("PutRetentionPolicy", "retentionInDays", "DeleteRetentionPolicy")}
    tagging = _LOG_TAGS

    def created(self, order: Order, reply: dict[str, Any]) -> None:
        order.attributes["Arn"] = order.arn("logs", f"log-group:{order.id}:*")
        order.attributes["LogGroupArn"] = order.arn("logs", f"log-group:{order.id}")

    def tag_target(self, order: Order, tagging: Tagging) -> dict[str, Any]:
        return {tagging.member: order.attributes["Arn"].removesuffix(":*")}


class DeliverySource(ApiProvider):
    type = "AWS::Logs::DeliverySource"
    service, id_member, name_property = "logs", "Name", "Name"
    create_call, update_call, delete_call = "PutDeliverySource", "PutDeliverySource", "DeleteDeliverySource"
    attributes = {name: f"deliverySource.{name[0].lower()}{name[1:]}" for name in ("Arn", "Service", "ResourceArns")}
    tagging = _LOG_TAGS


class DeliveryDestination(ApiProvider):
    type = "AWS::Logs::DeliveryDestination"
    service, id_member, name_property = "logs", "Name", "Name"
    create_call, delete_call = "PutDeliveryDestination", "DeleteDeliveryDestination"
    renames = {"DestinationResourceArn": "deliveryDestinationConfiguration"}
    attributes = {"Arn": "deliveryDestination.arn"}
    tagging = _LOG_TAGS

    def members(self, order: Order) -> dict[str, Any]:
        return super().members(order) | {"deliveryDestinationConfiguration": order.properties}


class Delivery(ApiProvider):
    type = "AWS::Logs::Delivery"
    service, create_call, delete_call, id_member, id_path = (
        "logs",
        "CreateDelivery",
        "DeleteDelivery",
        "id",
        "delivery.id",
    )
    attributes = {
        "DeliveryId": id_path,
        "Arn": "delivery.arn",
        "DeliveryDestinationType": "delivery.deliveryDestinationType",
    }
    tagging = _LOG_TAGS


class _Ssm(ApiProvider):
    service, id_member, name_property, name_limit = "ssm", "Name", "Name", 128


class Parameter(_Ssm):
    type = "AWS::SSM::Parameter"
    create_call, update_call, delete_call = "PutParameter", "PutParameter", "DeleteParameter"
    volatile_attributes = "Type|Value"
    defaults = {"Description": "", "AllowedPattern": ""}
    tagging = Tagging("AddTagsToResource", "RemoveTagsFromResource", "ResourceId")

    def members(self, order: Order) -> dict[str, Any]:
        return super().members(order) | {"Overwrite": bool(order.old)}

    def tags_at_creation(self, tags: dict[str, str]) -> dict[str, Any]:
        return {"Tags": tags}

    def created(self, order: Order, reply: dict[str, Any]) -> None:
        order.attributes["Arn"] = order.arn("ssm", f"parameter/{order.id.removeprefix('/')}")

    def tag_target(self, order: Order, tagging: Tagging) -> dict[str, Any]:
        return super().tag_target(order, tagging) | {"ResourceType": "Parameter"}


class Document(_Ssm):
    type = "AWS::SSM::Document"
    create_call, update_call, delete_call = "CreateDocument", "UpdateDocument", "DeleteDocument"
    configured = ("UpdateMethod",)
    tagging = Parameter.tagging

    def members(self, order: Order) -> dict[str, Any]:
        return {"DocumentType": "Command", "DocumentFormat": "JSON", "DocumentVersion": "$LATEST"} | super().members(
            order
        )

    def needs_replacement(self, name: str, old: Properties, new: Properties) -> bool:
        return new.get("UpdateMethod") != "NewVersion"

    def configure(self, order: Order) -> None:
        if order.old and "Content" in order.changed:
            latest = self.call_on(order, "DescribeDocument")["Document"]["LatestVersion"]
            self.call_on(order, "UpdateDocumentDefaultVersion", DocumentVersion=latest)

    def tag_target(self, order: Order, tagging: Tagging) -> dict[str, Any]:
        return super().tag_target(order, tagging) | {"ResourceType": "Document"}


class Secret(ApiProvider):
    type = "AWS::SecretsManager::Secret"
    service, id_member, id_path, name_property = "secretsmanager", "SecretId", "ARN", "Name"
    create_call, update_call, delete_call = "CreateSecret", "UpdateSecret", "DeleteSecret"
    attributes = {"Id": "ARN"}
    defaults = {"Description": ""}
    renames = {"GenerateSecretString": "SecretString"}
    tagging = Tagging("TagResource", "UntagResource", "SecretId")

    def members(self, order: Order) -> dict[str, Any]:
        members = super().members(order)
        if recipe := order.properties.get("GenerateSecretString"):
            members["SecretString"] = (
                self._generated(order, recipe) if "GenerateSecretString" in order.changed else None
            )
        return members

    def _generated(self, order: Order, recipe: Properties) -> str:
        password = str(self.call(order, "GetRandomPassword", **recipe)["RandomPassword"])
        if "GenerateStringKey" not in recipe:
            return password
        try:
            return json.dumps(json.loads(recipe["SecretStringTemplate"]) | {recipe["GenerateStringKey"]: password})
        except (KeyError, TypeError, ValueError):
            raise ResourceError("GenerateStringKey needs a SecretStringTemplate that is a JSON object.") from None

    async def delete(self, order: Order) -> None:
        self.call_on(order, "DeleteSecret", ForceDeleteWithoutRecovery=True)


class EventRule(ApiProvider):
    type = "AWS::Events::Rule"
    service, create_call, update_call, delete_call = "events", "PutRule", "PutRule", "DeleteRule"
    name_property, unique_within = "Name", ("EventBusName",)
    attributes = {"Arn": "RuleArn"}
    configured = ("Targets",)
    tagging = Tagging("TagResource", "UntagResource", "ResourceARN", "Arn")

    def needs_replacement(self, name: str, old: Properties, new: Properties) -> bool:
        """The same bus may be named by its name, by its ARN or, if it is the default one, not at all."""
        return len({str(side.get(name) or "default").rpartition("event-bus/")[2] for side in (old, new)}) > 1

    def physical_id(self, model: Properties) -> str:
        return str(model["Name"])

    def identity(self, order: Order) -> dict[str, Any]:
        return {"Name": order.id, "Rule": order.id, "EventBusName": order.properties.get("EventBusName")}

    def created(self, order: Order, reply: dict[str, Any]) -> None:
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


class Alarm(ApiProvider):
    type = "AWS::CloudWatch::Alarm"
    service, name_property, name_limit = "cloudwatch", "AlarmName", 255
    create_call, update_call, delete_call = "PutMetricAlarm", "PutMetricAlarm", "DeleteAlarms"
    tagging = Tagging("TagResource", "UntagResource", "ResourceARN", "Arn")

    def identity(self, order: Order) -> dict[str, Any]:
        return {"AlarmName": order.id, "AlarmNames": [order.id]}

    def created(self, order: Order, reply: dict[str, Any]) -> None:
        order.attributes["Arn"] = order.arn("cloudwatch", f"alarm:{order.id}")


class Subscription(ApiProvider):
    type = "AWS::SNS::Subscription"
    service, create_call, delete_call = "sns", "Subscribe", "Unsubscribe"
    id_member = id_path = "SubscriptionArn"
    attributes = {"Arn": id_path}
    configured = ("FilterPolicyScope", "FilterPolicy", "RawMessageDelivery", "RedrivePolicy")
    defaults = {
        "FilterPolicyScope": "MessageAttributes",
        "FilterPolicy": {},
        "RawMessageDelivery": False,
        "RedrivePolicy": {},
    }

    def needs_replacement(self, name: str, old: Properties, new: Properties) -> bool:
        return True

    def members(self, order: Order) -> dict[str, Any]:
        return super().members(order) | {"ReturnSubscriptionArn": True}

    def configure(self, order: Order) -> None:
        for name in (name for name in self.configured if name in order.changed):
            value = order.properties.get(name, self.defaults[name])
            self.call_on(order, "SetSubscriptionAttributes", AttributeName=name, AttributeValue=value)
