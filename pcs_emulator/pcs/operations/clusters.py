"""Operations on clusters."""

from functools import partial

from pcs_emulator.api import models
from pcs_emulator.api.errors import invalid
from pcs_emulator.pcs import access, lifecycle, unjudged
from pcs_emulator.pcs.operations import replies
from pcs_emulator.pcs.operations.paging import page
from pcs_emulator.pcs.rules import custom_settings, quotas, references, versions
from pcs_emulator.pcs.store.facts import ClusterCreated
from pcs_emulator.pcs.store.meter import Meter
from pcs_emulator.pcs.store.records import DEFAULT_IDLE_SECONDS, Cluster
from pcs_emulator.pcs.store.state import Context, conflict, new_id, refuse_duplicate

_DEFAULT_SLURM = models.ClusterSlurmConfiguration.model_construct(scale_down_idle_time_in_seconds=DEFAULT_IDLE_SECONDS)
_SlurmChange = models.ClusterSlurmConfigurationRequest | models.UpdateClusterSlurmConfigurationRequest


def create_cluster(context: Context, request: models.CreateClusterRequest) -> models.CreateClusterResponse:
    version = request.scheduler.version
    versions.check_exists(version)
    networking = _check_networking(context, request.networking)
    slurm = _changed_slurm(_DEFAULT_SLURM, request.slurm_configuration, version, request.size)
    failure = references.check_job_submit_scripts(context, slurm.job_submit_plugins)
    refuse_duplicate(context.region.clusters.get(request.cluster_name))
    quotas.check_tags(context, request.tags)
    quotas.check_new_cluster(context)
    if version in versions.DROPPED or context.state.settings.enforce_eol:
        versions.check_alive(version, context.state.timeline.now)
    address = access.reserve_address(context, networking)

    region = context.state.regions.setdefault(context.scope, context.region)
    ids = context.state.streams.next("cluster")
    cluster_id = new_id(ids, region.clusters)
    now = context.timestamp
    view = models.Cluster(
        name=request.cluster_name,
        id=cluster_id,
        arn=context.scope.arn("pcs", f"cluster/{cluster_id}"),
        status="CREATING",
        created_at=now,
        modified_at=now,
        scheduler=models.Scheduler(type=request.scheduler.type, version=version),
        size=request.size,
        slurm_configuration=slurm,
        networking=networking,
    )
    cluster = Cluster(
        view=view,
        tags=dict(request.tags or {}),
        region=region,
        streams=context.state.streams.within(cluster_id),
        secret=access.new_secret(context, ids, cluster_id),
        interface=access.new_interface(context, ids, networking, address),
        meter=Meter(context.state.timeline.now),
    )
    region.clusters.add(cluster)
    region.creating.add(cluster)
    context.state.meters[context.scope, cluster_id] = cluster.meter
    context.state.account.add_service_role(context.scope, context.state.timeline.now)
    context.state.journal.append(ClusterCreated(context.state.timeline.now, cluster))
    unjudged.list_for_cluster(context, view)
    lifecycle.accept(context, cluster, lifecycle.CREATE, None, failure, partial(access.show_access, cluster))
    return models.CreateClusterResponse(cluster=replies.as_created(view))


def get_cluster(context: Context, request: models.GetClusterRequest) -> models.GetClusterResponse:
    return models.GetClusterResponse(cluster=context.cluster(request.cluster_identifier).view)


def list_clusters(context: Context, request: models.ListClustersRequest) -> models.ListClustersResponse:
    clusters, token = page(context, context.region.clusters, request.next_token, request.max_results)
    summaries = [replies.summary(models.ClusterSummary, cluster.view) for cluster in clusters]
    return models.ListClustersResponse(clusters=summaries, next_token=token)


def update_cluster(context: Context, request: models.UpdateClusterRequest) -> models.UpdateClusterResponse:
    cluster = context.cluster(request.cluster_identifier)
    old = cluster.view
    version = old.scheduler.version
    if request.scheduler:
        versions.check_upgrade(version, request.scheduler.version)
        version = request.scheduler.version
        if context.state.settings.enforce_eol:
            versions.check_alive(version, context.state.timeline.now)
    old_slurm = old.slurm_configuration or _DEFAULT_SLURM
    slurm = _changed_slurm(old_slurm, request.slurm_configuration, version, old.size)
    lifecycle.check_status(cluster, lifecycle.UPDATE.allowed_from + lifecycle.RESUME.allowed_from)
    transition = lifecycle.RESUME if cluster.status in lifecycle.RESUME.allowed_from else lifecycle.UPDATE
    for child in cluster.children:
        lifecycle.check_status(child, ("SUSPENDED",) if transition is lifecycle.RESUME else ("ACTIVE",))
    new_plugins = None if slurm.job_submit_plugins == old_slurm.job_submit_plugins else slurm.job_submit_plugins
    failure = references.check_job_submit_scripts(context, new_plugins)

    view = old.but(
        status=transition.during,
        modified_at=context.timestamp,
        scheduler=old.scheduler.but(version=version),
        slurm_configuration=slurm,
    )
    view = access.with_access(view, cluster)
    unjudged.list_for_cluster(context, view)
    lifecycle.accept(context, cluster, transition, view, failure, partial(access.show_access, cluster))
    return models.UpdateClusterResponse(cluster=view)


def delete_cluster(context: Context, request: models.DeleteClusterRequest) -> models.DeleteClusterResponse:
    cluster = context.cluster(request.cluster_identifier)
    if cluster.children:
        raise conflict(
            cluster,
            "AWS PCS can't delete the cluster you specified because it has associated queues or compute node groups.",
        )
    lifecycle.check_allowed(cluster, lifecycle.DELETE)
    lifecycle.accept(context, cluster, lifecycle.DELETE)
    return models.DeleteClusterResponse()


def _check_networking(context: Context, given: models.NetworkingRequest) -> models.Networking:
    if not given.subnet_ids or not given.security_group_ids:
        field = "networking.securityGroupIds" if given.subnet_ids else "networking.subnetIds"
        raise invalid(field, "1 or more required parameters are missing")
    if len(given.subnet_ids) > 1:
        raise invalid("networking.subnetIds", "You can only specify 1 subnet when you create a cluster.")
    network_type = given.network_type or "IPV4"
    references.check_network(context, given.subnet_ids, given.security_group_ids, network_type, prefix="networking.")
    groups = [context.state.account.security_group(context.scope, group_id) for group_id in given.security_group_ids]
    if all(group and not group.egress for group in groups):  # One that is taken on trust may have any.
        message = "At least one security group must have outbound rules to allow outgoing traffic"
        raise invalid("networking.securityGroupIds", message)
    return models.Networking.merged(given, network_type=network_type)


def _changed_slurm(
    old: models.ClusterSlurmConfiguration, change: _SlurmChange | None, version: str, size: str
) -> models.ClusterSlurmConfiguration:
    """A list replaces the stored one; an omitted member, also inside accounting and slurmRest, stays."""
    slurm = old
    if change:
        accounting = old.accounting
        rest = old.slurm_rest
        if change.accounting:
            off = models.Accounting(mode="NONE", default_purge_time_in_days=-1)
            accounting = models.Accounting.merged(off, accounting, change.accounting)
        if change.slurm_rest:
            rest = models.SlurmRest.merged(models.SlurmRest(mode="NONE"), rest, change.slurm_rest)
        slurm = replies.without_empty_lists(slurm.merged(old, change, accounting=accounting, slurm_rest=rest))
    if slurm.accounting and slurm.accounting.default_purge_time_in_days == 0:
        message = "defaultPurgeTimeInDays can't be 0. Use -1 to keep records for as long as the cluster exists."
        raise invalid("slurmConfiguration.accounting.defaultPurgeTimeInDays", message)
    if slurm.accounting and slurm.accounting.mode == "STANDARD":
        versions.require(version, "24.11", "slurmConfiguration.accounting")
    if slurm.slurm_rest and slurm.slurm_rest.mode == "STANDARD":
        versions.require(version, "25.05", "slurmConfiguration.slurmRest")
    if slurm.job_submit_plugins:
        versions.require(version, "25.11", "slurmConfiguration.jobSubmitPlugins")
    custom_settings.check_cluster(slurm, version, size)
    return slurm
