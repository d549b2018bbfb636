"""What a cluster, a group or a queue asks for that the emulator stores, and neither applies nor judges."""

from typing import Any

from pcs_emulator.api import models
from pcs_emulator.pcs.rules.custom_settings import options
from pcs_emulator.pcs.rules.references import BY_PARAMETER
from pcs_emulator.pcs.store.records import Launch
from pcs_emulator.pcs.store.state import Context

# The custom settings that the scheduler acts on, by lower-case name, with the options that it minds. None is all.
_Applied = dict[str, set[str] | None]
_OF_CLUSTERS: _Applied = {
    **dict.fromkeys(("defmempercpu", "enforcepartlimits", "firstjobid", "jobrequeue", "maxarraysize", "minjobage")),
    **dict.fromkeys(("accountingstoragetres", "killwait", "trackwckey")),
    "accountingstoreflags": {"job_comment", "job_extra"},
    "accountingstorageenforce": {"associations", "qos", "nojobs", "nosteps"},
    "privatedata": {"jobs"},
    "schedulerparameters": {"requeue_delay"},
    "selecttypeparameters": {"cr_core", "cr_core_memory", "cr_cpu", "cr_cpu_memory"},
}
_OF_GROUPS: _Applied = dict.fromkeys(("features", "gres", "memspeclimit", "realmemory", "sockets", "weight"))
_OF_QUEUES: _Applied = {
    **dict.fromkeys(("allowaccounts", "allowqos", "default", "defaulttime", "denyaccounts", "denyqos", "maxtime")),
    "exclusive": {"no", "node"},
    "oversubscribe": {"no", "exclusive"},
}
_NO_EFFECT = "It is stored, and has no effect on jobs."
_SPOT_ROLE = "AWSServiceRoleForEC2Spot"


def list_for_cluster(context: Context, cluster: models.Cluster) -> None:
    unchecked = context.state.unchecked
    account = context.state.account
    slurm = cluster.slurm_configuration or models.ClusterSlurmConfiguration()
    _list_settings(context, f"cluster {cluster.name}", slurm.slurm_custom_settings, _OF_CLUSTERS)
    for setting in (*(slurm.slurmdbd_custom_settings or ()), *(slurm.cgroup_custom_settings or ())):
        unchecked.add("setting", f"{setting.parameter_name} of the cluster {cluster.name}", _NO_EFFECT)
    for plugin in slurm.job_submit_plugins or ():
        unchecked.add("script", plugin.script_source.script_location, "No job submit script runs.")
    for subnet_id in cluster.networking.subnet_ids or ():
        subnet = account.subnet(context.scope, subnet_id)
        vpc = subnet and account.vpc(context.scope, subnet.vpc_id)
        if subnet and vpc and not (vpc.has_dns and vpc.has_default_tenancy):
            detail = "It lacks the default tenancy, DNS resolution or DNS host names that PCS's guide asks for."
            unchecked.add("setting", subnet.vpc_id, f"{detail} How that shows on AWS is not known.")


def list_for_group(context: Context, group: models.ComputeNodeGroup, launch: Launch) -> None:
    unchecked = context.state.unchecked
    owner = f"group {group.name}"
    slurm = group.slurm_configuration or models.ComputeNodeGroupSlurmConfiguration()
    _list_settings(context, owner, slurm.slurm_custom_settings, _OF_GROUPS)
    if slurm.gres_custom_settings:
        unchecked.add("setting", f"gresCustomSettings of the {owner}", _NO_EFFECT)
    if launch.has_user_data:
        unchecked.add("user data", owner, "It does not run, and nodes boot as if it had succeeded.")
    if group.node_lifecycle_actions:
        stages = group.node_lifecycle_actions.stages
        for script in (*(stages.node_bootstrapped or ()), *(stages.node_ready or ())):
            unchecked.add("script", script.script_source.script_location, "No lifecycle script is fetched or run.")
    if group.instance_health_checks:
        unchecked.add("field", f"instanceHealthChecks of the {owner}", "A check fails only if a test asks for that.")
    if group.purchase_option == "SPOT":
        _list_for_spot(context, group)
    if launch.image_id and launch.image and launch.image.has_agent is None:
        unchecked.add("id", launch.image_id, "The image is taken to have PCS's agent and Slurm.")
    for identifier in _not_looked_up(launch.template):
        unchecked.add("id", identifier, "A launch template names it, and it is not looked up.")
    if launch.image_id and launch.image_id.startswith(BY_PARAMETER):
        unchecked.add("id", launch.image_id, "It is not resolved, and is taken to name an image that works.")
    for config in group.instance_configs:
        _list_instance_type(context, config.instance_type or "", group.subnet_ids, launch)


def _not_looked_up(template: dict[str, Any]) -> list[str]:
    disks = [mapping.get("Ebs", {}) for mapping in template.get("BlockDeviceMappings") or ()]
    target = template.get("CapacityReservationSpecification", {}).get("CapacityReservationTarget", {})
    named = [disk.get(member) for disk in disks for member in ("KmsKeyId", "SnapshotId")]
    return list(filter(None, [*named, target.get("CapacityReservationResourceGroupArn")]))


def _list_for_spot(context: Context, group: models.ComputeNodeGroup) -> None:
    scope = context.scope
    if group.spot_options and group.spot_options.allocation_strategy:
        context.state.unchecked.add(
            "field", f"spotOptions of the group {group.name}", "Types are tried in their order."
        )
    if not context.state.account.has_role(scope, f"arn:{scope.partition}:iam::{scope.account}:role/{_SPOT_ROLE}"):
        detail = "Spot nodes need this role, which most accounts have. It is taken to exist."
        context.state.unchecked.add("id", _SPOT_ROLE, detail)


def _list_instance_type(context: Context, name: str, subnet_ids: list[str], launch: Launch) -> None:
    account = context.state.account
    if not (facts := account.instance_type(name)):
        detail = "Its hardware is not known. It is compared with no other type, and its nodes have 2 cores and 8 GiB."
        context.state.unchecked.add("id", name, detail)
        return
    kinds = [card.get("InterfaceType", "") for card in launch.template.get("NetworkInterfaces") or ()]
    if not facts.has_efa and any(kind.startswith("efa") for kind in kinds):
        detail = (
            "Its launch template asks for EFA, which moto's catalogue says it lacks. It launches here all the same."
        )
        context.state.unchecked.add("id", name, detail)
    for subnet_id in subnet_ids:
        subnet = account.subnet(context.scope, subnet_id)
        if subnet and not account.is_offered(context.scope, name, subnet.zone):
            detail = (
                f"PCS refuses it unless {subnet.zone} offers it. moto's does not, but accounts name zones differently."
            )
            context.state.unchecked.add("id", name, detail)


def list_for_queue(context: Context, queue: models.Queue) -> None:
    if queue.slurm_configuration:
        _list_settings(context, f"queue {queue.name}", queue.slurm_configuration.slurm_custom_settings, _OF_QUEUES)


def _list_settings(
    context: Context, owner: str, settings: list[models.SlurmCustomSetting] | None, applied: _Applied
) -> None:
    for setting in settings or ():
        subject = f"{setting.parameter_name} of the {owner}"
        name = setting.parameter_name.lower()
        if name not in applied:
            context.state.unchecked.add("setting", subject, _NO_EFFECT)
        elif (minded := applied[name]) and (others := options(setting.parameter_value) - minded - {""}):
            context.state.unchecked.add("setting", subject, f"These have no effect: {', '.join(sorted(others))}.")
