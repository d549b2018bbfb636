"""DescribeInstanceInformation: the instances to which a command can be sent."""

import re

from pcs_emulator.account.exchange import Exchange, Members
from pcs_emulator.account.services.ssm.machines import Inventory, ManagedInstance
from pcs_emulator.account.services.ssm.targets import has_tag, is_about_tags
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply

_AGENT_VERSION = "3.3.0.0"
_DEFAULT_PAGE = 10
_INSTANCE_ID = re.compile(r"i-(\w{8}|\w{17})|mi-\w{17}")
# The member that each filter is about. No instance here has an activation, an association or a role of SSM's own.
_MEMBERS = {
    "ActivationIds": "ActivationId",
    "AgentVersion": "AgentVersion",
    "AssociationStatus": "AssociationStatus",
    "IamRole": "IamRole",
    "InstanceIds": "InstanceId",
    "PingStatus": "PingStatus",
    "PlatformTypes": "PlatformType",
    "ResourceType": "ResourceType",
    "SourceIds": "SourceId",
    "SourceTypes": "SourceType",
}
_CHOICES = {
    "AssociationStatus": ("Success", "Pending", "Failed"),
    "PingStatus": ("Online", "ConnectionLost", "Inactive"),
    "PlatformTypes": ("Windows", "Linux", "MacOS"),
    "ResourceType": ("EC2Instance", "ManagedInstance"),
}


def describe(exchange: Exchange) -> Reply:
    given = exchange.members
    filters = _filters(given)
    inventory = Inventory(exchange)
    found = list(inventory.managed_ids())
    for key, values in filters:
        found = [instance_id for instance_id in found if _passes(exchange, inventory, instance_id, key, values)]
    size = given.get("MaxResults", _DEFAULT_PAGE)
    page = exchange.page(found, given.get("NextToken"), size, "InvalidNextToken", name=str)
    shown = [_information(exchange, inventory.managed(instance_id)) for instance_id in page.items]
    return exchange.reply(InstanceInformationList=shown, NextToken=page.token)


def _passes(exchange: Exchange, inventory: Inventory, instance_id: str, key: str, values: list[str]) -> bool:
    if is_about_tags(key):
        return has_tag(inventory.tags(instance_id), key, values)
    return _information(exchange, inventory.managed(instance_id)).get(_MEMBERS[key]) in values


def _filters(given: Members) -> list[tuple[str, list[str]]]:
    current = [(wanted["Key"], wanted["Values"]) for wanted in given.get("Filters", [])]
    legacy = [(wanted["key"], wanted["valueSet"]) for wanted in given.get("InstanceInformationFilterList", [])]
    if current and legacy:
        raise Refusal("ValidationException", "Filters and InstanceInformationFilterList cannot be combined.")
    filters = current or legacy
    for key, values in filters:
        _check(key, values)
    if len({is_about_tags(key) for key, _ in filters}) > 1:
        raise Refusal("InvalidFilterKey", "Tag filters can't be combined with other filter types.")
    return filters


def _check(key: str, values: list[str]) -> None:
    if key not in _MEMBERS and not is_about_tags(key):
        raise Refusal("InvalidFilterKey", f"Unknown filter {key:.200}. Use {', '.join(_MEMBERS)}, tag-key or tag:KEY.")
    for value in values:
        is_bad_id = key == "InstanceIds" and not _INSTANCE_ID.fullmatch(value)
        if is_bad_id or value not in _CHOICES.get(key, [value]):
            raise Refusal("InvalidInstanceInformationFilterValue", f"{value!r:.200} is no value for {key}.")


def _information(exchange: Exchange, machine: ManagedInstance) -> Members:
    return {
        "InstanceId": machine.id,
        "PingStatus": "Online",
        "LastPingDateTime": exchange.now,
        "AgentVersion": _AGENT_VERSION,
        "IsLatestVersion": True,
        "PlatformType": machine.platform,
        "ResourceType": "EC2Instance",
        "IPAddress": machine.in_pcs.addresses[0] if machine.in_pcs else machine.in_ec2.private_ip,
        "ComputerName": machine.computer_name,
        "SourceId": machine.id,
        "SourceType": "AWS::EC2::Instance",
    }
