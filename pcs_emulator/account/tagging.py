"""PCS resources, and PCS's traces, in the Resource Groups Tagging API."""

import json
from collections.abc import Iterator
from typing import Any

from moto.core.resource_tagging import TaggedResource, iter_taggable_backends
from moto.resourcegroupstaggingapi import models as tagging_models

from pcs_emulator.account import backends, ec2, secretsmanager
from pcs_emulator.account.visit import Visit
from pcs_emulator.api.errors import PcsError
from pcs_emulator.service import dispatch
from pcs_emulator.wire import Reply, json_reply


class _PcsBackend:
    """What moto's tagging API asks of each service."""

    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self.failures: dict[str, dict[str, Any]] = {}

    def iter_tagged_resources(self) -> Iterator[TaggedResource]:
        for resource in list(self._visit.region.resources()):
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
            dispatch.call(self._visit.state, self._visit.caller, operation, body)
        except PcsError as error:
            self.failures[arn] = {"StatusCode": error.status, "ErrorCode": error.code, "ErrorMessage": error.message}


def serve(visit: Visit) -> Reply:
    pcs = _PcsBackend(visit)
    secretsmanager.update(visit)
    with (
        ec2.up_to_date(visit, with_default_images=False),
        backends.overriding(
            tagging_models, iter_taggable_backends=lambda *scope: [pcs, *iter_taggable_backends(*scope)]
        ),
    ):
        reply = visit.proceed()
    if not pcs.failures:
        return reply
    return json_reply({"FailedResourcesMap": json.loads(reply.body).get("FailedResourcesMap", {}) | pcs.failures})
