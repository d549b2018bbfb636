"""What DescribeEvents shows: each operation's start and end, with its findings and its resources' progress between."""

from pcs_emulator.cloudformation.api import views
from pcs_emulator.cloudformation.api.query import Members
from pcs_emulator.cloudformation.records import Event, Stack, StackOperation


def of_stack(stack: Stack, operation_id: str | None = None) -> list[Members]:
    """Oldest first."""
    by_operation: dict[StackOperation, list[Event]] = {each.operation: [] for each in stack.change_sets.values()}
    for event in stack.events:
        if event.status != "REVIEW_IN_PROGRESS":
            by_operation.setdefault(event.operation, []).append(event)
    wanted = [operation for operation in by_operation if operation_id in (None, operation.id)]
    shown = [event for operation in wanted for event in of_operation(stack, operation, by_operation[operation])]
    return sorted(shown, key=lambda event: event["Timestamp"])


def of_operation(stack: Stack, operation: StackOperation, events: list[Event]) -> list[Members]:
    common = {"StackId": stack.id, "OperationId": operation.id, "OperationType": operation.type}
    start = common | {"Timestamp": views.time(operation.started)}
    own = {"EventType": "STACK_EVENT", "StartTime": start["Timestamp"], "ClientRequestToken": operation.token}
    shown = [start | own | {"EventId": f"{operation.id}-start", "OperationStatus": "IN_PROGRESS"}]
    for number, finding in enumerate(operation.findings if not stack.parent else ()):
        found = {
            "EventId": f"{operation.id}-{number}",
            "EventType": "VALIDATION_ERROR",
            "LogicalResourceId": finding.logical_id,
            "ResourceType": finding.type,
            "ValidationFailureMode": "FAIL",
            "ValidationName": finding.check,
            "ValidationStatus": "FAILED",
            "ValidationStatusReason": stack.definition.masked(finding.reason),
            "ValidationPath": finding.path,
        }
        shown.append(start | found)
    for event in events:
        has_failed = event.status.endswith("FAILED") and event.physical_id != stack.id
        kind = {"EventType": "PROVISIONING_ERROR" if has_failed else "PROGRESS_EVENT", "StackName": None}
        shown.append(views.event(stack, event) | common | kind)
    if operation.ended is not None:
        end = {
            "EventId": f"{operation.id}-end",
            "Timestamp": views.time(operation.ended),
            "EndTime": views.time(operation.ended),
        }
        shown.append(common | own | end | {"OperationStatus": "FAILED" if operation.has_failed else "SUCCEEDED"})
    return shown


def is_failure(event: Members) -> bool:
    return event["EventType"] in ("VALIDATION_ERROR", "PROVISIONING_ERROR") or event.get("OperationStatus") == "FAILED"
