"""One adapter for every type that moto's own stacks can make. Any other type becomes a placeholder."""

import copy
from collections.abc import Collection
from contextlib import suppress
from typing import Any, NamedTuple

from pcs_emulator.account.moto.resources import MotoResource, Unable, Watched, model_of
from pcs_emulator.cloudformation.account_client import AccountClient
from pcs_emulator.cloudformation.language import schemas
from pcs_emulator.cloudformation.providers import moto_updates, placeholder
from pcs_emulator.cloudformation.providers.base import Order, Provider
from pcs_emulator.cloudformation.providers.common import without_system_tags
from pcs_emulator.cloudformation.providers.handler_call import handle
from pcs_emulator.cloudformation.records import StackResource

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
    "AWS::StepFunctions::StateMachine": ("stepfunctions", "DeleteStateMachine", "stateMachineArn"),
}
# Where the model does not know its own.
_NAME_PROPERTIES = {
    "AWS::CloudWatch::Dashboard": "DashboardName",
    "AWS::StepFunctions::StateMachine": "StateMachineName",
}


class _Made(NamedTuple):
    model: MotoResource
    name: str


class FromMotoProvider(Provider):
    def __init__(self, type_name: str) -> None:
        self.type = type_name
        with suppress(Unable):
            if model := model_of(type_name):
                self.name_property = _NAME_PROPERTIES.get(type_name) or model.cloudformation_name_type() or None
                self.takes_tags = schemas.of(type_name).type_of("Tags") == "array"

    async def create(self, order: Order) -> None:
        handle(order, "create", self.custom_name(order.properties), self._create)

    async def update(self, order: Order) -> None:
        call = moto_updates.BY_CALL.get(self.type)
        given = {name: order.properties[name] for name in call.applies if name in order.properties} if call else {}
        if call and order.changed & given.keys():
            order.client.call(call.service, call.operation, given | call.members(order))
            self._note_ignored(order, given.keys())
        else:
            handle(order, "update", self.custom_name(order.properties), self._update)

    async def delete(self, order: Order) -> None:
        deletion = _DELETIONS.get(self.type)
        if deletion:
            service, operation, member = deletion
            order.client.call(service, operation, {member: order.id})
        else:
            handle(order, "delete", self.custom_name(order.properties), self._delete)

    def _create(self, order: Order) -> None:
        try:
            if not model_of(self.type):
                raise Unable(f"the emulator has no provider for {self.type}.")
            made = order.client.moto_resource(self.type)
            name = self.custom_name(order.properties) or self._new_name(order)
            properties = self._given(order)
            if self.type in _NAME_PROPERTIES:
                properties[_NAME_PROPERTIES[self.type]] = name
            order.id = made.create(name, properties, order.resource.logical_id, order.stack_id or "") or name
        except Unable as reason:
            placeholder.create(order, str(reason))
        else:
            order.resource.kept = _Made(made, name)
            self._note_ignored(order, properties.read)
            order.note_unapplied(properties.unread_parts)

    def _update(self, order: Order) -> None:
        made, name = order.resource.kept
        properties = self._given(order)
        properties.pop(self.name_property or "", None)
        applied: set[str] = set()
        if self.type in moto_updates.IN_PLACE:
            with suppress(Unable):
                made.update(name, properties)
                applied = properties.read & properties.keys()
        if order.tags(order.before).keys() - order.tags(order.desired).keys():  # The models only add tags.
            applied.discard("Tags")
        self._note_ignored(order, applied)

    def _delete(self, order: Order) -> None:
        try:
            if not order.resource.kept.model.delete(order.id, order.properties):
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

    def _new_name(self, order: Order) -> str:
        service = self.type.split("::")[1]
        name = order.new_name(32 if service.startswith("ElasticLoadBalancing") else 63)
        return name.lower() if service in ("RDS", "Redshift") else name

    def _given(self, order: Order) -> Watched:
        properties = copy.deepcopy(order.properties)
        tags = without_system_tags(order.tags(order.desired)) if self.takes_tags else {}
        if tags:
            properties["Tags"] = [{"Key": key, "Value": value} for key, value in tags.items()]
        return Watched(properties)

    def _note_ignored(self, order: Order, applied: Collection[str]) -> None:
        changed = order.changed - {self.name_property}
        old_tags = without_system_tags(order.tags(order.before))
        if self.takes_tags and without_system_tags(order.tags(order.desired)) != old_tags:
            changed.add("Tags")
        order.note_unapplied(changed.difference(applied))
