"""Rules across the members of a compute node group, as it would be after a create or an update."""

import re

from pcs_emulator.api import models
from pcs_emulator.api.errors import invalid
from pcs_emulator.pcs.rules import custom_settings, gres, references, setting_rules, versions
from pcs_emulator.pcs.store.state import Context

_HEALTH = "instanceHealthChecks"
_RESERVED_CAPACITY = ("CAPACITY_BLOCK", "INTERRUPTIBLE_CAPACITY_RESERVATION")


def check_subnet_ids(subnet_ids: list[str] | None) -> None:
    """The request's list is unconstrained, but only a well-formed id can name a subnet or be shown again."""
    if subnet_ids == []:
        raise invalid("subnetIds", "You must specify at least 1 subnet.")
    if not all(re.fullmatch(r"subnet-\w{8,17}", subnet_id, re.ASCII) for subnet_id in subnet_ids or ()):
        raise invalid("subnetIds", references.UNKNOWN_SUBNET)


def check(context: Context, group: models.ComputeNodeGroup, version: str) -> None:
    if not group.instance_configs or not all(config.instance_type for config in group.instance_configs):
        raise invalid("instanceConfigs", "You must specify at least 1 instance configuration, each with instanceType.")
    _check_template_mode(group)
    _check_scaling(group.scaling_configuration, version)
    if group.purchase_option == "CAPACITY_BLOCK":
        versions.require(version, "24.05", "purchaseOption", "purchaseOption CAPACITY_BLOCK")
    if group.instance_health_checks:
        _check_health_checks(group.instance_health_checks, version)
    if group.node_lifecycle_actions:
        _check_scripts(group.node_lifecycle_actions.stages)
    sockets = _check_slurm(group.slurm_configuration, version) if group.slurm_configuration else None
    references.check_instance_types(context, group, sockets)


def _check_template_mode(group: models.ComputeNodeGroup) -> None:
    template = group.custom_launch_template
    if group.launch_template_mode == "CUSTOM":
        if not template:
            message = "You must specify customLaunchTemplate when launchTemplateMode is CUSTOM."
            raise invalid("customLaunchTemplate", message)
        if not template.id:
            raise invalid("customLaunchTemplate.id", "Launch template id is required")
        if not template.version:
            raise invalid("customLaunchTemplate.version", "Launch template version is required")
        if not re.fullmatch(r"[0-9]+|\$Latest", template.version):
            message = f"The launch template version must be a number, not {template.version:.100}."
            raise invalid("customLaunchTemplate.version", message)
    elif template:
        message = "You can't specify customLaunchTemplate when launchTemplateMode is MANAGED."
        raise invalid("customLaunchTemplate", message)
    elif not group.ami_id:
        raise invalid("amiId", "You must specify amiId when launchTemplateMode is MANAGED.")
    elif not group.security_group_ids:
        raise references.no_security_group()
    elif group.purchase_option in _RESERVED_CAPACITY:
        message = f"{group.purchase_option} needs a custom launch template that names the reservation."
        raise invalid("purchaseOption", message)


def _check_scaling(scaling: models.ScalingConfiguration, version: str) -> None:
    least = scaling.min_instance_count
    most = scaling.max_instance_count
    if least > most:
        raise invalid("scalingConfiguration", f"minInstanceCount ({least}) must not exceed maxInstanceCount ({most}).")
    if 0 < least < most:
        versions.require(version, "24.05", "scalingConfiguration", "A minInstanceCount between 0 and maxInstanceCount")


def _check_health_checks(checks: models.InstanceHealthChecks, version: str) -> None:
    versions.require(version, "26.05", _HEALTH)
    if not checks.members():
        raise invalid(_HEALTH, f"{_HEALTH} must have healthMonitoring, deepHealthChecks or both.")
    if monitoring := checks.health_monitoring:
        _check_switch(f"{_HEALTH}.healthMonitoring", "mode", monitoring.mode, monitoring.repair_action)
    if deep := checks.deep_health_checks:
        path = f"{_HEALTH}.deepHealthChecks.onStart"
        if not deep.on_start:
            raise invalid(path, f"{path} is required.")
        _check_switch(path, "profile", deep.on_start.profile, deep.on_start.repair_action)


def _check_switch(path: str, member: str, value: str | None, repair_action: str | None) -> None:
    if not value:
        raise invalid(f"{path}.{member}", f"{path}.{member} is required.")
    if value == "NONE" and repair_action:
        raise invalid(f"{path}.repairAction", f"You can't specify repairAction when {member} is NONE.")


def _check_scripts(stages: models.NodeLifecycleStages) -> None:
    field = "nodeLifecycleActions.stages"
    for scripts in (stages.node_bootstrapped or [], stages.node_ready or []):
        names = [script.name for script in scripts]
        for script in scripts:
            if names.count(script.name) > 1:
                raise invalid(field, f"Script names must be unique, but a stage has {script.name} twice.")
            source = script.script_source
            if source.s3_version_id and not source.script_location.startswith("s3://"):
                raise invalid(field, f"s3VersionId needs an S3 URI, but scriptLocation is {source.script_location}.")


def _check_slurm(slurm: models.ComputeNodeGroupSlurmConfiguration, version: str) -> int | None:
    """Gives the setting `Sockets`, which is checked against the instance types."""
    if slurm.scale_down_idle_time_in_seconds is not None:
        versions.require(version, "25.11", "slurmConfiguration.scaleDownIdleTimeInSeconds")
    values = custom_settings.check(slurm.slurm_custom_settings, setting_rules.GROUP, version)
    if "l3cache_as_socket" in custom_settings.options(values.get("Parameters", "")) and "Sockets" not in values:
        raise custom_settings.refuse("Parameters=l3cache_as_socket needs the parameter Sockets")
    gres.check(slurm.gres_custom_settings, values.get("Gres"), version)
    return int(values["Sockets"]) if "Sockets" in values else None
