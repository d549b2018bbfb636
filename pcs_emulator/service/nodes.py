"""The instances of a group, and the one operation that they call."""

from functools import partial

from pcs_emulator.api import models
from pcs_emulator.api.errors import AccessDeniedException
from pcs_emulator.service.facts import NodeChanged
from pcs_emulator.service.records import Group, Node
from pcs_emulator.service.state import Context, State

DEFAULT_IDLE_SECONDS = 600
# Changing any of these members replaces the group's instances.
_MADE_FROM = {
    "custom_launch_template",
    "iam_instance_profile_arn",
    "instance_health_checks",
    "launch_template_mode",
    "node_lifecycle_actions",
    "purchase_option",
}


def follow_group(state: State, group: Group) -> None:
    """Bring the instances into line with a group that has finished a transition."""
    if group.status == "SUSPENDED":
        terminate_all(state, group)
    if group.status != "ACTIVE":
        return
    made_from = (group.launch, group.view.model_dump(include=_MADE_FROM))
    scaling = group.view.scaling_configuration
    for node in list(group.nodes.values()):
        outdated = made_from != group.nodes_made_from or node.subnet_id not in group.view.subnet_ids
        if outdated or node.number > scaling.max_instance_count:
            _terminate(state, node)
        elif node.number <= scaling.min_instance_count:
            _stop_idling(state, node)
        elif not node.idle_timer:
            _start_idling(state, node)
    group.nodes_made_from = made_from
    scale(state, group, scaling.min_instance_count)


def scale(state: State, group: Group, count: int) -> None:
    """Jobs have just run on `count` nodes: those are up, and the ones above the minimum start to idle."""
    for number in range(1, count + 1):
        node = group.nodes.get(number) or _launch(state, group, number)
        if number > group.view.scaling_configuration.min_instance_count:
            _start_idling(state, node)


def terminated_by_user(state: State, node: Node) -> None:
    _terminate(state, node)
    if node.number <= node.group.view.scaling_configuration.min_instance_count:
        _launch(state, node.group, node.number)


def terminate_all(state: State, group: Group) -> None:
    for node in list(group.nodes.values()):
        _terminate(state, node)


def _launch(state: State, group: Group, number: int) -> Node:
    ids = group.cluster.streams.next("instance", group.id, number)
    while (instance_id := ids.ec2("i")) in state.nodes:
        pass
    # The order of the subnets is their priority, and capacity never runs out here.
    scope, subnet_id, now = group.cluster.region.scope, group.view.subnet_ids[0], state.timeline.now
    address = state.account.subnet(scope, subnet_id) and state.account.reserve_address(scope, subnet_id)
    made_up = f"10.{128 + ids.below(128)}.{ids.below(256)}.{4 + ids.below(250)}"
    node = Node(instance_id, number, group, subnet_id, now, address or made_up, group.view, group.launch)
    group.nodes[number] = state.nodes[node.id] = node
    state.journal.append(NodeChanged(now, node))
    return node


def _terminate(state: State, node: Node) -> None:
    _stop_idling(state, node)
    del node.group.nodes[node.number], state.nodes[node.id]
    node.ended_at = state.timeline.now
    state.timeline.after(3600, partial(_forget, state, node), in_background=True)
    state.account.release_address(node.group.cluster.region.scope, node.subnet_id, node.address)
    state.journal.append(NodeChanged(state.timeline.now, node))


def _forget(state: State, node: Node) -> None:
    node.is_forgotten = True
    state.journal.append(NodeChanged(state.timeline.now, node))


def _start_idling(state: State, node: Node) -> None:
    _stop_idling(state, node)
    configurations = (node.group.view.slurm_configuration, node.group.cluster.view.slurm_configuration)
    idle_times = (slurm.scale_down_idle_time_in_seconds for slurm in configurations if slurm)
    seconds = next((time for time in idle_times if time is not None), DEFAULT_IDLE_SECONDS)
    node.idle_timer = state.timeline.after(seconds, partial(_terminate, state, node), in_background=True)


def _stop_idling(state: State, node: Node) -> None:
    state.timeline.cancel(node.idle_timer)
    node.idle_timer = None


def register_compute_node_group_instance(
    context: Context, request: models.RegisterComputeNodeGroupInstanceRequest
) -> models.RegisterComputeNodeGroupInstanceResponse:
    if not context.caller.instance_id:
        raise AccessDeniedException("This API must be called from an EC2 instance.")
    cluster = context.region.clusters.get(request.cluster_identifier)
    node = context.state.nodes.get(context.caller.instance_id)
    if not node or node.group.cluster is not cluster:
        raise context.denied(cluster.view.arn if cluster else request.cluster_identifier)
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
