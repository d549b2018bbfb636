"""What the forms offer to pick from."""

from collections.abc import Sequence

from pcs_emulator.controls.page.paging import Json
from pcs_emulator.controls.page.view import View
from pcs_emulator.core.world import World
from pcs_emulator.pcs.store.records import Cluster, Group, Queue

MOST_CLUSTERS = 100


def offered(world: World, matching: Sequence[Cluster], view: View) -> Json:
    """The clusters that match the page's filter, and the parts of the chosen one."""
    chosen = _chosen(world, view.chosen_cluster)
    clusters = list(matching[:MOST_CLUSTERS])
    if chosen and chosen not in clusters:
        clusters.append(chosen)
    groups = list(chosen.groups) if chosen else []
    instances = [instance for group in groups for instance in group.instances] if view.offers_nodes else []
    types = {config.instance_type or "" for group in groups for config in group.view.instance_configs}
    return {
        "clusters": [_cluster(cluster, names_place=len(world.state.regions) > 1) for cluster in clusters],
        "unlisted_clusters": len(matching) > MOST_CLUSTERS,
        "queues": [_part(queue) for queue in chosen.queues] if chosen else [],
        "groups": [_part(group) for group in groups],
        "nodes": [{"value": instance.id, "label": instance.node.name} for instance in instances],
        "instance_types": sorted(types),
    }


def _chosen(world: World, arn: str) -> Cluster | None:
    found = world.state.by_arn(arn)
    return found if isinstance(found, Cluster) else None


def _cluster(cluster: Cluster, names_place: bool) -> Json:
    scope = cluster.region.scope
    label = f"{cluster.name} ({scope.region}, {scope.account})" if names_place else cluster.name
    return {"value": cluster.view.arn, "label": label}


def _part(part: Group | Queue) -> Json:
    return {"value": part.view.arn, "label": part.name}
