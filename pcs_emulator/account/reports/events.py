"""CloudTrail's records, and EventBridge's events."""

import json
import uuid
from collections.abc import Iterator
from typing import Any

from pcs_emulator.calls.log import Entry, parameters_of
from pcs_emulator.kernel.scope import Scope
from pcs_emulator.kernel.timeline import iso8601
from pcs_emulator.pcs.operations.table import OPERATIONS
from pcs_emulator.pcs.store.facts import CallCompleted, NodeChanged

Event = dict[str, Any]
_INSTANCE_STATES = {"LAUNCHED": ("pending", "running"), "TERMINATED": ("shutting-down", "terminated")}


def _id(*parts: object) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_OID, repr(parts)))


def trail_record(entry: Entry) -> Event:
    caller, scope, operation = entry.caller, entry.caller.scope, OPERATIONS.get(entry.operation)
    identity = {
        "type": "AssumedRole" if ":assumed-role/" in caller.arn else "IAMUser",
        "arn": caller.arn,
        "accountId": scope.account,
    }
    identity |= {"userName": caller.arn.rpartition("/")[2]} if identity["type"] == "IAMUser" else {}
    identity |= {"invokedBy": "cloudformation.amazonaws.com"} if caller.is_provider else {}
    return ({"errorCode": entry.outcome, "errorMessage": entry.reason} if entry.outcome != "OK" else {}) | {
        "eventVersion": "1.09",
        "userIdentity": identity,
        "eventTime": iso8601(entry.time),
        "eventSource": "pcs.amazonaws.com",
        "eventName": entry.operation,
        "awsRegion": scope.region,
        "requestParameters": parameters_of(entry.body) or None,
        "responseElements": json.loads(entry.reply or "{}") or None,
        "requestID": _id("request", entry.id, entry.time),
        "eventID": _id("event", entry.id, entry.time),
        "readOnly": bool(operation and operation.only_reads),
        "eventType": "AwsApiCall",
        "managementEvent": True,
        "recipientAccountId": scope.account,
        "eventCategory": "Management",
    }


def scope_of(fact: NodeChanged | CallCompleted) -> Scope:
    return fact.entry.caller.scope if isinstance(fact, CallCompleted) else fact.node.group.cluster.region.scope


def events(fact: NodeChanged | CallCompleted) -> Iterator[Event]:
    scope = scope_of(fact)

    def event(source: str, kind: str, resources: list[str], detail: Event) -> Event:
        envelope = {
            "version": "0",
            "id": _id(fact.time, kind, detail),
            "account": scope.account,
            "region": scope.region,
        }
        return envelope | {
            "detail-type": kind,
            "source": source,
            "time": iso8601(fact.time),
            "resources": resources,
            "detail": detail,
        }

    if isinstance(fact, CallCompleted):
        yield event("aws.pcs", "AWS API Call via CloudTrail", [], trail_record(fact.entry))
    elif instance := fact.instance:
        arns, named = [scope.arn("ec2", f"instance/{instance.id}")], {"instance-id": instance.id}
        if fact.status == "TERMINATED" and instance.was_reclaimed:
            yield event(
                "aws.ec2", "EC2 Spot Instance Interruption Warning", arns, named | {"instance-action": "terminate"}
            )
        for state in _INSTANCE_STATES.get(fact.status, ()):
            yield event("aws.ec2", "EC2 Instance State-change Notification", arns, named | {"state": state})
