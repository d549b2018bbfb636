"""One adapter for every type that moto's own stacks can make. Any other type becomes a placeholder."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from pcs_emulator.account.moto_resources import MotoResource, Unable, Watched, model_of
from pcs_emulator.cloudformation.account_client import AccountClient, refused
from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.language import schemas
from pcs_emulator.cloudformation.providers import placeholder
from pcs_emulator.cloudformation.providers.base import Job, Provider
from pcs_emulator.cloudformation.records import Resource
from pcs_emulator.wire import Refusal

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


class FromMoto(Provider):
    def __init__(self, type_name: str) -> None:
        self.type = type_name
        with suppress(Unable):
            if model := model_of(type_name):
                self.name_property = model.cloudformation_name_type() or None
                self.takes_tags = schemas.of(type_name).type_of("Tags") == "array"

    async def create(self, job: Job) -> None:
        try:
            if not model_of(self.type):
                raise Unable(f"the emulator has no provider for {self.type}.")
            made = MotoResource(job.client.host.gateway, job.client.scope, self.type)
            name, properties = job.properties.get(self.name_property or "") or self._new_name(job), self._given(job)
            with _as_resource_error():
                job.id = made.create(name, properties, job.resource.logical_id, job.stack_id or "") or name
        except Unable as reason:
            placeholder.create(job, str(reason))
        else:
            job.resource.kept = made, name
            self._note_ignored(job, properties)

    async def update(self, job: Job) -> None:
        if job.resource.is_placeholder:
            placeholder.update(job)
            return
        (made, name), properties = self._made(job), self._given(job)
        try:
            with _as_resource_error():
                job.id = made.update(name, properties) or job.id
        except Unable as reason:
            raise ResourceError(str(reason)) from None
        self._note_ignored(job, properties)

    async def delete(self, job: Job) -> None:
        if job.resource.is_placeholder:
            return
        if deletion := _DELETIONS.get(self.type):
            job.client.call(*deletion[:2], {deletion[2]: job.id})
            return
        try:
            with _as_resource_error():
                if not self._made(job)[0].delete(job.id, job.properties):
                    raise Unable("moto has no way to delete this type.")
        except Unable as reason:
            job.notes.append(f"It stays in the emulated account: {reason}")

    def current_attribute(self, client: AccountClient, resource: Resource, name: str) -> Any:
        value = resource.kept[0].attribute(name) if resource.kept else None
        if value is None and name in schemas.of(self.type).identifier:
            return resource.physical_id
        return super().current_attribute(client, resource, name) if value is None else value

    def _made(self, job: Job) -> tuple[MotoResource, str]:
        if job.resource.kept:
            return job.resource.kept  # type: ignore[no-any-return]
        made = MotoResource(job.client.host.gateway, job.client.scope, self.type)  # Cloud Control knows only the id.
        name = job.properties.get(self.name_property or "") or job.attributes[self.name_property or ""]
        made.adopt(job.id, name)
        return made, name

    def _new_name(self, job: Job) -> str:
        suffix = ".fifo" if job.properties.get("FifoQueue") or job.properties.get("FifoTopic") else ""
        service = self.type.split("::")[1]
        name = job.new_name(32 if service.startswith("ElasticLoadBalancing") else 63) + suffix
        return name.lower() if service in ("ECR", "RDS", "Redshift") else name

    def _given(self, job: Job) -> Watched:
        tags = (
            [{"Key": key, "Value": value} for key, value in job.tags(job.desired).items() if not key.startswith("aws:")]
            if self.takes_tags
            else None
        )
        return Watched(copy.deepcopy(job.properties) | ({"Tags": tags} if tags else {}))

    def _note_ignored(self, job: Job, properties: Watched) -> None:
        is_retagged = self.takes_tags and "Tags" in properties and job.tags(job.desired) != job.tags(job.before)
        changed = job.changed | ({"Tags"} if is_retagged else set())
        if ignored := sorted(changed - (properties.read & properties.keys()) - {self.name_property}):
            job.notes.append(f"The emulator does not apply {', '.join(ignored)}.")


@contextmanager
def _as_resource_error() -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise refused(refusal.code, refusal.message) from None
