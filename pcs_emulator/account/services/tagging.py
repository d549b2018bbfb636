"""The Resource Groups Tagging API, for PCS's resources beside moto's."""

import json
from collections.abc import Iterable
from functools import partial
from itertools import accumulate
from operator import attrgetter
from typing import Any

from pcs_emulator.account.exchange import Actions, Exchange
from pcs_emulator.account.moto import objects
from pcs_emulator.api.errors import PcsError
from pcs_emulator.kernel.arn import Arn
from pcs_emulator.kernel.wire import Reply
from pcs_emulator.pcs.call import PcsCall

_BAD_TOKEN = "PaginationTokenExpiredException"
_RESOURCES_A_PAGE = 50
_TEXTS_A_PAGE = 100


def _tagged(exchange: Exchange) -> list[Any]:
    ours = []
    for resource in exchange.region.resources():
        *_, kind, _ = Arn.parse(resource.view.arn).resource.split("/")
        ours.append({"arn": resource.view.arn, "tags": resource.tags, "resource_type": f"pcs:{kind}"})
    with exchange.calling_moto():
        return list(objects.tagged_resources(exchange.scope, ours, exchange.members))


def _get_resources(exchange: Exchange) -> Reply | None:
    given = exchange.members
    size = given.get("ResourcesPerPage", _RESOURCES_A_PAGE)
    if not (1 <= size <= 100 and 100 <= given.get("TagsPerPage", 100) <= 500):
        return None  # moto refuses it.
    found = _tagged(exchange)
    page_of = partial(exchange.page, found, given.get("PaginationToken"), code=_BAD_TOKEN, name=attrgetter("arn"))
    page = page_of(size)
    if "TagsPerPage" in given:
        totals = accumulate(len(resource.tags) or 1 for resource in page.items)
        page = page_of(sum(total <= given["TagsPerPage"] for total in totals) or 1)
    mappings = []
    for resource in page.items:
        tags = [{"Key": key, "Value": value} for key, value in resource.tags.items()]
        mappings.append({"ResourceARN": resource.arn, "Tags": tags})
    return exchange.reply(ResourceTagMappingList=mappings, PaginationToken=page.token)


def _get_keys(exchange: Exchange) -> Reply:
    return _distinct(exchange, "TagKeys", (key for resource in _tagged(exchange) for key in resource.tags))


def _get_values(exchange: Exchange) -> Reply:
    key = exchange.members["Key"]
    values = (resource.tags[key] for resource in _tagged(exchange) if key in resource.tags)
    return _distinct(exchange, "TagValues", values)


def _distinct(exchange: Exchange, member: str, texts: Iterable[str]) -> Reply:
    token = exchange.members.get("PaginationToken")
    page = exchange.page(list(dict.fromkeys(texts)), token, _TEXTS_A_PAGE, _BAD_TOKEN, name=str)
    return exchange.reply(**{member: page.items}, PaginationToken=page.token)


def _change(exchange: Exchange, operation: str, **members: Any) -> Reply:
    """moto gets the ARNs that are not PCS's."""
    arns = exchange.members["ResourceARNList"]
    ours = [arn for arn in arns if Arn.parse(arn).service == "pcs"]
    reply = exchange.proceed(ResourceARNList=[arn for arn in arns if arn not in ours])
    if reply.status != 200:
        return reply
    failures = json.loads(reply.body)["FailedResourcesMap"]
    for arn in ours:
        body = json.dumps({"resourceArn": arn, **members}).encode()
        try:
            exchange.chain.serve(PcsCall(exchange.state, exchange.caller, operation, body))
        except PcsError as error:
            failures[arn] = {"StatusCode": error.status, "ErrorCode": error.code, "ErrorMessage": error.message}
    return exchange.reply(FailedResourcesMap=failures)


ACTIONS: Actions = {
    "GetResources": _get_resources,
    "GetTagKeys": _get_keys,
    "GetTagValues": _get_values,
    "TagResources": lambda exchange: _change(exchange, "TagResource", tags=exchange.members["Tags"]),
    "UntagResources": lambda exchange: _change(exchange, "UntagResource", tagKeys=exchange.members["TagKeys"]),
}
