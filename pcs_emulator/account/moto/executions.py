"""Step Functions. No state machine runs, so an execution stays RUNNING with only its start in the history."""

from typing import Any

from pcs_emulator.account.moto.patching import list_unchecked


def start(original: Any, machine: Any, *arguments: Any, **options: Any) -> Any:
    execution = original(machine, *arguments, **options)
    list_unchecked("script", machine.arn, "No state machine runs, so its executions stay RUNNING.")
    return execution


def history(original: Any, execution: Any, role_arn: str) -> Any:
    """moto's own is the same for every machine, and ends in success."""
    if execution.status == "FAILED":  # Only if moto's own setting asks for that.
        return original(execution, role_arn)
    details = {"input": execution.execution_input, "inputDetails": {"truncated": False}, "roleArn": role_arn}
    started = {"timestamp": execution.start_date, "type": "ExecutionStarted", "executionStartedEventDetails": details}
    events = [started]
    if execution.status == "ABORTED":
        events.append({"timestamp": execution.stop_date, "type": "ExecutionAborted"})
    return [{**event, "id": place + 1, "previousEventId": place} for place, event in enumerate(events)]
