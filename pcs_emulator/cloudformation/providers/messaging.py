"""Queues, topics and subscriptions."""

from typing import Any

from pcs_emulator.cloudformation.language.schemas import Properties
from pcs_emulator.cloudformation.providers.base import Order
from pcs_emulator.cloudformation.providers.common import Members, unless_gone
from pcs_emulator.cloudformation.providers.declarative import ApiProvider, Tagging
from pcs_emulator.cloudformation.providers.reading import all_pages

# The properties that are attributes to the API, with what a removed one goes back to.
_OF_QUEUES = {
    "ContentBasedDeduplication": False,
    "DeduplicationScope": "queue",
    "DelaySeconds": 0,
    "FifoThroughputLimit": "perQueue",
    "KmsDataKeyReusePeriodSeconds": 300,
    "KmsMasterKeyId": "",
    "MaximumMessageSize": 1_048_576,
    "MessageRetentionPeriod": 345_600,
    "ReceiveMessageWaitTimeSeconds": 0,
    "RedrivePolicy": "",
    "SqsManagedSseEnabled": True,
    "VisibilityTimeout": 30,
}
_OF_TOPICS = {"ContentBasedDeduplication": False, "DisplayName": "", "KmsMasterKeyId": ""}
_OF_SUBSCRIPTIONS = {
    "FilterPolicyScope": "MessageAttributes",
    "FilterPolicy": {},
    "RawMessageDelivery": False,
    "RedrivePolicy": {},
}


def _changed_attributes(order: Order, defaults: Members) -> dict[str, Any]:
    return {name: order.properties.get(name, default) for name, default in defaults.items() if name in order.changed}


class MessageQueueProvider(ApiProvider):
    type = "AWS::SQS::Queue"
    id_member = "QueueUrl"
    id_path = id_member
    name_property = "QueueName"
    configured = ("FifoQueue", *_OF_QUEUES)
    tagging = Tagging("QueueUrl", add="TagQueue", remove="UntagQueue", system_tags=False)
    creates_with_tags = True

    def new_name(self, order: Order) -> str:
        return order.new_name(75) + (".fifo" if order.properties.get("FifoQueue") else "")

    def members(self, order: Order) -> Members:
        kind = {"FifoQueue": True} if order.properties.get("FifoQueue") else {}
        return {"Attributes": _changed_attributes(order, _OF_QUEUES) | kind}

    def created(self, order: Order, reply: Members) -> None:
        name = order.id.rpartition("/")[2]
        order.attributes.update(QueueName=name, Arn=order.arn("sqs", name))

    async def update(self, order: Order) -> None:
        if attributes := _changed_attributes(order, _OF_QUEUES):
            self.call_on(order, "SetQueueAttributes", Attributes=attributes)
        await super().update(order)


class TopicProvider(ApiProvider):
    type = "AWS::SNS::Topic"
    id_member = "TopicArn"
    id_path = id_member
    name_property = "TopicName"
    renames = {"TopicName": "Name"}
    configured = ("FifoTopic", "Subscription", *_OF_TOPICS)
    dropped = ("DataProtectionPolicy",)
    tagging = Tagging("ResourceArn", system_tags=False)
    creates_with_tags = True

    def new_name(self, order: Order) -> str:
        return order.new_name(250) + (".fifo" if order.properties.get("FifoTopic") else "")

    def members(self, order: Order) -> Members:
        """Without what is off, since moto takes the word "false" for true."""
        given = {name: order.properties.get(name) for name in ("FifoTopic", *_OF_TOPICS)}
        return {"Attributes": {name: value for name, value in given.items() if value}}

    def created(self, order: Order, reply: Members) -> None:
        order.attributes["TopicName"] = order.id.rpartition(":")[2]

    async def update(self, order: Order) -> None:
        for name, value in _changed_attributes(order, _OF_TOPICS).items():
            self.call_on(order, "SetTopicAttributes", AttributeName=name, AttributeValue=value)
        await super().update(order)

    def configure(self, order: Order) -> None:
        if removed := order.removed("Subscription"):
            listed = all_pages(order.client, self.service, "ListSubscriptionsByTopic", self.identity(order))
            for subscription in listed["Subscriptions"]:
                if {name: subscription[name] for name in ("Endpoint", "Protocol")} in removed:
                    with unless_gone():
                        self.call(order, "Unsubscribe", **subscription)
        for subscription in order.added("Subscription"):
            self.call_on(order, "Subscribe", **subscription)


class SubscriptionProvider(ApiProvider):
    type = "AWS::SNS::Subscription"
    create_call = "Subscribe"
    delete_call = "Unsubscribe"
    id_member = "SubscriptionArn"
    id_path = id_member
    presets = {"ReturnSubscriptionArn": True}
    attributes = {"Arn": id_path}
    configured = tuple(_OF_SUBSCRIPTIONS)

    def needs_replacement(self, name: str, old: Properties, new: Properties) -> bool:
        return True

    def configure(self, order: Order) -> None:
        for name, value in _changed_attributes(order, _OF_SUBSCRIPTIONS).items():
            self.call_on(order, "SetSubscriptionAttributes", AttributeName=name, AttributeValue=value)
