"""The permissions that each of PCS's operations needs: its own, and those that PCS uses on the caller's behalf."""

from collections.abc import Iterator
from typing import Any

from pcs_emulator.api.models import JobSubmitPlugin
from pcs_emulator.kernel.scope import Scope
from pcs_emulator.pcs.account import SERVICE_ROLE
from pcs_emulator.pcs.operations.table import Operation
from pcs_emulator.pcs.store.records import AnyResource, Cluster, Group
from pcs_emulator.pcs.store.state import Context
from pcs_emulator.policy.needs import Need, condition_keys, on_pcs

# The guide lists it, but a public project works without it. So it is only in the least policy.
_NEVER_DEMANDED = "secretsmanager:RotateSecret"
_NETWORK = "ec2:DescribeVpcs ec2:DescribeSubnets ec2:DescribeSecurityGroups"
_FOR_CLUSTERS = f"""ec2:CreateNetworkInterface {_NETWORK} ec2:GetSecurityGroupsForVpc secretsmanager:CreateSecret
    secretsmanager:TagResource secretsmanager:RotateSecret"""
_FOR_GROUPS = f"""{_NETWORK} ec2:DescribeLaunchTemplates ec2:DescribeLaunchTemplateVersions
    ec2:DescribeInstanceTypes ec2:DescribeInstanceTypeOfferings ec2:RunInstances ec2:CreateFleet ec2:CreateTags
    iam:GetInstanceProfile"""
_FOR_BLOCKS = "ec2:DescribeCapacityReservations ec2:DescribeCapacityBlocks ec2:DescribeCapacityBlockStatus"


def of(
    context: Context, operation: Operation, request: Any, cluster: Cluster | None, resource: AnyResource | None
) -> Iterator[Need]:
    naming = operation.naming
    members = vars(request)
    tags = members.get("tags") or {}
    keys = condition_keys("aws:requesttag", tags)
    if named_keys := list(members.get("tag_keys") or tags):
        keys["aws:tagkeys"] = named_keys

    def on(arn: str, found: AnyResource | None) -> Need:
        own = condition_keys("aws:resourcetag", found.tags) if found else {}
        return on_pcs(f"pcs:{context.operation}", arn, context.scope, keys | own)

    named_cluster = _step(members.get("cluster_identifier", "*"))
    arn = cluster.view.arn if cluster else context.scope.arn("pcs", f"cluster/{named_cluster}")
    kind = "computenodegroup" if operation.about is Group else "queue"
    if naming.arn and not operation.only_reads:
        yield on(request.resource_arn, resource)
    else:
        yield on(arn, cluster) if naming.cluster else on("*", None)
    if child := naming.group or naming.queue:
        yield on(resource.view.arn if resource else f"{arn}/{kind}/{_step(members[child])}", resource)
    if naming.new and tags:
        yield on_pcs("pcs:TagResource", f"{arn}/{kind}/*" if naming.cluster else arn, context.scope, keys)
    if naming.new and operation.about is Cluster:
        yield from _for_cluster(context.scope)
    elif "iam_instance_profile_arn" in members:
        yield from _for_group(context, request, resource.view if isinstance(resource, Group) else request)
    if operation.about is Cluster and members.get("slurm_configuration"):
        yield from _for_scripts(context, request.slurm_configuration.job_submit_plugins, cluster)


def _for_cluster(scope: Scope) -> Iterator[Need]:
    yield from map(Need, _FOR_CLUSTERS.split())
    role = f"arn:{scope.partition}:iam::{scope.account}:role/aws-service-role/pcs.amazonaws.com/{SERVICE_ROLE}"
    yield Need("iam:CreateServiceLinkedRole", role, {"iam:awsservicename": ["pcs.amazonaws.com"]})


def _for_scripts(context: Context, plugins: list[JobSubmitPlugin] | None, cluster: Cluster | None) -> Iterator[Need]:
    """PCS reads them as the caller, and only when they change."""
    slurm = cluster and cluster.view.slurm_configuration
    if not plugins or (slurm and plugins == slurm.job_submit_plugins):
        return
    for source in (plugin.script_source for plugin in plugins):
        path = source.script_location.removeprefix("s3://")
        action = "s3:GetObjectVersion" if source.s3_version_id else "s3:GetObject"
        policy = context.state.account.bucket_policy(path.partition("/")[0])
        yield Need(action, f"arn:{context.scope.partition}:s3:::{path}", resource_policy=policy)


def _step(identifier: str) -> str:
    return identifier.rpartition("/")[2][:100] or "*"


def _for_group(context: Context, request: Any, present: Any) -> Iterator[Need]:
    profile = request.iam_instance_profile_arn or present.iam_instance_profile_arn
    roles = profile and context.state.account.profile_role_arns(context.scope, profile)
    yield Need("iam:PassRole", roles[0] if roles else None, {"iam:passedtoservice": ["ec2.amazonaws.com"]})
    yield from map(Need, _FOR_GROUPS.split())
    if request.ssh_key_name:
        yield Need("ec2:DescribeKeyPairs")
    if (request.purchase_option or present.purchase_option) == "CAPACITY_BLOCK":
        yield from map(Need, _FOR_BLOCKS.split())


def is_enforced(context: Context, need: Need) -> bool:
    if need.action == "iam:CreateServiceLinkedRole":
        return not context.state.account.has_role(context.scope, need.resource or "")
    return need.action != _NEVER_DEMANDED
