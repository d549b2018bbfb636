"""Keeping track of what uses what, where moto forgets an interface or a change."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pcs_emulator.account.exchange import Actions, Exchange, Members
from pcs_emulator.account.moto.objects import find_subnet, kept
from pcs_emulator.kernel.wire import Reply


@dataclass
class Maker:
    """moto leaves some services' interfaces behind, so a loose one counts only if a user made it."""

    is_user: bool = False


def hand_to_service(interface: Any) -> None:
    """It belongs to a mount target or the like, and goes only with that."""
    interface.requester_managed = True
    interface.status = "in-use"


def live_endpoints(ec2: Any) -> Iterator[Any]:
    return (endpoint for endpoint in ec2.vpc_end_points.values() if endpoint.state != "deleted")


def _create_interface(exchange: Exchange) -> Reply:
    reply = exchange.proceed()
    if reply.status == 200:
        kept(_newest(exchange.backend("ec2").enis), Maker).is_user = True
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
    for endpoint in live_endpoints(ec2):
        if endpoint.id in exchange.form.values() and exchange.form.get("DryRun") != "true":
            tables = filter(None, map(ec2.route_tables.get, endpoint.route_table_ids or ()))
            endpoint.route_table_ids = [table.id for table in tables if _leads_to(table, endpoint)]


def _leads_to(table: Any, endpoint: Any) -> bool:
    return any(route.vpc_endpoint_id == endpoint.id for route in table.routes)


def _newest(by_id: dict[str, Any]) -> Any:
    return next(reversed(by_id.values()))


def _modify_endpoint(exchange: Exchange) -> Reply:
    """Its interfaces follow its subnets."""
    reply = exchange.proceed()
    ec2 = exchange.backend("ec2")
    endpoint = ec2.vpc_end_points.get(exchange.form.get("VpcEndpointId"))
    if reply.status != 200 or endpoint.vpc_endpoint_type.lower() != "interface":
        return reply
    by_subnet = {ec2.enis[own].subnet.id: own for own in endpoint.network_interface_ids if own in ec2.enis}
    for subnet_id in by_subnet.keys() - set(endpoint.subnet_ids):
        del ec2.enis[by_subnet.pop(subnet_id)]
    for subnet_id in endpoint.subnet_ids:
        if subnet_id not in by_subnet and (subnet := find_subnet(ec2, subnet_id)):
            interface = ec2.create_network_interface(subnet, None)
            hand_to_service(interface)
            by_subnet[subnet_id] = interface.id
    endpoint.network_interface_ids = list(by_subnet.values())
    return reply


def _modify_interface(exchange: Exchange) -> Reply:
    reply = exchange.proceed()
    goes_along = exchange.form.get("Attachment.DeleteOnTermination")
    if reply.status == 200 and goes_along:
        exchange.backend("ec2").enis[exchange.form["NetworkInterfaceId"]].delete_on_termination = goes_along == "true"
    return reply


def _modify_rules(exchange: Exchange) -> Reply:
    reply = exchange.proceed()
    if reply.status != 200:
        return reply
    group = exchange.backend("ec2").get_security_group_from_id(exchange.members["GroupId"])
    rules = {rule.id: rule for rule in (*group.ingress_rules, *group.egress_rules)}
    for update in exchange.members["SecurityGroupRules"]:
        if rule := rules.get(update["SecurityGroupRuleId"]):
            _repoint(rule, update.get("SecurityGroupRule", {}), exchange.scope.account)
    return reply


def _repoint(rule: Any, wanted: Members, account: str) -> None:
    if "ReferencedGroupId" in wanted:
        rule.source_group = {"GroupId": wanted["ReferencedGroupId"], "OwnerId": account}
    elif wanted.keys() & {"CidrIpv4", "CidrIpv6", "PrefixListId"}:
        rule.source_group = {}


ACTIONS: Actions = {
    "CreateNatGateway": _create_with_interfaces,
    "CreateNetworkInterface": _create_interface,
    "CreateVpcEndpoint": _create_with_interfaces,
    "DeleteNatGateway": _delete_nat_gateway,
    "DeleteVpcEndpoints": _delete_endpoints,
    "ModifyNetworkInterfaceAttribute": _modify_interface,
    "ModifySecurityGroupRules": _modify_rules,
    "ModifyVpcEndpoint": _modify_endpoint,
}
