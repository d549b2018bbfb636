"""Logs and their delivery, SSM, secrets, event rules, alarms and subscriptions."""

import json
from typing import Any

from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.language.schemas import Properties
from pcs_emulator.cloudformation.providers.base import Job
from pcs_emulator.cloudformation.providers.declarative import ApiProvider, Setter, Tagging

_LOG_TAGS = Tagging("TagResource", "UntagResource", "resourceArn", "Arn")


class LogGroup(ApiProvider):
    type = "AWS::Logs::LogGroup"
    service, create_call, delete_call, name_limit = "logs", "CreateLogGroup", "DeleteLogGroup", 512
    id_member = name_property = "LogGroupName"
    setters = {"RetentionInDays": Setter("PutRetentionPolicy", "retentionInDays", "DeleteRetentionPolicy")}
    tagging = _LOG_TAGS

    def created(self, job: Job, reply: dict[str, Any]) -> None:
        job.attributes["Arn"] = job.arn("logs", f"log-group:{job.id}:*")
        job.attributes["LogGroupArn"] = job.arn("logs", f"log-group:{job.id}")

    def tag_target(self, job: Job, tagging: Tagging) -> dict[str, Any]:
        return {tagging.member: job.attributes["Arn"].removesuffix(":*")}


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

    def members(self, job: Job) -> dict[str, Any]:
        return super().members(job) | {"deliveryDestinationConfiguration": job.properties}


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

    def members(self, job: Job) -> dict[str, Any]:
        return super().members(job) | {"Overwrite": bool(job.old)}

    def tags_at_creation(self, tags: dict[str, str]) -> dict[str, Any]:
        return {"Tags": tags}

    def created(self, job: Job, reply: dict[str, Any]) -> None:
        job.attributes["Arn"] = job.arn("ssm", f"parameter/{job.id.removeprefix('/')}")

    def tag_target(self, job: Job, tagging: Tagging) -> dict[str, Any]:
        return super().tag_target(job, tagging) | {"ResourceType": "Parameter"}


class Document(_Ssm):
    type = "AWS::SSM::Document"
    create_call, update_call, delete_call = "CreateDocument", "UpdateDocument", "DeleteDocument"
    configured = ("UpdateMethod",)
    tagging = Parameter.tagging

    def members(self, job: Job) -> dict[str, Any]:
        return {"DocumentType": "Command", "DocumentFormat": "JSON", "DocumentVersion": "$LATEST"} | super().members(
            job
        )

    def needs_replacement(self, name: str, old: Properties, new: Properties) -> bool:
        return new.get("UpdateMethod") != "NewVersion"

    def configure(self, job: Job) -> None:
        if job.old and "Content" in job.changed:
            latest = self.call_on(job, "DescribeDocument")["Document"]["LatestVersion"]
            self.call_on(job, "UpdateDocumentDefaultVersion", DocumentVersion=latest)

    def tag_target(self, job: Job, tagging: Tagging) -> dict[str, Any]:
        return super().tag_target(job, tagging) | {"ResourceType": "Document"}


class Secret(ApiProvider):
    type = "AWS::SecretsManager::Secret"
    service, id_member, id_path, name_property = "secretsmanager", "SecretId", "ARN", "Name"
    create_call, update_call, delete_call = "CreateSecret", "UpdateSecret", "DeleteSecret"
    attributes = {"Id": "ARN"}
    defaults = {"Description": ""}
    renames = {"GenerateSecretString": "SecretString"}
    tagging = Tagging("TagResource", "UntagResource", "SecretId")

    def members(self, job: Job) -> dict[str, Any]:
        members = super().members(job)
        if recipe := job.properties.get("GenerateSecretString"):
            members["SecretString"] = self._generated(job, recipe) if "GenerateSecretString" in job.changed else None
        return members

    def _generated(self, job: Job, recipe: Properties) -> str:
        password = str(self.call(job, "GetRandomPassword", **recipe)["RandomPassword"])
        if "GenerateStringKey" not in recipe:
            return password
        try:
            return json.dumps(json.loads(recipe["SecretStringTemplate"]) | {recipe["GenerateStringKey"]: password})
        except (KeyError, TypeError, ValueError):
            raise ResourceError("GenerateStringKey needs a SecretStringTemplate that is a JSON object.") from None

    async def delete(self, job: Job) -> None:
        self.call_on(job, "DeleteSecret", ForceDeleteWithoutRecovery=True)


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

    def identity(self, job: Job) -> dict[str, Any]:
        return {"Name": job.id, "Rule": job.id, "EventBusName": job.properties.get("EventBusName")}

    def created(self, job: Job, reply: dict[str, Any]) -> None:
        job.attributes["RuleName"] = job.id

    def configure(self, job: Job) -> None:
        self._remove_targets(job, job.removed("Targets"))
        if job.properties.get("Targets"):
            self.call_on(job, "PutTargets", Targets=job.properties["Targets"])

    async def delete(self, job: Job) -> None:
        self._remove_targets(job, job.properties.get("Targets", []))
        await super().delete(job)

    def _remove_targets(self, job: Job, targets: list[Properties]) -> None:
        if targets:
            self.call_on(job, "RemoveTargets", Ids=[target["Id"] for target in targets])


class Alarm(ApiProvider):
    type = "AWS::CloudWatch::Alarm"
    service, name_property, name_limit = "cloudwatch", "AlarmName", 255
    create_call, update_call, delete_call = "PutMetricAlarm", "PutMetricAlarm", "DeleteAlarms"
    tagging = Tagging("TagResource", "UntagResource", "ResourceARN", "Arn")

    def identity(self, job: Job) -> dict[str, Any]:
        return {"AlarmName": job.id, "AlarmNames": [job.id]}

    def created(self, job: Job, reply: dict[str, Any]) -> None:
        job.attributes["Arn"] = job.arn("cloudwatch", f"alarm:{job.id}")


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

    def members(self, job: Job) -> dict[str, Any]:
        return super().members(job) | {"ReturnSubscriptionArn": True}

    def configure(self, job: Job) -> None:
        for name in (name for name in self.configured if name in job.changed):
            value = job.properties.get(name, self.defaults[name])
            self.call_on(job, "SetSubscriptionAttributes", AttributeName=name, AttributeValue=value)
