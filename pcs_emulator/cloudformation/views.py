"""Stored records in the API's words."""

from typing import Any

from pcs_emulator.cloudformation.language import parameters
from pcs_emulator.cloudformation.language.decode import text
from pcs_emulator.cloudformation.language.template import Template, iam_capability
from pcs_emulator.cloudformation.records import ChangeSet, Definition, Event, Resource, Stack
from pcs_emulator.kernel.timeline import iso8601

Members = dict[str, Any]
_UNCHECKED = {"StackDriftStatus": "NOT_CHECKED"}


def _time(timestamp: float | None) -> str | None:
    return None if timestamp is None else iso8601(timestamp, 3)


def _names(stack: Stack) -> Members:
    return {"StackId": stack.id, "StackName": stack.name}


def _given(definition: Definition) -> Members:
    shown = []
    for name, declaration in definition.template.parameters.items():
        is_hidden = parameters.is_hidden(declaration)
        resolved = parameters.as_text(definition.values[name]) if parameters.is_from_ssm(declaration) else None
        shown.append(
            {
                "ParameterKey": name,
                "ParameterValue": "****" if is_hidden else definition.given[name],
                "ResolvedValue": None if is_hidden else resolved,
            }
        )
    return {
        "Parameters": shown or None,
        "Tags": [{"Key": key, "Value": value} for key, value in definition.tags.items()],
        "Capabilities": definition.capabilities or None,
    }


def stack_summary(stack: Stack) -> Members:
    return _names(stack) | {
        "StackStatus": stack.status,
        "StackStatusReason": stack.reason,
        "CreationTime": _time(stack.created),
        "LastUpdatedTime": _time(stack.updated),
        "DeletionTime": _time(stack.deleted),
        "ParentId": stack.parent and stack.parent.id,
        "RootId": stack.parent and stack.root.id,
        "DriftInformation": _UNCHECKED,
    }


def stack_details(stack: Stack) -> Members:
    outputs = [
        {"OutputKey": name, "OutputValue": output.value, "Description": output.description, "ExportName": output.export}
        for name, output in stack.outputs.items()
    ]
    return {
        **stack_summary(stack),
        **_given(stack.definition),
        "Description": stack.definition.template.description,
        "Outputs": outputs or None,
        "NotificationARNs": [],
        "DisableRollback": False,
        "EnableTerminationProtection": False,
        **stack.options,
    }


def event(stack: Stack, event: Event) -> Members:
    return _names(stack) | {
        "EventId": event.id,
        "Timestamp": _time(event.time),
        "LogicalResourceId": event.logical_id,
        "PhysicalResourceId": event.physical_id or "",
        "ResourceType": event.type,
        "ResourceStatus": event.status,
        "ResourceStatusReason": event.reason,
        "ClientRequestToken": event.token,
    }


def resource(stack: Stack, resource: Resource, time_member: str) -> Members:
    return _names(stack) | {
        "LogicalResourceId": resource.logical_id,
        "PhysicalResourceId": resource.physical_id,
        "ResourceType": resource.type,
        "ResourceStatus": resource.status,
        "ResourceStatusReason": resource.reason,
        time_member: _time(resource.time),
    }


def change_set_summary(stack: Stack, change_set: ChangeSet) -> Members:
    return _names(stack) | {
        "ChangeSetId": change_set.id,
        "ChangeSetName": change_set.name,
        "Description": change_set.description,
        "CreationTime": _time(change_set.created),
        "Status": "FAILED" if change_set.failure else "CREATE_COMPLETE",
        "StatusReason": change_set.failure,
        "ExecutionStatus": change_set.execution_status,
    }


def change_set_details(stack: Stack, change_set: ChangeSet) -> Members:
    details = {"Changes": change_set.changes, "OnStackFailure": change_set.on_failure}
    return change_set_summary(stack, change_set) | _given(change_set.definition) | details


def template_summary(template: Template, resources: dict[str, Any]) -> Members:
    capability = iam_capability(resources)
    declared = [
        {
            "ParameterKey": name,
            "ParameterType": declaration["Type"],
            "DefaultValue": parameters.as_text(declaration["Default"]) if "Default" in declaration else None,
            "NoEcho": parameters.is_hidden(declaration),
            "Description": text(declaration["Description"]) if "Description" in declaration else None,
            "ParameterConstraints": {"AllowedValues": _allowed_values(declaration)},
        }
        for name, declaration in template.parameters.items()
    ]
    return {
        "Parameters": declared,
        "Description": template.description,
        "Capabilities": [capability] if capability else None,
        "CapabilitiesReason": capability and "The template has IAM resources.",
        "ResourceTypes": sorted({entry["Type"] for entry in resources.values()}),
        "DeclaredTransforms": template.transforms,
        "Version": "2010-09-09",
    }


def _allowed_values(declaration: dict[str, Any]) -> list[str] | None:
    allowed = declaration.get("AllowedValues")
    return [text(value) for value in allowed] if isinstance(allowed, list) else None


def for_state(stack: Stack, last_events: int | None = None) -> Members:
    """For `state()` and `deploy`, in the controls' own style."""
    events = list(stack.events)[-last_events:] if last_events else stack.events
    return {
        "id": stack.id,
        "name": stack.name,
        "status": stack.status,
        "reason": stack.reason,
        "first_failure": stack.first_failure,
        "parent": stack.parent and stack.parent.name,
        "outputs": {name: output.value for name, output in stack.outputs.items()},
        "resources": [
            {
                "logical_id": each.logical_id,
                "type": each.type,
                "physical_id": each.physical_id,
                "status": each.status,
                "is_placeholder": each.is_placeholder,
            }
            for each in stack.resources.values()
        ],
        "events": [
            {"time": _time(e.time), "logical_id": e.logical_id, "type": e.type, "status": e.status, "reason": e.reason}
            for e in events
        ],
    }
