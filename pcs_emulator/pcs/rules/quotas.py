"""Service quotas."""

from collections.abc import Iterable

from pcs_emulator.api.errors import ServiceQuotaExceededException
from pcs_emulator.pcs.store.records import Cluster, Group, Queue
from pcs_emulator.pcs.store.state import Context

MAX_INSTANCES = {"SMALL": 32, "MEDIUM": 512, "LARGE": 2048}
MAX_JOBS = {"SMALL": 256, "MEDIUM": 8192, "LARGE": 16384}
CLUSTERS_QUOTA_CODE = "L-0ADE95E3"


def check_new_cluster(context: Context) -> None:
    quotas = context.state.settings.quotas
    if len(context.region.clusters) >= quotas["clusters"]:
        raise ServiceQuotaExceededException(
            f"You have reached the quota of clusters in this Region ({quotas['clusters']}).",
            resourceType=Cluster.resource_type,
            quotaCode=CLUSTERS_QUOTA_CODE,
        )
    if len(context.region.creating) >= quotas["creating_clusters"]:
        raise ServiceQuotaExceededException(
            "You have reached the quota of clusters in the CREATING state in this Region "
            f"({quotas['creating_clusters']}).",
            resourceType=Cluster.resource_type,
        )


def check_new_child(context: Context, cluster: Cluster, kind: type[Group | Queue]) -> None:
    quotas = context.state.settings.quotas
    count = len(cluster.groups if kind is Group else cluster.queues)
    quota = quotas["node_groups" if kind is Group else "queues"]
    if count >= quota:
        raise _exceeded_in(cluster, f"The cluster has reached its quota of {kind.noun}s ({quota}).")


def check_instances(cluster: Cluster, maximum: int, replacing: Group | None = None) -> None:
    # An update under way may yet fail, so its group counts with the larger of its two maxima.
    total = maximum + sum(
        max(view.scaling_configuration.max_instance_count for view in group.views)
        for group in cluster.groups
        if group is not replacing
    )
    size = cluster.view.size
    if total > MAX_INSTANCES[size]:
        raise _exceeded_in(
            cluster,
            f"The maxInstanceCount of all compute node groups would total {total}, "
            f"but a {size} cluster allows {MAX_INSTANCES[size]}.",
        )


def check_tags(context: Context, keys: Iterable[str] | None) -> None:
    quota = context.state.settings.quotas["tags"]
    if sum(not key.startswith("aws:") for key in keys or ()) > quota:
        raise ServiceQuotaExceededException(f"The resultant tag set must not have more than {quota} user tags.")


def _exceeded_in(cluster: Cluster, message: str) -> ServiceQuotaExceededException:
    return ServiceQuotaExceededException(message, resourceId=cluster.id, resourceType=cluster.resource_type)
