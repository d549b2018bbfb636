"""The policies of secrets, queues and topics, which can grant what a role's own do not."""

from pcs_emulator.cloudformation.language.schemas import Properties
from pcs_emulator.cloudformation.providers.base import Order, Provider
from pcs_emulator.cloudformation.providers.common import unless_gone
from pcs_emulator.cloudformation.providers.declarative import ApiProvider
from pcs_emulator.kernel.values import as_list


class SecretPolicyProvider(ApiProvider):
    type = "AWS::SecretsManager::ResourcePolicy"
    create_call = "PutResourcePolicy"
    update_call = create_call
    id_member = "SecretId"
    id_path = "ARN"


class _AttributePolicyProvider(Provider):
    """Of a policy that is an attribute of each of its holders."""

    holders_property = ""
    trusts_ids = True

    def put(self, order: Order, holder: str, policy: object) -> None:
        raise NotImplementedError

    def default(self, order: Order, holder: str) -> object:
        return ""

    def _holders(self, properties: Properties) -> list[str]:
        return as_list(properties.get(self.holders_property, []))

    async def create(self, order: Order) -> None:
        holders = order.properties[self.holders_property]
        order.id = holders if isinstance(holders, str) else order.new_name(128)
        order.attributes["Id"] = order.id
        await self.update(order)

    async def update(self, order: Order) -> None:
        holders = self._holders(order.properties)
        self._take_away(order, [holder for holder in self._holders(order.old) if holder not in holders])
        for holder in holders:
            self.put(order, holder, order.properties["PolicyDocument"])

    async def delete(self, order: Order) -> None:
        self._take_away(order, self._holders(order.properties))

    def _take_away(self, order: Order, holders: list[str]) -> None:
        for holder in holders:
            with unless_gone():
                self.put(order, holder, self.default(order, holder))


class QueuePolicyProvider(_AttributePolicyProvider):
    type = "AWS::SQS::QueuePolicy"
    holders_property = "Queues"

    def put(self, order: Order, holder: str, policy: object) -> None:
        order.client.call("sqs", "SetQueueAttributes", {"QueueUrl": holder, "Attributes": {"Policy": policy}})


class QueueInlinePolicyProvider(QueuePolicyProvider):
    type = "AWS::SQS::QueueInlinePolicy"
    holders_property = "Queue"


class TopicPolicyProvider(_AttributePolicyProvider):
    type = "AWS::SNS::TopicPolicy"
    holders_property = "Topics"

    def put(self, order: Order, holder: str, policy: object) -> None:
        members = {"TopicArn": holder, "AttributeName": "Policy", "AttributeValue": policy}
        order.client.call("sns", "SetTopicAttributes", members)

    def default(self, order: Order, holder: str) -> object:
        """A topic cannot be without one."""
        verbs = """AddPermission DeleteTopic GetTopicAttributes ListSubscriptionsByTopic Publish RemovePermission
            SetTopicAttributes Subscribe""".split()  # noqa: SIM905
        statement = {
            "Sid": "__default_statement_ID",
            "Effect": "Allow",
            "Principal": {"AWS": "*"},
            "Action": [f"SNS:{verb}" for verb in verbs],
            "Resource": holder,
            "Condition": {"StringEquals": {"AWS:SourceOwner": order.client.scope.account}},
        }
        return {"Version": "2008-10-17", "Id": "__default_policy_ID", "Statement": [statement]}


class TopicInlinePolicyProvider(TopicPolicyProvider):
    type = "AWS::SNS::TopicInlinePolicy"
    holders_property = "TopicArn"
