"""What the EC2 resources that moto lacks have in common: ids, tags, filters and pages."""

import secrets
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from typing import Any

from pcs_emulator.account.exchange import Members
from pcs_emulator.kernel.errors import Refusal


def new_id(prefix: str) -> str:
    return f"{prefix}-0{secrets.token_hex(8)}"


def store_tags(ec2: Any, resource_id: str, given: Members) -> None:
    for specification in given.get("TagSpecifications", []):
        ec2.tags[resource_id].update(
            {tag.get("Key", ""): tag.get("Value", "") for tag in specification.get("Tags", [])}
        )


def with_tags(ec2: Any, resource_id: str, shown: Members) -> Members:
    return shown | {"Tags": [{"Key": key, "Value": value} for key, value in ec2.tags.get(resource_id, {}).items()]}


def filtered(items: Iterable[Members], given: Members, members_by_filter: Mapping[str, str]) -> list[Members]:
    def values(item: Members, name: str) -> list[str]:
        if name in members_by_filter:
            return [str(item.get(members_by_filter[name], ""))]
        if name == "tag-key":
            return [tag["Key"] for tag in item["Tags"]]
        return [tag["Value"] for tag in item["Tags"] if f"tag:{tag['Key']}" == name]

    found = list(items)
    for wanted in given.get("Filters", []):
        name, patterns = wanted.get("Name", ""), wanted.get("Values", [])
        if name not in members_by_filter and name != "tag-key" and not name.startswith("tag:"):
            raise Refusal("InvalidParameterValue", f"The filter '{name}' is invalid")
        found = [item for item in found if any(fnmatchcase(v, p) for v in values(item, name) for p in patterns)]
    return found


def paged(member: str, items: list[Members], given: Members) -> Members:
    if not (token := given.get("NextToken", "0")).isdecimal() or len(token) > 9:
        raise Refusal("InvalidPaginationToken", f"The token {token:.100} is not valid.")
    end = int(token) + given.get("MaxResults", len(items))
    return {member: items[int(token) : end], "NextToken": str(end) if end < len(items) else None}
