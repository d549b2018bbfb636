"""What PCS asks of a launch template's contents, and of the capacity that it names."""

from email.parser import BytesHeaderParser

from pcs_emulator.api import models
from pcs_emulator.api.errors import invalid
from pcs_emulator.pcs.account import LaunchTemplate
from pcs_emulator.pcs.store.records import Launch
from pcs_emulator.pcs.store.state import Context

MAX_USER_DATA_BYTES = 13_384  # What PCS's own additions leave of EC2's 16,384.
_MIME_HINT = (
    "Start it with the header Content-Type: multipart/mixed. "
    "The CDK gives each template a plain script unless it has userData: new ec2.MultipartUserData()."
)
_MARKET_TYPES = {
    "CAPACITY_BLOCK": "capacity-block",
    "INTERRUPTIBLE_CAPACITY_RESERVATION": "interruptible-capacity-reservation",
}


def check_contents(template: LaunchTemplate) -> None:
    user_data = template.user_data
    if user_data and BytesHeaderParser().parsebytes(user_data.lstrip()).get_content_maintype() != "multipart":
        error = invalid("customLaunchTemplate", "The launch template's user data must be a MIME multipart archive.")
        raise error.with_hint(_MIME_HINT)
    if len(user_data) > MAX_USER_DATA_BYTES:
        message = f"The launch template's user data may have {MAX_USER_DATA_BYTES} bytes, since PCS adds its own."
        raise invalid("customLaunchTemplate", message)
    if not all(interface.get("Groups") for interface in template.data.get("NetworkInterfaces") or []):
        raise invalid("customLaunchTemplate", "Each network interface of the launch template needs Groups.")


def check_purchase_option(group: models.ComputeNodeGroup, template: LaunchTemplate) -> None:
    option = group.purchase_option or ""
    if not (market_type := _MARKET_TYPES.get(option)):
        return
    if template.market_type != market_type:
        raise invalid("purchaseOption", f"{option} needs a launch template with MarketType {market_type}.")
    if not template.capacity_reservation_id:
        raise invalid("purchaseOption", f"{option} needs a launch template that names a CapacityReservationId.")
    types = {config.instance_type for config in group.instance_configs}
    if option == "CAPACITY_BLOCK" and template.instance_type and types != {template.instance_type}:
        message = f"{option} needs the instance type of the launch template, {template.instance_type}, and no other."
        raise invalid("instanceConfigs", message)


def check_block(context: Context, group: models.ComputeNodeGroup, launch: Launch) -> None:
    if group.purchase_option != "CAPACITY_BLOCK" or not launch.reservation_id:
        return
    account = context.state.account
    name = f"The Capacity Block {launch.reservation_id}"
    if not (block := account.reservation(context.scope, launch.reservation_id)):
        return  # It was taken on trust.
    subnets = [account.subnet(context.scope, subnet_id) for subnet_id in group.subnet_ids]
    if not block.is_block:
        raise invalid("purchaseOption", f"{launch.reservation_id} is a capacity reservation, but no Capacity Block.")
    if (state := block.state(context.state.timeline.now)) not in ("scheduled", "active"):
        raise invalid("customLaunchTemplate", f"{name} is {state}, but must be scheduled or active.")
    if any(config.instance_type != block.instance_type for config in group.instance_configs):
        raise invalid("instanceConfigs", f"{name} is for the instance type {block.instance_type}.")
    if all(subnet and subnet.zone != block.zone for subnet in subnets):
        raise invalid("subnetIds", f"{name} is in {block.zone}, where the group has no subnet.")
    if group.scaling_configuration.max_instance_count > block.count:
        raise invalid("scalingConfiguration", f"{name} has {block.count} instances, fewer than maxInstanceCount.")
