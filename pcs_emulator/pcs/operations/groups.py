"""Operations on compute node groups."""

from typing import Any

from pcs_emulator.api import models
from pcs_emulator.api.shape import Shape
from pcs_emulator.pcs import lifecycle, unjudged
from pcs_emulator.pcs.operations import replies
from pcs_emulator.pcs.operations.paging import page
from pcs_emulator.pcs.rules import group_rules, launch_rules, quotas, references
from pcs_emulator.pcs.store.records import Group
from pcs_emulator.pcs.store.state import Context, conflict, find, new_id, refuse_duplicate

# An update that gives none of these does not look at the launch template or the network again.
_LAUNCH_MEMBERS = (
    "ami_id",
    "custom_launch_template",
    "launch_template_mode",
    "purchase_option",
    "security_group_ids",
    "ssh_key_name",
    "subnet_ids",
)
_USE_CLUSTERS_IDLE_TIME = -1


def create_compute_node_group(
    context: Context, request: models.CreateComputeNodeGroupRequest
) -> models.CreateComputeNodeGroupResponse:
    references.check_profile(context, request.iam_instance_profile_arn)
    cluster = context.cluster(request.cluster_identifier)
    group_rules.check_subnet_ids(request.subnet_ids)
    now = context.timestamp
    group_id = new_id(cluster.streams.next("group", request.compute_node_group_name), cluster.groups)
    view = models.ComputeNodeGroup.merged(
        request,
        name=request.compute_node_group_name,
        id=group_id,
        arn=f"{cluster.view.arn}/computenodegroup/{group_id}",
        cluster_id=cluster.id,
        created_at=now,
        modified_at=now,
        status="CREATING",
        security_group_ids=request.security_group_ids or None,
        purchase_option=request.purchase_option or "ONDEMAND",
        launch_template_mode=request.launch_template_mode or "CUSTOM",
        slurm_configuration=_changed_slurm(None, request.slurm_configuration),
    )
    group_rules.check(context, view, cluster.view.scheduler.version)
    launch = references.resolve_launch(context, cluster, view)
    launch_rules.check_block(context, view, launch)
    lifecycle.check_cluster_allows(cluster, lifecycle.CREATE)
    refuse_duplicate(cluster.groups.get(view.name))
    quotas.check_tags(context, request.tags)
    quotas.check_new_child(context, cluster, Group)
    quotas.check_instances(cluster, view.scaling_configuration.max_instance_count)

    group = Group(view=view, tags=dict(request.tags or {}), cluster=cluster, launch=launch)
    cluster.groups.add(group)
    unjudged.list_for_group(context, view, launch)
    lifecycle.accept(context, group, lifecycle.CREATE)
    return models.CreateComputeNodeGroupResponse(compute_node_group=replies.as_created(view))


def get_compute_node_group(
    context: Context, request: models.GetComputeNodeGroupRequest
) -> models.GetComputeNodeGroupResponse:
    group = find(context.cluster(request.cluster_identifier).groups, Group, request.compute_node_group_identifier)
    return models.GetComputeNodeGroupResponse(compute_node_group=group.view)


def list_compute_node_groups(
    context: Context, request: models.ListComputeNodeGroupsRequest
) -> models.ListComputeNodeGroupsResponse:
    cluster = context.cluster(request.cluster_identifier)
    groups, token = page(context, cluster.groups, request.next_token, request.max_results, cluster.id)
    summaries = [replies.summary(models.ComputeNodeGroupSummary, group.view) for group in groups]
    return models.ListComputeNodeGroupsResponse(compute_node_groups=summaries, next_token=token)


def update_compute_node_group(
    context: Context, request: models.UpdateComputeNodeGroupRequest
) -> models.UpdateComputeNodeGroupResponse:
    if request.iam_instance_profile_arn:
        references.check_profile(context, request.iam_instance_profile_arn)
    cluster = context.cluster(request.cluster_identifier)
    group = find(cluster.groups, Group, request.compute_node_group_identifier)
    group_rules.check_subnet_ids(request.subnet_ids)
    cleared: dict[str, Any] = {name: None for name, value in request if value in ("", [])}
    if request.launch_template_mode == "MANAGED" and not request.custom_launch_template:
        cleared["custom_launch_template"] = None
    view = models.ComputeNodeGroup.merged(
        group.view,
        request,
        status=lifecycle.UPDATE.during,
        modified_at=context.timestamp,
        slurm_configuration=_changed_slurm(group.view.slurm_configuration, request.slurm_configuration),
        **cleared,
    )
    group_rules.check(context, view, cluster.view.scheduler.version)
    relaunches = any(getattr(request, member) is not None for member in _LAUNCH_MEMBERS)
    launch = references.resolve_launch(context, cluster, view) if relaunches else group.launch
    maximum = view.scaling_configuration.max_instance_count
    if relaunches or maximum > group.view.scaling_configuration.max_instance_count:
        launch_rules.check_block(context, view, launch)
    lifecycle.check_allowed(group, lifecycle.UPDATE)
    quotas.check_instances(cluster, maximum, replacing=group)

    def adopt_launch() -> None:
        group.launch = launch

    unjudged.list_for_group(context, view, launch)
    lifecycle.accept(context, group, lifecycle.UPDATE, view, on_success=adopt_launch)
    return models.UpdateComputeNodeGroupResponse(compute_node_group=view)


def delete_compute_node_group(
    context: Context, request: models.DeleteComputeNodeGroupRequest
) -> models.DeleteComputeNodeGroupResponse:
    cluster = context.cluster(request.cluster_identifier)
    group = find(cluster.groups, Group, request.compute_node_group_identifier)
    if any(queue.uses(group.id) for queue in cluster.queues):
        message = "AWS PCS can't delete the compute node group you specified because the cluster has associated queues."
        raise conflict(group, message)
    lifecycle.check_allowed(group, lifecycle.DELETE)
    lifecycle.accept(context, group, lifecycle.DELETE)
    return models.DeleteComputeNodeGroupResponse()


def _changed_slurm(old: Shape | None, change: Shape | None) -> models.ComputeNodeGroupSlurmConfiguration | None:
    slurm = replies.without_empty_lists(models.ComputeNodeGroupSlurmConfiguration.merged(old, change))
    if slurm.scale_down_idle_time_in_seconds == _USE_CLUSTERS_IDLE_TIME:
        slurm = slurm.but(scale_down_idle_time_in_seconds=None)
    return replies.or_none(slurm)
