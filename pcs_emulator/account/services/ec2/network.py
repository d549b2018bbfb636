"""Routes need an attached gateway, subnets take the zones in turn, and what is in use cannot be deleted."""

from collections.abc import Iterator
from typing import Any

from pcs_emulator.account.ec2_facts import next_zone
from pcs_emulator.account.exchange import Actions, Exchange
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply
from pcs_emulator.pcs.fleet import shortages


def _create_route(exchange: Exchange) -> None:
    ec2 = exchange.backend("ec2")
    gateway = ec2.internet_gateways.get(exchange.form.get("GatewayId"))
    table = ec2.route_tables.get(exchange.form.get("RouteTableId"))
    if gateway and table and getattr(gateway.vpc, "id", None) != table.vpc_id:
        message = f"route table {table.id} and network gateway {gateway.id} belong to different networks"
        raise Refusal("InvalidParameterValue", message)


def _create_subnet(exchange: Exchange) -> Reply | None:
    """moto would pick a zone by chance, and with it whether a group's instance type is offered there."""
    if exchange.form.keys() & {"AvailabilityZone", "AvailabilityZoneId"}:
        return None
    return exchange.proceed(AvailabilityZone=next_zone(exchange.backend("ec2"), exchange.form.get("VpcId", "")))


def _interfaces_in_use(exchange: Exchange) -> Iterator[Any]:
    for interface in exchange.backend("ec2").enis.values():
        if interface.requester_managed or (interface.instance and interface.instance.state != "terminated"):
            yield interface


def _delete_subnet(exchange: Exchange) -> None:
    subnet_id = exchange.form.get("SubnetId")
    if any(interface.subnet.id == subnet_id for interface in _interfaces_in_use(exchange)):
        raise Refusal("DependencyViolation", f"The subnet '{subnet_id}' has dependencies and cannot be deleted.")


def _delete_security_group(exchange: Exchange) -> None:
    given = exchange.form
    group = exchange.backend("ec2").get_security_group_by_name_or_id(given.get("GroupName") or given.get("GroupId"))
    is_in_use = group and any(group in interface.group_set for interface in _interfaces_in_use(exchange))
    if is_in_use and given.get("DryRun") != "true":
        raise Refusal("DependencyViolation", f"resource {group.id} has a dependent object")


def _delete_interface(exchange: Exchange) -> Reply:
    interface = exchange.backend("ec2").enis.get(exchange.form.get("NetworkInterfaceId"))
    if interface and interface.requester_managed and exchange.form.get("DryRun") != "true":
        raise Refusal("InvalidNetworkInterface.InUse", f"Interface: [{interface.id}] in use.")
    reply = exchange.proceed()
    shortages.retry_now(exchange.state)  # Its address is free.
    return reply


ACTIONS: Actions = {
    "CreateRoute": _create_route,
    "CreateSubnet": _create_subnet,
    "DeleteNetworkInterface": _delete_interface,
    "DeleteSecurityGroup": _delete_security_group,
    "DeleteSubnet": _delete_subnet,
}
