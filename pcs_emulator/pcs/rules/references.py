"""Checks of what a request names in other services.

What the account has is checked in full. What it lacks is refused, or with `strict` off taken on trust.
"""

import dataclasses
import hashlib
import re
import uuid
from collections.abc import Iterable

from pcs_emulator.api import models
from pcs_emulator.api.errors import ValidationException, invalid
from pcs_emulator.pcs.account import InstanceType, LaunchTemplate
from pcs_emulator.pcs.rules import launch_rules
from pcs_emulator.pcs.rules.custom_settings import refuse
from pcs_emulator.pcs.rules.missing import lacks
from pcs_emulator.pcs.store.records import Cluster, Launch
from pcs_emulator.pcs.store.state import Context

BY_PARAMETER = "resolve:ssm:"  # How EC2 takes an image by its SSM parameter.
MAX_SCRIPT_BYTES = 1024 * 1024
UNKNOWN_SUBNET = "AWS PCS couldn't find 1 or more of the subnets you provided."
_TEMPLATE = "customLaunchTemplate"


def check_network(
    context: Context,
    subnet_ids: Iterable[str],
    group_ids: Iterable[str],
    network_type: str | None,
    vpc_id: str | None = None,
    prefix: str = "",
) -> None:
    """Subnets and security groups exist and share one VPC: `vpc_id`, if the cluster's is known."""
    account = context.state.account
    placed: list[tuple[str, str, str]] = []
    for subnet_id in subnet_ids:
        if not (subnet := account.subnet(context.scope, subnet_id)):
            lacks(context, "subnet", subnet_id, invalid(f"{prefix}subnetIds", UNKNOWN_SUBNET))
        elif network_type == "IPV6" and not subnet.ipv6_cidr:
            raise invalid(f"{prefix}subnetIds", f"The subnet {subnet_id} has no IPv6 block, which IPV6 clusters need.")
        else:
            placed.append(("subnetIds", subnet_id, subnet.vpc_id))
    for group_id in group_ids:
        if group := account.security_group(context.scope, group_id):
            placed.append(("securityGroupIds", group_id, group.vpc_id))
        else:
            message = f"AWS PCS couldn't find the security group you provided: {group_id}."
            lacks(context, "security group", group_id, invalid(f"{prefix}securityGroupIds", message))
    for field, resource_id, found_in in placed:
        vpc_id = vpc_id or found_in
        if found_in != vpc_id:
            error = invalid(prefix + field, f"{resource_id} is in {found_in}, not in the cluster's VPC {vpc_id}.")
            raise error.with_hint(f'If prerequisites made it, give that call vpc_id="{vpc_id}".')


def check_profile(context: Context, profile_arn: str) -> None:
    roles = context.state.account.profile_role_arns(context.scope, profile_arn)
    if roles is None:
        name = profile_arn.rpartition("/")[2]
        origin = f"(Service: Iam, Status Code: 404, Request ID: {uuid.uuid4()}) (SDK Attempt Count: 1)"
        error = invalid("iamInstanceProfileArn", f"Instance Profile {name} cannot be found. {origin}")
        error.namespace = "com.amazon.coral.validate"
        lacks(context, "instance profile", profile_arn, error)
    elif not any(re.search("/AWSPCS|/aws-pcs/", role) for role in roles):
        raise invalid(
            "iamInstanceProfileArn",
            "AWS PCS can't access a role associated with the instance profile because the role ARN is invalid. "
            "For more information, see CreateComputeNodeGroup or UpdateComputeNodeGroup in the API reference.",
        )


def check_instance_types(context: Context, group: models.ComputeNodeGroup, sockets: int | None) -> None:
    deep = group.instance_health_checks and group.instance_health_checks.deep_health_checks
    needs_gpus = bool(deep and deep.on_start and deep.on_start.profile != "NONE")
    known: dict[str, InstanceType] = {}
    for name in (config.instance_type or "" for config in group.instance_configs):
        if found := context.state.account.instance_type(name):
            known[name] = found
        elif not context.state.account.knows_instance_type(name):
            error = invalid("instanceConfigs", f"AWS PCS couldn't find the instance type {name}.")
            lacks(context, "instance type", name, error)
    for attribute, label in (("architecture", "architecture"), ("vcpus", "vCPU count"), ("gpus", "GPU count")):
        values = {name: getattr(facts, attribute) for name, facts in known.items()}
        if len(set(values.values())) > 1:
            listed = ", ".join(f"{name} has {value}" for name, value in values.items())
            raise invalid("instanceConfigs", f"All instance types must have the same {label}, but {listed}.")
    for name, facts in known.items():
        if needs_gpus and not facts.has_nvidia_gpus:
            raise invalid("instanceHealthChecks", f"Deep health checks need NVIDIA GPUs, which {name} doesn't have.")
        if sockets and facts.cores % sockets:
            raise refuse(f"Sockets must divide the {facts.cores} cores of {name} evenly, which {sockets} does not")


def resolve_launch(context: Context, cluster: Cluster, group: models.ComputeNodeGroup) -> Launch:
    """Image, security groups and key pair one by one: the group's value wins, else the template's."""
    account = context.state.account
    cluster_subnet = account.subnet(context.scope, cluster.interface.subnet_id)
    vpc_id = cluster_subnet.vpc_id if cluster_subnet else None
    check_network(context, group.subnet_ids, (), cluster.view.networking.network_type, vpc_id)
    launch = Launch(group.ami_id, tuple(group.security_group_ids or ()), group.ssh_key_name, {})
    if template := _find_template(context, group.custom_launch_template):
        launch = _with_template(launch, template)
        launch_rules.check_purchase_option(group, template)
        launch_rules.check_contents(template)
    check_network(context, (), launch.security_group_ids, None, vpc_id)
    cards = launch.template.get("NetworkInterfaces") or ()
    check_network(context, [card["SubnetId"] for card in cards if card.get("SubnetId")], (), None)
    launch = dataclasses.replace(launch, image=account.image(context.scope, launch.image_id or ""))
    _check_launch_exists(context, launch)
    return launch


def _check_launch_exists(context: Context, launch: Launch) -> None:
    account = context.state.account
    scope = context.scope
    if launch.image_id and not launch.image and not launch.image_id.startswith(BY_PARAMETER):
        message = f"AWS PCS can't find an AMI you specified: {launch.image_id}."
        lacks(context, "image", launch.image_id, invalid("amiId", message))
    if launch.key_name and not account.has_key_pair(scope, launch.key_name):
        message = f"AWS PCS couldn't find the key pair you specified in sshKeyName: {launch.key_name}."
        lacks(context, "key pair", launch.key_name, invalid("sshKeyName", message))
    if launch.reservation_id and not account.reservation(scope, launch.reservation_id):
        message = f"The capacity reservation {launch.reservation_id} does not exist."
        lacks(context, "capacity reservation", launch.reservation_id, invalid(_TEMPLATE, message))
    if launch.placement_group and not account.has_placement_group(scope, launch.placement_group):
        message = f"The placement group {launch.placement_group} does not exist."
        lacks(context, "placement group", launch.placement_group, invalid(_TEMPLATE, message))


def _find_template(context: Context, named: models.CustomLaunchTemplate | None) -> LaunchTemplate | None:
    if not named:
        return None
    versions = context.state.account.launch_template(context.scope, named.id)
    if versions is None:
        error = invalid(f"{_TEMPLATE}.id", f"AWS PCS couldn't find the launch template {named.id}.")
        lacks(context, "launch template", named.id, error)
        return None
    if named.version not in versions:
        error = invalid(f"{_TEMPLATE}.version", f"The launch template {named.id} has no version {named.version}.")
        raise error.with_hint(f"Its latest is {versions['$Latest'].number}. CreateLaunchTemplateVersion adds one.")
    return versions[named.version]


def _with_template(own: Launch, template: LaunchTemplate) -> Launch:
    if template.forbidden_fields:
        raise invalid(_TEMPLATE, f"The launch template must not set {' or '.join(template.forbidden_fields)}.")
    if not (own.image_id or template.image_id):
        message = (
            "The launch template with provided ID and version has no image ID set, "
            "and the request doesn't specify an amiId."
        )
        raise invalid("amiId", message)
    if own.security_group_ids and template.has_network_interfaces:
        raise invalid(
            "securityGroupIds",
            "Cannot use securityGroupIds with a launch template that defines NetworkInterfaces. Manage security groups "
            "in your launch template NetworkInterfaces, or remove NetworkInterfaces from your launch template.",
        )
    if not (own.security_group_ids or template.security_group_ids):
        raise no_security_group()
    return Launch(
        own.image_id or template.image_id,
        own.security_group_ids or template.security_group_ids,
        own.key_name or template.key_name,
        template.instance_tags | {"aws:ec2launchtemplate:version": str(template.number)},
        template.data,
        template.capacity_reservation_id,
        bool(template.user_data.strip()),
    )


def no_security_group() -> ValidationException:
    message = "You must specify at least 1 security group in securityGroupIds or in your launch template."
    return invalid("securityGroupIds", message)


def check_job_submit_scripts(context: Context, plugins: list[models.JobSubmitPlugin] | None) -> models.ErrorInfo | None:
    """A script that cannot be read fails the call. One with the wrong content fails later, with what this gives."""
    account = context.state.account
    for source in (plugin.script_source for plugin in plugins or ()):
        location = source.script_location
        bucket, _, key = location.removeprefix("s3://").partition("/")
        unreadable = invalid("slurmConfiguration.jobSubmitPlugins", f"AWS PCS couldn't read the script {location}.")
        if not account.has_bucket(context.scope, bucket):
            lacks(context, "bucket", bucket, unreadable)
        elif (script := account.s3_object(context.scope, bucket, key, source.s3_version_id or None)) is None:
            raise unreadable
        elif len(script) > MAX_SCRIPT_BYTES:
            return models.ErrorInfo(code="ScriptTooLarge", message=f"The script {location} is larger than 1 MB.")
        elif source.checksum and source.checksum.lower() != hashlib.sha256(script).hexdigest():
            return models.ErrorInfo(code="ChecksumMismatch", message=f"The script {location} has another checksum.")
    return None
