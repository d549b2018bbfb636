"""Operations on queues."""

from pcs_emulator.api import models
from pcs_emulator.api.errors import invalid
from pcs_emulator.api.shape import Shape
from pcs_emulator.pcs import lifecycle, unjudged
from pcs_emulator.pcs.operations import replies
from pcs_emulator.pcs.operations.paging import page
from pcs_emulator.pcs.rules import custom_settings, quotas, setting_rules
from pcs_emulator.pcs.store.records import Cluster, Group, Queue
from pcs_emulator.pcs.store.state import Context, find, new_id, refuse_duplicate

_GROUPS = "computeNodeGroupConfigurations"


def create_queue(context: Context, request: models.CreateQueueRequest) -> models.CreateQueueResponse:
    cluster = context.cluster(request.cluster_identifier)
    slurm = _changed_slurm(cluster, None, request.slurm_configuration)
    lifecycle.check_cluster_allows(cluster, lifecycle.CREATE)
    refuse_duplicate(cluster.queues.get(request.queue_name))
    entries = request.compute_node_group_configurations or []
    _check_added_groups(cluster, entries)
    quotas.check_tags(context, request.tags)
    quotas.check_new_child(context, cluster, Queue)

    queue_id = new_id(cluster.streams.next("queue", request.queue_name), cluster.queues)
    now = context.timestamp
    view = models.Queue(
        name=request.queue_name,
        id=queue_id,
        arn=f"{cluster.view.arn}/queue/{queue_id}",
        cluster_id=cluster.id,
        created_at=now,
        modified_at=now,
        status="CREATING",
        compute_node_group_configurations=entries,
        slurm_configuration=slurm,
    )
    queue = Queue(view=view, tags=dict(request.tags or {}), cluster=cluster)
    cluster.queues.add(queue)
    unjudged.list_for_queue(context, view)
    lifecycle.accept(context, queue, lifecycle.CREATE)
    return models.CreateQueueResponse(queue=replies.as_created(view))


def get_queue(context: Context, request: models.GetQueueRequest) -> models.GetQueueResponse:
    queue = find(context.cluster(request.cluster_identifier).queues, Queue, request.queue_identifier)
    return models.GetQueueResponse(queue=queue.view)


def list_queues(context: Context, request: models.ListQueuesRequest) -> models.ListQueuesResponse:
    cluster = context.cluster(request.cluster_identifier)
    queues, token = page(context, cluster.queues, request.next_token, request.max_results, cluster.id)
    summaries = [replies.summary(models.QueueSummary, queue.view) for queue in queues]
    return models.ListQueuesResponse(queues=summaries, next_token=token)


def update_queue(context: Context, request: models.UpdateQueueRequest) -> models.UpdateQueueResponse:
    cluster = context.cluster(request.cluster_identifier)
    queue = find(cluster.queues, Queue, request.queue_identifier)
    slurm = _changed_slurm(cluster, queue.view.slurm_configuration, request.slurm_configuration)
    lifecycle.check_allowed(queue, lifecycle.UPDATE)
    entries = request.compute_node_group_configurations or []
    kept = queue.view.compute_node_group_configurations
    _check_added_groups(cluster, [entry for entry in entries if entry not in kept])

    view = models.Queue.merged(
        queue.view, request, status=lifecycle.UPDATE.during, modified_at=context.timestamp, slurm_configuration=slurm
    )
    unjudged.list_for_queue(context, view)
    lifecycle.accept(context, queue, lifecycle.UPDATE, view)
    return models.UpdateQueueResponse(queue=view)


def delete_queue(context: Context, request: models.DeleteQueueRequest) -> models.DeleteQueueResponse:
    queue = find(context.cluster(request.cluster_identifier).queues, Queue, request.queue_identifier)
    lifecycle.check_allowed(queue, lifecycle.DELETE)
    lifecycle.accept(context, queue, lifecycle.DELETE)
    return models.DeleteQueueResponse()


def _check_added_groups(cluster: Cluster, entries: list[models.ComputeNodeGroupConfiguration]) -> None:
    for group_id in (entry.compute_node_group_id for entry in entries):
        if not group_id:
            raise invalid(_GROUPS, f"Each entry of {_GROUPS} needs a computeNodeGroupId.")
        group = find(cluster.groups, Group, group_id)
        if group.id != group_id:
            raise invalid(_GROUPS, f"computeNodeGroupId must be an id, but {group_id} is the name of {group.id}.")
        lifecycle.check_status(group, ("ACTIVE",))


def _changed_slurm(cluster: Cluster, old: Shape | None, change: Shape | None) -> models.QueueSlurmConfiguration | None:
    slurm = replies.without_empty_lists(models.QueueSlurmConfiguration.merged(old, change))
    custom_settings.check(slurm.slurm_custom_settings, setting_rules.QUEUE, cluster.view.scheduler.version)
    return replies.or_none(slurm)
