"""Clusters: a headline for each, and the contents of those that are open."""

from collections.abc import Sequence

from pcs_emulator.controls.page import jobs, nodes
from pcs_emulator.controls.page.paging import Json, ListPager
from pcs_emulator.controls.page.view import ClusterListing, JobListing
from pcs_emulator.controls.world import describe_resource
from pcs_emulator.core.world import World
from pcs_emulator.pcs.store.records import Cluster

MOST_OPEN_AT_FIRST = 3  # With more clusters than this, they start folded.


def _text(cluster: Cluster) -> str:
    tags = (f"{key}={value}" for key, value in cluster.tags.items())
    return " ".join([cluster.name, cluster.view.arn, cluster.status, *tags])


PAGER: ListPager[Cluster] = ListPager(size=10, key=lambda cluster: cluster.view.arn, text=_text)


def page(world: World, clusters: Sequence[Cluster], matching: Sequence[Cluster], listing: ClusterListing) -> Json:
    def describe(cluster: Cluster) -> Json:
        arn = cluster.view.arn
        headline = _headline(world, cluster)
        if not listing.is_open.get(arn, len(matching) <= MOST_OPEN_AT_FIRST):
            return headline | {"contents": None}
        return headline | {"contents": _contents(world, cluster, listing.jobs.get(arn) or JobListing())}

    return PAGER.page(clusters, matching, listing, describe)


def _headline(world: World, cluster: Cluster) -> Json:
    its_nodes = [node for group in cluster.groups for node in group.nodes]
    return describe_resource(world, cluster) | {
        "instance_count": sum(1 for node in its_nodes if node.instance),
        "troubled_count": sum(1 for node in its_nodes if nodes.trouble(node)),
        "failed_count": sum(1 for child in cluster.children if child.status.endswith("_FAILED")),
        "unfinished_jobs": jobs.count_unfinished(world, cluster),
    }


def _contents(world: World, cluster: Cluster, listing: JobListing) -> Json:
    history = cluster.meter.history.until(world.state.timeline.now)
    return {
        "groups": [describe_resource(world, group) | nodes.of_group(group) for group in cluster.groups],
        "queues": [describe_resource(world, queue) for queue in cluster.queues],
        "chart": {"slice_seconds": history.seconds, "peaks": [peak._asdict() for peak in history.peaks]},
        "jobs": jobs.page(world, cluster, listing),
    }
