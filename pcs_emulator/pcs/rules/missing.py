"""What a request names and the account lacks, with the ids that `prerequisites` needs to put that right."""

from pcs_emulator.api import models
from pcs_emulator.api.errors import PcsError
from pcs_emulator.kernel.trust import Lack, refuse_or_trust
from pcs_emulator.pcs.store.state import Context


def lacks(context: Context, noun: str, identifier: str, error: PcsError) -> None:
    beside = _named_ids(context) if context.state.settings.strict else {}
    refuse_or_trust(context.state, Lack(context.scope, noun, identifier, beside), error)


def _named_ids(context: Context) -> dict[str, str]:
    """All of the request's, so that one call of `prerequisites` mends them together, in the cluster's network."""
    request = context.request
    account = context.state.account
    if isinstance(request, models.CreateClusterRequest):
        subnet_id = _first(request.networking.subnet_ids)
        group_id = _first(request.networking.security_group_ids)
        existing = account.subnet(context.scope, subnet_id or "") or account.security_group(
            context.scope, group_id or ""
        )
        named = {"VPC": existing.vpc_id if existing else None, "subnet": subnet_id, "security group": group_id}
    elif isinstance(request, models.CreateComputeNodeGroupRequest | models.UpdateComputeNodeGroupRequest):
        cluster = context.region.clusters.get(request.cluster_identifier)
        subnet = cluster and account.subnet(context.scope, cluster.interface.subnet_id)
        clusters_groups = cluster.interface.security_group_ids if cluster else None
        template = request.custom_launch_template
        named = {
            "VPC": subnet.vpc_id if subnet else None,
            "subnet": _first(request.subnet_ids),
            "security group": _first(request.security_group_ids or clusters_groups),
            "image": request.ami_id,
            "launch template": template.id if template else None,
            "instance profile": request.iam_instance_profile_arn,
            "key pair": request.ssh_key_name,
        }
    else:
        named = {}
    return {noun: identifier for noun, identifier in named.items() if identifier}


def _first(identifiers: list[str] | None) -> str | None:
    return identifiers[0] if identifiers else None
