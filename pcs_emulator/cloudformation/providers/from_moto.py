"""One adapter for every type that moto's own stacks can make. Any other type becomes a placeholder."""

import copy
from contextlib import suppress
from typing import Any, NamedTuple

from pcs_emulator.account.moto.resources import MotoResource, Unable, Watched, model_of
from pcs_emulator.cloudformation.account_client import AccountClient
from pcs_emulator.cloudformation.language import schemas
from pcs_emulator.cloudformation.providers import placeholder
from pcs_emulator.cloudformation.providers.base import Order, Provider, own_tags
from pcs_emulator.cloudformation.providers.common import without_system_tags
from pcs_emulator.cloudformation.providers.handler_call import handle
from pcs_emulator.cloudformation.records import StackResource
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.values import as_list
from pcs_emulator.pcs.rules import tag_rules

# Where moto's model cannot delete itself: the service, its call, and the member that takes the physical id.
_DELETIONS = {
    "AWS::Batch::JobDefinition": ("batch", "DeregisterJobDefinition", "jobDefinition"),
    "AWS::Batch::JobQueue": ("batch", "DeleteJobQueue", "jobQueue"),
    "AWS::EC2::TransitGateway": ("ec2", "DeleteTransitGateway", "TransitGatewayId"),
    "AWS::EC2::Volume": ("ec2", "DeleteVolume", "VolumeId"),
    "AWS::EC2::VPCPeeringConnection": ("ec2", "DeleteVpcPeeringConnection", "VpcPeeringConnectionId"),
    "AWS::EC2::VPNGateway": ("ec2", "DeleteVpnGateway", "VpnGatewayId"),
    "AWS::EC2::NetworkInterface": ("ec2", "DeleteNetworkInterface", "NetworkInterfaceId"),
    "AWS::ECS::Cluster": ("ecs", "DeleteCluster", "cluster"),
    "AWS::ECS::TaskDefinition": ("ecs", "DeregisterTaskDefinition", "taskDefinition"),
    "AWS::ElasticLoadBalancingV2::Listener": ("elbv2", "DeleteListener", "ListenerArn"),
    "AWS::ElasticLoadBalancingV2::TargetGroup": ("elbv2", "DeleteTargetGroup", "TargetGroupArn"),
    "AWS::Route53::HealthCheck": ("route53", "DeleteHealthCheck", "HealthCheckId"),
    "AWS::Route53::HostedZone": ("route53", "DeleteHostedZone", "Id"),
    "AWS::SNS::Topic": ("sns", "DeleteTopic", "TopicArn"),
    "AWS::StepFunctions::StateMachine": ("stepfunctions", "DeleteStateMachine", "stateMachineArn"),
}


_INSTANCE = "AWS::EC2::Instance"
_NAMED_BY_INSTANCES = {
    "ImageId": "image",
    "InstanceType": "instance type",
    "KeyName": "key pair",
    "SecurityGroupIds": "security group",
    "SubnetId": "subnet",
}


def _check_instance(order: Order) -> None:
    if tag_rules.has_reserved(order.client.caller, own_tags(order.properties.get("Tags"))):
        raise Refusal("InvalidParameterValue", tag_rules.RESERVED)
    named = []
    for name, noun in _NAMED_BY_INSTANCES.items():
        named += [(noun, value) for value in as_list(order.properties.get(name) or [])]
    order.client.check_exist(named)
    if order.properties.get("UserData"):
        order.client.unchecked.add("user data", order.subject, "It does not run.")


class _Made(NamedTuple):
    model: MotoResource
    name: str


class FromMotoProvider(Provider):
    def __init__(self, type_name: str) -> None:
        self.type = type_name
        with suppress(Unable):
            if model := model_of(type_name):
                self.name_property = model.cloudformation_name_type() or None
                self.takes_tags = schemas.of(type_name).type_of("Tags") == "array"

    async def create(self, order: Order) -> None:
        handle(order, "create", self.custom_name(order.properties), self._create)

    async def update(self, order: Order) -> None:
        handle(order, "update", self.custom_name(order.properties), self._update)

    async def delete(self, order: Order) -> None:
        deletion = _DELETIONS.get(self.type)
        if deletion and not order.resource.is_placeholder:
            service, operation, member = deletion
            order.client.call(service, operation, {member: order.id})
        else:
            handle(order, "delete", self.custom_name(order.properties), self._delete)

    def _create(self, order: Order) -> None:
        if self.type == _INSTANCE:
            _check_instance(order)
        try:
            if not model_of(self.type):
                raise Unable(f"the emulator has no provider for {self.type}.")
            made = order.client.moto_resource(self.type)
            name = self.custom_name(order.properties) or self._new_name(order)
            properties = self._given(order)
            order.id = made.create(name, properties, order.resource.logical_id, order.stack_id or "") or name
        except Unable as reason:
            placeholder.create(order, str(reason))
        else:
            order.resource.kept = _Made(made, name)
            self._note_ignored(order, properties)

    def _update(self, order: Order) -> None:
        if order.resource.is_placeholder:
            placeholder.update(order)
            return
        made, name = self._made(order)
        properties = self._given(order)
        try:
            order.id = made.update(name, properties) or order.id
        except Unable as reason:
            raise Refusal("InvalidRequest", str(reason)) from None
        self._note_ignored(order, properties)

    def _delete(self, order: Order) -> None:
        if order.resource.is_placeholder:
            return
        try:
            if not self._made(order).model.delete(order.id, order.properties):
                raise Unable("moto has no way to delete this type.")
        except Unable as reason:
            order.note_unchecked("placeholder", f"It stays in the emulated account: {reason}")

    def current_attribute(self, client: AccountClient, resource: StackResource, name: str) -> Any:
        value = resource.kept.model.attribute(name) if resource.kept else None
        if value is not None:
            return value
        if name in schemas.of(self.type).identifier:
            return resource.physical_id
        return super().current_attribute(client, resource, name)

    def _made(self, order: Order) -> _Made:
        if order.resource.kept:
            return order.resource.kept  # type: ignore[no-any-return]
        made = order.client.moto_resource(self.type)  # Cloud Control knows only the id.
        name = self.custom_name(order.properties) or order.attributes[self.name_property or ""]
        made.adopt(order.id, name)
        return _Made(made, name)

    def _new_name(self, order: Order) -> str:
        suffix = ".fifo" if order.properties.get("FifoQueue") or order.properties.get("FifoTopic") else ""
        service = self.type.split("::")[1]
        name = order.new_name(32 if service.startswith("ElasticLoadBalancing") else 63) + suffix
        return name.lower() if service in ("ECR", "RDS", "Redshift") else name

    def _given(self, order: Order) -> Watched:
        properties = copy.deepcopy(order.properties)
        tags = without_system_tags(order.tags(order.desired)) if self.takes_tags else {}
        if tags:
            properties["Tags"] = [{"Key": key, "Value": value} for key, value in tags.items()]
        return Watched(properties)

    def _note_ignored(self, order: Order, properties: Watched) -> None:
        changed = order.changed
        if self.takes_tags and "Tags" in properties and order.tags(order.desired) != order.tags(order.before):
            changed.add("Tags")
        applied = properties.read & properties.keys()
        order.note_unapplied(changed - applied - {self.name_property})
