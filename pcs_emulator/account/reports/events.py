"""CloudTrail's records, and EventBridge's events."""

import json
import uuid
from collections.abc import Iterator
from typing import Any

from pcs_emulator.account.reports.log_records import cluster_of
from pcs_emulator.calls.log import Entry, parameters_of
from pcs_emulator.kernel.scope import Scope
from pcs_emulator.kernel.timeline import iso8601
from pcs_emulator.pcs.operations.table import OPERATIONS
from pcs_emulator.pcs.store.facts import CallCompleted, JobChanged, NodeChanged

Event = dict[str, Any]
Reported = NodeChanged | JobChanged | CallCompleted
_INSTANCE_STATES = {"LAUNCHED": ("pending", "running"), "TERMINATED": ("shutting-down", "terminated")}


def _id(*parts: object) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_OID, repr(parts)))


def trail_record(entry: Entry) -> Event:
    caller = entry.caller
    operation = OPERATIONS.get(entry.operation)
    identity = {"type": "AssumedRole", "arn": caller.arn, "accountId": caller.scope.account}
    if ":assumed-role/" not in caller.arn:
        identity.update(type="IAMUser", userName=caller.arn.rpartition("/")[2])
    if caller.is_provider:
        identity["invokedBy"] = "cloudformation.amazonaws.com"
    error = {"errorCode": entry.outcome, "errorMessage": entry.reason} if entry.outcome != "OK" else {}
    return {
        **error,
        "eventVersion": "1.09",
        "userIdentity": identity,
        "eventTime": iso8601(entry.time),
        "eventSource": "pcs.amazonaws.com",
        "eventName": entry.operation,
        "awsRegion": caller.scope.region,
        "requestParameters": parameters_of(entry.body) or None,
        "responseElements": json.loads(entry.reply or "{}") or None,
        "requestID": _id("request", entry.id, entry.time),
        "eventID": _id("event", entry.id, entry.time),
        "readOnly": bool(operation and operation.only_reads),
        "eventType": "AwsApiCall",
        "managementEvent": True,
        "recipientAccountId": caller.scope.account,
        "eventCategory": "Management",
    }


def scope_of(fact: Reported) -> Scope:
    return fact.entry.caller.scope if isinstance(fact, CallCompleted) else cluster_of(fact).region.scope


def events(fact: NodeChanged | CallCompleted) -> Iterator[Event]:
    scope = scope_of(fact)

    def event(source: str, kind: str, resources: list[str], detail: Event) -> Event:
        return {
            "version": "0",
            "id": _id(fact.time, kind, detail),
            "account": scope.account,
            "region": scope.region,
            "detail-type": kind,
            "source": source,
            "time": iso8601(fact.time),
            "resources": resources,
            "detail": detail,
        }

    if isinstance(fact, CallCompleted):
        yield event("aws.pcs", "AWS API Call via CloudTrail", [], trail_record(fact.entry))
    elif instance := fact.instance:
        arns = [scope.arn("ec2", f"instance/{instance.id}")]
        if fact.status == "TERMINATED" and instance.was_reclaimed:
            detail = {"instance-id": instance.id, "instance-action": "terminate"}
            yield event("aws.ec2", "EC2 Spot Instance Interruption Warning", arns, detail)
        for state in _INSTANCE_STATES.get(fact.status, ()):
            detail = {"instance-id": instance.id, "state": state}
            yield event("aws.ec2", "EC2 Instance State-change Notification", arns, detail)
