"""Routes need an attached gateway, and subnets take the zones in turn."""

from pcs_emulator.account.ec2_facts import next_zone
from pcs_emulator.account.exchange import Actions, Exchange
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply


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


ACTIONS: Actions = {"CreateRoute": _create_route, "CreateSubnet": _create_subnet}
