"""The policies of secrets and queues, which can grant what a role's own do not."""

from pcs_emulator.cloudformation.providers.base import Order, Provider
from pcs_emulator.cloudformation.providers.common import unless_gone
from pcs_emulator.cloudformation.providers.declarative import ApiProvider


class SecretPolicyProvider(ApiProvider):
    type = "AWS::SecretsManager::ResourcePolicy"
    create_call = "PutResourcePolicy"
    update_call = create_call
    id_member = "SecretId"
    id_path = "ARN"


class QueuePolicyProvider(Provider):
    type = "AWS::SQS::QueuePolicy"

    async def create(self, order: Order) -> None:
        order.id = order.new_name(128)
        order.attributes["Id"] = order.id
        await self.update(order)

    async def update(self, order: Order) -> None:
        _take_away(order, order.removed("Queues"))
        for url in order.properties["Queues"]:
            _set(order, url, order.properties["PolicyDocument"])

    async def delete(self, order: Order) -> None:
        _take_away(order, order.properties["Queues"])


def _set(order: Order, url: str, policy: object) -> None:
    order.client.call("sqs", "SetQueueAttributes", {"QueueUrl": url, "Attributes": {"Policy": policy}})


def _take_away(order: Order, urls: list[str]) -> None:
    for url in urls:
        with unless_gone():
            _set(order, url, "")
