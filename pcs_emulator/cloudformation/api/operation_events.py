"""What DescribeEvents shows: each operation's start and end, with its findings and its resources' progress between."""

from pcs_emulator.cloudformation.api import views
from pcs_emulator.cloudformation.records import Event, Members, Stack, StackOperation


def of_stack(stack: Stack, operation_id: str | None = None) -> list[Members]:
    """Oldest first."""
    events: dict[StackOperation, list[Event]] = {change_set.operation: [] for change_set in stack.change_sets.values()}
    for event in stack.events:
        if event.status != "REVIEW_IN_PROGRESS":
            events.setdefault(event.operation, []).append(event)
    wanted = [operation for operation in events if operation_id in (None, operation.id)]
    shown = [event for operation in wanted for event in of_operation(stack, operation, events[operation])]
    return sorted(shown, key=lambda event: event["Timestamp"])


def of_operation(stack: Stack, operation: StackOperation, events: list[Event]) -> list[Members]:
    started = views.timestamp(operation.started)
    common = {"StackId": stack.id, "OperationId": operation.id, "OperationType": operation.type}
    own = {**common, "EventType": "STACK_EVENT", "StartTime": started, "ClientRequestToken": operation.token}
    shown = [{**own, "EventId": f"{operation.id}-start", "Timestamp": started, "OperationStatus": "IN_PROGRESS"}]
    findings = [] if stack.parent else operation.findings
    for number, finding in enumerate(findings):
        found = {
            "EventId": f"{operation.id}-{number}",
            "EventType": "VALIDATION_ERROR",
            "Timestamp": started,
            "LogicalResourceId": finding.logical_id,
            "ResourceType": finding.type,
            "ValidationFailureMode": "FAIL",
            "ValidationName": finding.check,
            "ValidationStatus": "FAILED",
            "ValidationStatusReason": stack.definition.masked(finding.reason),
            "ValidationPath": finding.path,
        }
        shown.append(common | found)
    for event in events:
        has_failed = event.status.endswith("FAILED") and event.physical_id != stack.id
        kind = "PROVISIONING_ERROR" if has_failed else "PROGRESS_EVENT"
        shown.append({**views.stack_event(stack, event), **common, "EventType": kind, "StackName": None})
    if ended := views.timestamp(operation.ended):
        end = {"EventId": f"{operation.id}-end", "Timestamp": ended, "EndTime": ended}
        shown.append({**own, **end, "OperationStatus": "FAILED" if operation.has_failed else "SUCCEEDED"})
    return shown


def is_failure(event: Members) -> bool:
    return event["EventType"] in ("VALIDATION_ERROR", "PROVISIONING_ERROR") or event.get("OperationStatus") == "FAILED"
