"""EC2 placement groups, which moto lacks and HPC templates use."""

from typing import Any

from pcs_emulator.account.ec2_facts import PlacementGroups
from pcs_emulator.account.exchange import Actions, Exchange, Members
from pcs_emulator.account.moto.objects import kept, new_id
from pcs_emulator.account.services.ec2.tags import filtered, store_tags, with_tags
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply

_STRATEGIES = ("cluster", "partition", "spread")
_FILTERS = {"group-name": "GroupName", "group-arn": "GroupArn", "state": "State", "strategy": "Strategy"}


def _create(exchange: Exchange) -> Reply:
    ec2 = exchange.backend("ec2")
    groups = kept(ec2, PlacementGroups)
    given = exchange.members
    name = given.get("GroupName")
    strategy = given.get("Strategy", "cluster")
    if not name or strategy not in _STRATEGIES:
        message = f"A placement group needs a GroupName and a Strategy from {_STRATEGIES}."
        raise Refusal("InvalidParameterValue", message)
    if name in groups:
        raise Refusal("InvalidPlacementGroup.Duplicate", f"The placement group '{name}' already exists.")
    group = {
        "GroupName": name,
        "GroupId": new_id("pg"),
        "GroupArn": exchange.scope.arn("ec2", f"placement-group/{name}"),
        "State": "available",
        "Strategy": strategy,
    }
    if strategy == "partition":
        group["PartitionCount"] = given.get("PartitionCount", 2)
    if strategy == "spread":
        group["SpreadLevel"] = given.get("SpreadLevel", "rack")
    groups[name] = group
    store_tags(ec2, group["GroupId"], given)
    return exchange.reply(PlacementGroup=with_tags(ec2, group["GroupId"], group))


def _delete(exchange: Exchange) -> Reply:
    ec2 = exchange.backend("ec2")
    group = _find(ec2, "GroupName", exchange.members["GroupName"])
    for instance in ec2.all_instances():
        places = (instance.placement.group_name, getattr(instance.placement, "group_id", None))
        if instance.state != "terminated" and (group["GroupName"] in places or group["GroupId"] in places):
            message = f"The placement group '{group['GroupName']}' still has the instance {instance.id}."
            raise Refusal("InvalidPlacementGroup.InUse", message)
    del kept(ec2, PlacementGroups)[group["GroupName"]]
    ec2.tags.pop(group["GroupId"], None)
    return exchange.reply()


def _describe(exchange: Exchange) -> Reply:
    ec2 = exchange.backend("ec2")
    given = exchange.members
    named = [_find(ec2, member, value) for member in ("GroupName", "GroupId") for value in given.get(f"{member}s", [])]
    shown = (with_tags(ec2, group["GroupId"], group) for group in named or kept(ec2, PlacementGroups).values())
    return exchange.reply(PlacementGroups=filtered(shown, given, _FILTERS))


def _find(ec2: Any, member: str, value: str) -> Members:
    for group in kept(ec2, PlacementGroups).values():
        if group[member] == value:
            return group
    raise Refusal("InvalidPlacementGroup.Unknown", f"The placement group '{value}' is unknown.")


ACTIONS: Actions = {
    "CreatePlacementGroup": _create,
    "DeletePlacementGroup": _delete,
    "DescribePlacementGroups": _describe,
}
