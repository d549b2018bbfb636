"""What EC2's calls name: ids that have to exist, and tag keys that are reserved."""

import re

import jmespath

from pcs_emulator.account.exchange import Exchange
from pcs_emulator.account.launch_data import launch_data
from pcs_emulator.account.services import references
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.trust import Lack, refuse_or_trust
from pcs_emulator.kernel.values import as_list
from pcs_emulator.pcs.rules import tag_rules
from pcs_emulator.pcs.rules.references import BY_PARAMETER

_GROUPS = "[SecurityGroupIds, Groups, NetworkInterfaces[].Groups[]][]"
# By action, the paths to the members that name something, with its noun.
_MEMBERS = {
    "CreateNetworkInterface": {"SubnetId": "subnet", _GROUPS: "security group"},
    "CreateSecurityGroup": {"VpcId": "VPC"},
    "CreateVpcEndpoint": {"VpcId": "VPC", _GROUPS: "security group"},
    "RunInstances": {
        "ImageId": "image",
        "InstanceType": "instance type",
        "KeyName": "key pair",
        "Placement.GroupName || Placement.GroupId": "placement group",
        "SubnetId": "subnet",
        _GROUPS: "security group",
    },
}
# By form field: the noun, moto's collection, and EC2's error.
_GATEWAYS = {
    "NatGatewayId": ("NAT gateway", "nat_gateways", "InvalidNatGatewayID.NotFound"),
    "TransitGatewayId": ("transit gateway", "transit_gateways", "InvalidTransitGatewayID.NotFound"),
}
_TAG_KEY = re.compile(r"(.+\.)?Tag\.\d+\.Key")


def check(exchange: Exchange) -> None:
    keys = [value for field, value in exchange.form.items() if _TAG_KEY.fullmatch(field)]
    if tag_rules.has_reserved(exchange.caller, keys):
        raise Refusal("InvalidParameterValue", tag_rules.RESERVED)
    if exchange.action in _MEMBERS:
        _check_members(exchange)
    if exchange.action == "CreateRoute":
        _check_gateways(exchange)


def _check_members(exchange: Exchange) -> None:
    given = launch_data(exchange)
    named = []
    for path, noun in _MEMBERS[exchange.action].items():
        values = as_list(jmespath.search(path, given) or [])
        named += [(noun, value) for value in values if not value.startswith(BY_PARAMETER)]
    references.check(exchange.state, exchange.scope, named)


def _check_gateways(exchange: Exchange) -> None:
    for field, (noun, collection, code) in _GATEWAYS.items():
        gateway_id = exchange.form.get(field)
        if gateway_id and gateway_id not in getattr(exchange.backend("ec2"), collection):
            refusal = Refusal(code, f"The {noun} '{gateway_id:.200}' does not exist")
            refuse_or_trust(exchange.state, Lack(exchange.scope, noun, gateway_id), refusal)
