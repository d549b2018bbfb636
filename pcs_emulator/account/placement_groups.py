"""EC2 placement groups, which moto lacks and HPC templates use."""

import re
import secrets
from fnmatch import fnmatchcase
from typing import Any

from pcs_emulator.account.visit import Visit
from pcs_emulator.wire import Refusal, Reply, request_id, xml_reply

_STRATEGIES = ("cluster", "partition", "spread")
_FILTERS = {"group-name": "groupName", "group-arn": "groupArn", "state": "state", "strategy": "strategy"}


class PlacementGroups(dict[str, dict[str, Any]]):
    """By name, with members as EC2's XML spells them."""


def serve(visit: Visit, ec2: Any) -> Reply:
    members = ACTIONS[visit.action](visit, ec2, visit.remembered(PlacementGroups, ec2))
    return xml_reply({f"{visit.action}Response": {"requestId": request_id(), **members}})


def _create(visit: Visit, ec2: Any, groups: PlacementGroups) -> dict[str, Any]:
    given = visit.parameters
    name, strategy = given.get("GroupName"), given.get("Strategy", "cluster")
    if not name or strategy not in _STRATEGIES:
        raise Refusal(
            "InvalidParameterValue", f"A placement group needs a GroupName and a Strategy from {_STRATEGIES}."
        )
    if name in groups:
        raise Refusal("InvalidPlacementGroup.Duplicate", f"The placement group '{name}' already exists.")
    group = groups[name] = {
        "groupName": name,
        "groupId": f"pg-0{secrets.token_hex(8)}",
        "groupArn": visit.scope.arn("ec2", f"placement-group/{name}"),
        "state": "available",
        "strategy": strategy,
    }
    if strategy == "partition":
        group["partitionCount"] = given.get("PartitionCount", "2")
    if strategy == "spread":
        group["spreadLevel"] = given.get("SpreadLevel", "rack")
    for member, key in _numbered(given, r"TagSpecification\.\d+\.Tag\.\d+\.Key").items():
        ec2.tags[group["groupId"]][key] = given.get(member.removesuffix("Key") + "Value", "")
    return {"placementGroup": _shown(ec2, group)}


def _delete(visit: Visit, ec2: Any, groups: PlacementGroups) -> dict[str, Any]:
    group = _find(groups, "groupName", visit.parameters.get("GroupName", ""))
    del groups[group["groupName"]]
    ec2.tags.pop(group["groupId"], None)
    return {"return": True}


def _describe(visit: Visit, ec2: Any, groups: PlacementGroups) -> dict[str, Any]:
    given = visit.parameters
    found = [_find(groups, "groupName", name) for name in _numbered(given, r"GroupName\.\d+").values()]
    found += [_find(groups, "groupId", group_id) for group_id in _numbered(given, r"GroupId\.\d+").values()]
    found = found or list(groups.values())
    for member, name in _numbered(given, r"Filter\.\d+\.Name").items():
        if name not in _FILTERS and not name.startswith("tag:"):
            raise Refusal("InvalidParameterValue", f"The filter '{name}' is invalid")
        patterns = _numbered(given, re.escape(member.removesuffix("Name")) + r"Value\.\d+").values()
        values = [g[_FILTERS[name]] if name in _FILTERS else ec2.tags[g["groupId"]].get(name[4:]) for g in found]
        found = [g for g, v in zip(found, values, strict=True) if v and any(fnmatchcase(v, p) for p in patterns)]
    return {"placementGroupSet": {"item": [_shown(ec2, group) for group in found]}}


def _numbered(parameters: dict[str, str], pattern: str) -> dict[str, str]:
    return {name: value for name, value in parameters.items() if re.fullmatch(pattern, name)}


def _find(groups: PlacementGroups, member: str, value: str) -> dict[str, Any]:
    for group in groups.values():
        if group[member] == value:
            return group
    raise Refusal("InvalidPlacementGroup.Unknown", f"The placement group '{value}' is unknown.")


def _shown(ec2: Any, group: dict[str, Any]) -> dict[str, Any]:
    return group | {"tagSet": {"item": [{"key": k, "value": v} for k, v in ec2.tags[group["groupId"]].items()]}}


ACTIONS = {"CreatePlacementGroup": _create, "DeletePlacementGroup": _delete, "DescribePlacementGroups": _describe}
