"""What is in use cannot be deleted, or given to another."""

from collections.abc import Callable, Iterator
from typing import Any

from pcs_emulator.account.exchange import Actions, Exchange
from pcs_emulator.account.moto.objects import kept
from pcs_emulator.account.services.ec2.uses import Maker, live_endpoints
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply
from pcs_emulator.pcs.fleet import shortages

Check = Callable[[Any, dict[str, str]], None]  # Of moto's backend and the request's fields.


def _is_attached(interface: Any) -> bool:
    return bool(interface.requester_managed or (interface.instance and interface.instance.state != "terminated"))


def _interfaces(ec2: Any) -> Iterator[Any]:
    return (interface for interface in ec2.enis.values() if _is_attached(interface) or kept(interface, Maker).is_user)


def _refuse_for(users: list[str], message: str) -> None:
    if users:
        raise Refusal("DependencyViolation", message, hint=f"It is used by {', '.join(users[:10])}.")


def _check_vpc(ec2: Any, given: dict[str, str]) -> None:
    """moto minds subnets and route tables."""
    vpc_id = given.get("VpcId")
    users = [group.id for group in ec2.groups.get(vpc_id, {}).values() if not group.is_default]
    users += [gateway.id for gateway in ec2.internet_gateways.values() if gateway.vpc and gateway.vpc.id == vpc_id]
    users += [endpoint.id for endpoint in live_endpoints(ec2) if endpoint.vpc_id == vpc_id]
    _refuse_for(users, f"The vpc '{vpc_id}' has dependencies and cannot be deleted.")


def _check_subnet(ec2: Any, given: dict[str, str]) -> None:
    subnet_id = given.get("SubnetId")
    users = [interface.id for interface in _interfaces(ec2) if interface.subnet.id == subnet_id]
    _refuse_for(users, f"The subnet '{subnet_id}' has dependencies and cannot be deleted.")


def _check_security_group(ec2: Any, given: dict[str, str]) -> None:
    if not (group := ec2.get_security_group_by_name_or_id(given.get("GroupName") or given.get("GroupId"))):
        return
    if group.is_default:
        raise Refusal("CannotDelete", f"The group {group.id} is its VPC's default one, and goes only with the VPC.")
    users = [interface.id for interface in _interfaces(ec2) if group in interface.group_set]
    users += [endpoint.id for endpoint in live_endpoints(ec2) if group.id in (endpoint.security_group_ids or ())]
    others = (other for groups in ec2.groups.values() for other in groups.values() if other is not group)
    users += [f"a rule of {other.id}" for other in others if _names(other, group.id)]
    _refuse_for(users, f"resource {group.id} has a dependent object")


def _names(group: Any, other_id: str) -> bool:
    return any(rule.source_group.get("GroupId") == other_id for rule in (*group.ingress_rules, *group.egress_rules))


def _check_interface(ec2: Any, given: dict[str, str]) -> None:
    interface = ec2.enis.get(given.get("NetworkInterfaceId"))
    if interface and _is_attached(interface):
        raise Refusal("InvalidNetworkInterface.InUse", f"Interface: [{interface.id}] in use.")


def _check_address(ec2: Any, given: dict[str, str]) -> None:
    for address in ec2.addresses:
        is_named = address.allocation_id == given.get("AllocationId")
        if is_named and address.eni and address.eni.requester_managed:
            raise Refusal("InvalidIPAddress.InUse", f"The address {address.public_ip} is in use by {address.eni.id}.")


def _check_volume(ec2: Any, given: dict[str, str]) -> None:
    volume = ec2.volumes.get(given.get("VolumeId"))
    if volume and volume.attachment and not volume.multi_attach_enabled:
        raise Refusal("VolumeInUse", f"The volume {volume.id} is attached to {volume.attachment.instance.id}.")


def _unless_dry_run(check: Check) -> Callable[[Exchange], None]:
    def correction(exchange: Exchange) -> None:
        if exchange.form.get("DryRun") != "true":
            check(exchange.backend("ec2"), exchange.form)

    return correction


def _delete_interface(exchange: Exchange) -> Reply:
    _unless_dry_run(_check_interface)(exchange)
    reply = exchange.proceed()
    shortages.retry_now(exchange.state)  # Its address is free.
    return reply


ACTIONS: Actions = {
    "AttachVolume": _unless_dry_run(_check_volume),
    "DeleteNetworkInterface": _delete_interface,
    "DeleteSecurityGroup": _unless_dry_run(_check_security_group),
    "DeleteSubnet": _unless_dry_run(_check_subnet),
    "DeleteVpc": _unless_dry_run(_check_vpc),
    "ReleaseAddress": _unless_dry_run(_check_address),
}
