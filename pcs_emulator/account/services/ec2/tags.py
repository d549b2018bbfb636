"""The tags and filters of the EC2 resources that moto lacks."""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from typing import Any

from pcs_emulator.account.exchange import Members
from pcs_emulator.kernel.errors import Refusal


def store_tags(ec2: Any, resource_id: str, given: Members) -> None:
    for specification in given.get("TagSpecifications", []):
        for tag in specification.get("Tags", []):
            ec2.tags[resource_id][tag.get("Key", "")] = tag.get("Value", "")


def with_tags(ec2: Any, resource_id: str, shown: Members) -> Members:
    tags = [{"Key": key, "Value": value} for key, value in ec2.tags.get(resource_id, {}).items()]
    return {**shown, "Tags": tags}


def filtered(items: Iterable[Members], given: Members, members_by_filter: Mapping[str, str]) -> list[Members]:
    def passes(item: Members, name: str, patterns: list[str]) -> bool:
        if name in members_by_filter:
            values = [str(item.get(members_by_filter[name], ""))]
        elif name == "tag-key":
            values = [tag["Key"] for tag in item["Tags"]]
        else:
            values = [tag["Value"] for tag in item["Tags"] if f"tag:{tag['Key']}" == name]
        return any(fnmatchcase(value, pattern) for value in values for pattern in patterns)

    found = list(items)
    for wanted in given.get("Filters", []):
        name = wanted.get("Name", "")
        if name not in members_by_filter and name != "tag-key" and not name.startswith("tag:"):
            raise Refusal("InvalidParameterValue", f"The filter '{name}' is invalid")
        found = [item for item in found if passes(item, name, wanted.get("Values", []))]
    return found
