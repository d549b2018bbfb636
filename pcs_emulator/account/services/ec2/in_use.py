"""What is in use cannot be deleted."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from pcs_emulator.account.exchange import Actions, Exchange
from pcs_emulator.account.moto.objects import kept
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply
from pcs_emulator.pcs.fleet import shortages

Check = Callable[[Any, dict[str, str]], None]  # Of moto's backend and the request's fields.


@dataclass
class _Origin:
    """moto leaves some services' interfaces behind, so a loose one counts only if a user made it."""

    is_users: bool = False


def hand_to_service(interface: Any) -> None:
    """It belongs to a mount target or the like, and goes only with that."""
    interface.requester_managed = True
    interface.status = "in-use"


def _is_attached(interface: Any) -> bool:
    return bool(interface.requester_managed or (interface.instance and interface.instance.state != "terminated"))


def _interfaces(ec2: Any) -> Iterator[Any]:
    return (
        interface for interface in ec2.enis.values() if _is_attached(interface) or kept(interface, _Origin).is_users
    )


def _endpoints(ec2: Any) -> Iterator[Any]:
    return (endpoint for endpoint in ec2.vpc_end_points.values() if endpoint.state != "deleted")


def _refuse_for(users: list[str], message: str) -> None:
    if users:
        raise Refusal("DependencyViolation", message, hint=f"It is used by {', '.join(users[:10])}.")


def _check_vpc(ec2: Any, given: dict[str, str]) -> None:
    """moto minds subnets and route tables."""
    vpc_id = given.get("VpcId")
    users = [group.id for group in ec2.groups.get(vpc_id, {}).values() if not group.is_default]
    users += [gateway.id for gateway in ec2.internet_gateways.values() if gateway.vpc and gateway.vpc.id == vpc_id]
    users += [endpoint.id for endpoint in _endpoints(ec2) if endpoint.vpc_id == vpc_id]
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
    users += [endpoint.id for endpoint in _endpoints(ec2) if group.id in (endpoint.security_group_ids or ())]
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


def _unless_dry_run(check: Check) -> Callable[[Exchange], None]:
    def correction(exchange: Exchange) -> None:
        if exchange.form.get("DryRun") != "true":
            check(exchange.backend("ec2"), exchange.form)

    return correction


def _create_interface(exchange: Exchange) -> Reply:
    reply = exchange.proceed()
    if reply.status == 200:
        kept(_newest(exchange.backend("ec2").enis), _Origin).is_users = True
    return reply


def _delete_interface(exchange: Exchange) -> Reply:
    _unless_dry_run(_check_interface)(exchange)
    reply = exchange.proceed()
    shortages.retry_now(exchange.state)  # Its address is free.
    return reply


def _create_with_interfaces(exchange: Exchange) -> Reply:
    interfaces = exchange.backend("ec2").enis
    before = set(interfaces)
    reply = exchange.proceed()
    if reply.status == 200:
        for interface_id in interfaces.keys() - before:
            hand_to_service(interfaces[interface_id])
    return reply


def _delete_nat_gateway(exchange: Exchange) -> Reply:
    """moto keeps its interface, with the elastic address."""
    reply = exchange.proceed()
    if reply.status != 200:
        return reply
    ec2 = exchange.backend("ec2")
    for entry in ec2.nat_gateways[exchange.form["NatGatewayId"]].address_set:
        interface = ec2.enis.pop(entry["networkInterfaceId"], None)
        for address in ec2.addresses:
            if interface and address.eni is interface:
                ec2.disassociate_address(association_id=address.association_id)
    return reply


def _delete_endpoints(exchange: Exchange) -> None:
    """moto gives up, and keeps the endpoint, at a table that has lost its route or never got one."""
    ec2 = exchange.backend("ec2")
    for endpoint in _endpoints(ec2):
        if endpoint.id in exchange.form.values() and exchange.form.get("DryRun") != "true":
            tables = filter(None, map(ec2.route_tables.get, endpoint.route_table_ids or ()))
            endpoint.route_table_ids = [table.id for table in tables if _leads_to(table, endpoint)]


def _leads_to(table: Any, endpoint: Any) -> bool:
    return any(route.vpc_endpoint_id == endpoint.id for route in table.routes)


def _newest(by_id: dict[str, Any]) -> Any:
    return next(reversed(by_id.values()))


ACTIONS: Actions = {
    "CreateNatGateway": _create_with_interfaces,
    "CreateNetworkInterface": _create_interface,
    "CreateVpcEndpoint": _create_with_interfaces,
    "DeleteNatGateway": _delete_nat_gateway,
    "DeleteNetworkInterface": _delete_interface,
    "DeleteSecurityGroup": _unless_dry_run(_check_security_group),
    "DeleteSubnet": _unless_dry_run(_check_subnet),
    "DeleteVpc": _unless_dry_run(_check_vpc),
    "DeleteVpcEndpoints": _delete_endpoints,
    "ReleaseAddress": _unless_dry_run(_check_address),
}
