"""The table of operations: what each runs, what it is about, and whether it only reads."""

from collections.abc import Callable
from typing import Any, NamedTuple

from pydantic.alias_generators import to_pascal

from pcs_emulator.api import models
from pcs_emulator.api.shape import Shape
from pcs_emulator.pcs.operations import clusters, groups, queues, registration, tags
from pcs_emulator.pcs.store.records import AnyResource, Cluster, Group, Queue
from pcs_emulator.pcs.store.state import Context


class Naming(NamedTuple):
    """The request's members that say what it is about."""

    arn: str | None = None
    cluster: str | None = None
    group: str | None = None
    queue: str | None = None
    new: str | None = None  # The name of what it creates.


class Operation(NamedTuple):
    run: Callable[[Context, Any], Shape]
    about: type[AnyResource]
    naming: Naming
    only_reads: bool = False
    can_fail_later: bool = False
    gives_secret: bool = False
    hides_unknown_cluster: bool = False  # An unknown name is denied, not "not found". Observed on these alone.

    @property
    def name(self) -> str:
        return to_pascal(self.run.__name__)


_ARN = Naming(arn="resource_arn")
_CLUSTER = Naming(cluster="cluster_identifier")
_GROUP = _CLUSTER._replace(group="compute_node_group_identifier")
_QUEUE = _CLUSTER._replace(queue="queue_identifier")
_NEW_GROUP = _CLUSTER._replace(new="compute_node_group_name")
_NEW_QUEUE = _CLUSTER._replace(new="queue_name")

_TABLE = (
    Operation(clusters.create_cluster, Cluster, Naming(new="cluster_name"), can_fail_later=True),
    Operation(clusters.get_cluster, Cluster, _CLUSTER, only_reads=True),
    Operation(clusters.list_clusters, Cluster, Naming(), only_reads=True),
    Operation(clusters.update_cluster, Cluster, _CLUSTER, can_fail_later=True),
    Operation(clusters.delete_cluster, Cluster, _CLUSTER, can_fail_later=True),
    Operation(groups.create_compute_node_group, Group, _NEW_GROUP, can_fail_later=True),
    Operation(groups.get_compute_node_group, Group, _GROUP, only_reads=True, hides_unknown_cluster=True),
    Operation(groups.list_compute_node_groups, Group, _CLUSTER, only_reads=True),
    Operation(groups.update_compute_node_group, Group, _GROUP, can_fail_later=True),
    Operation(groups.delete_compute_node_group, Group, _GROUP, can_fail_later=True, hides_unknown_cluster=True),
    Operation(registration.register_compute_node_group_instance, Group, _CLUSTER, gives_secret=True),
    Operation(queues.create_queue, Queue, _NEW_QUEUE, can_fail_later=True, hides_unknown_cluster=True),
    Operation(queues.get_queue, Queue, _QUEUE, only_reads=True, hides_unknown_cluster=True),
    Operation(queues.list_queues, Queue, _CLUSTER, only_reads=True),
    Operation(queues.update_queue, Queue, _QUEUE, can_fail_later=True),
    Operation(queues.delete_queue, Queue, _QUEUE, can_fail_later=True, hides_unknown_cluster=True),
    Operation(tags.list_tags_for_resource, Cluster, _ARN, only_reads=True),
    Operation(tags.tag_resource, Cluster, _ARN),
    Operation(tags.untag_resource, Cluster, _ARN),
)
OPERATIONS = {operation.name: operation for operation in _TABLE}
REQUESTS: dict[str, type[Shape]] = {name: getattr(models, f"{name}Request") for name in OPERATIONS}
