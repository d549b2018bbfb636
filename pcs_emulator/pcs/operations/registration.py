"""The one operation that an instance calls."""

from pcs_emulator.api import models
from pcs_emulator.api.errors import AccessDeniedException
from pcs_emulator.pcs.store.state import Context


def register_compute_node_group_instance(
    context: Context, request: models.RegisterComputeNodeGroupInstanceRequest
) -> models.RegisterComputeNodeGroupInstanceResponse:
    if not context.caller.instance_id:
        raise AccessDeniedException("This API must be called from an EC2 instance.")
    cluster = context.region.clusters.get(request.cluster_identifier)
    instance = context.state.instances.get(context.caller.instance_id)
    if not instance or instance.group.cluster is not cluster:
        raise context.denied(cluster.view.arn if cluster else request.cluster_identifier)
    node = instance.node
    return models.RegisterComputeNodeGroupInstanceResponse(
        node_id=node.name,
        shared_secret=cluster.secret.value,
        endpoints=cluster.view.endpoints or [],
        cluster_name=cluster.name,
        compute_node_group_id=node.group.id,
        compute_node_group_name=node.group.name,
        node_lifecycle_actions=node.group.view.node_lifecycle_actions,
        scheduler_version=cluster.view.scheduler.version,
        instance_health_checks=node.group.view.instance_health_checks,
    )
