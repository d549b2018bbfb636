"""PCS resources in the Resource Groups Tagging API."""

import json
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

from moto.core.resource_tagging import TaggedResource
from moto.resourcegroupstaggingapi import models as tagging_models

from pcs_emulator.account.exchange import Exchange
from pcs_emulator.account.moto.patching import patches
from pcs_emulator.api.errors import PcsError
from pcs_emulator.kernel.wire import Reply, json_reply
from pcs_emulator.pcs.call import PcsCall


class _PcsBackend:
    """What moto's tagging API asks of each service."""

    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self.failures: dict[str, dict[str, Any]] = {}

    def iter_tagged_resources(self) -> Iterator[TaggedResource]:
        for resource in list(self._exchange.region.resources()):
            kind = resource.view.arn.rpartition(":")[2].split("/")[-2]
            yield TaggedResource(resource.view.arn, dict(resource.tags), f"pcs:{kind}")

    def owns_arn(self, arn: str) -> bool:
        return arn.split(":")[2:3] == ["pcs"]

    def tag_resource(self, arn: str, tags: dict[str, str]) -> None:
        self._call("TagResource", arn, tags=tags)

    def untag_resource(self, arn: str, tag_keys: list[str]) -> None:
        self._call("UntagResource", arn, tagKeys=tag_keys)

    def _call(self, operation: str, arn: str, **members: Any) -> None:
        body = json.dumps({"resourceArn": arn, **members}).encode()
        try:
            self._exchange.chain.serve(PcsCall(self._exchange.state, self._exchange.caller, operation, body))
        except PcsError as error:
            self.failures[arn] = {"StatusCode": error.status, "ErrorCode": error.code, "ErrorMessage": error.message}


_pcs: ContextVar[_PcsBackend] = ContextVar("pcs")


@patches(tagging_models)
def iter_taggable_backends(original: Any, *scope: str) -> list[Any]:
    return [*filter(None, [_pcs.get(None)]), *original(*scope)]


def serve(exchange: Exchange) -> Reply:
    token = _pcs.set(pcs := _PcsBackend(exchange))
    try:
        reply = exchange.proceed()
    finally:
        _pcs.reset(token)
    if not pcs.failures:
        return reply
    return json_reply({"FailedResourcesMap": json.loads(reply.body).get("FailedResourcesMap", {}) | pcs.failures})
