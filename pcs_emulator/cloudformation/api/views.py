"""Stored records in the API's words."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from pcs_emulator.cloudformation.language import parameters
from pcs_emulator.cloudformation.language.decode import all_text, text
from pcs_emulator.cloudformation.language.schemas import at, find
from pcs_emulator.cloudformation.language.template import VERSION, Template, iam_capability, iam_types
from pcs_emulator.cloudformation.records import Change, ChangeSet, Definition, Event, Stack, StackResource
from pcs_emulator.kernel.errors import explained
from pcs_emulator.kernel.timeline import iso8601

Members = dict[str, Any]
_UNCHECKED = {"StackDriftStatus": "NOT_CHECKED"}


def time(timestamp: float | None) -> str | None:
    return None if timestamp is None else iso8601(timestamp, 3)


def _stored(value: str | None) -> str | None:
    """AWS keeps templates and tags in ASCII."""
    return value and value.encode("ascii", "replace").decode()


def _json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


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
        "Tags": [{"Key": key, "Value": _stored(value)} for key, value in definition.tags.items()],
        "Capabilities": definition.capabilities or None,
    }


def stack_summary(stack: Stack) -> Members:
    return _names(stack) | {
        "StackStatus": stack.status,
        "StackStatusReason": stack.reason,
        "CreationTime": time(stack.created),
        "LastUpdatedTime": time(stack.updated),
        "DeletionTime": time(stack.deleted),
        "ParentId": stack.parent and stack.parent.id,
        "RootId": stack.parent and stack.root.id,
        "DriftInformation": _UNCHECKED,
        "LastOperations": [{"OperationType": stack.operation.type, "OperationId": stack.operation.id}],
    }


def stack_listed(stack: Stack) -> Members:
    return stack_summary(stack) | {"TemplateDescription": _stored(stack.definition.template.description)}


def stack_details(stack: Stack) -> Members:
    is_in_review = stack.status == "REVIEW_IN_PROGRESS"
    outputs = [
        {"OutputKey": name, "OutputValue": output.value, "Description": output.description, "ExportName": output.export}
        for name, output in stack.outputs.items()
    ]
    return {
        **stack_summary(stack),
        **({"Tags": []} if is_in_review else _given(stack.definition)),
        "Description": None if is_in_review else _stored(stack.definition.template.description),
        "RollbackConfiguration": {},
        "Outputs": outputs or None,
        "NotificationARNs": [],
        "DisableRollback": False,
        "EnableTerminationProtection": False,
        **stack.options,
    }


def event(stack: Stack, event: Event) -> Members:
    return _names(stack) | {
        "EventId": event.id,
        "Timestamp": time(event.time),
        "LogicalResourceId": event.logical_id,
        "PhysicalResourceId": event.physical_id or "",
        "ResourceType": event.type,
        "ResourceStatus": event.status,
        "ResourceStatusReason": event.reason,
        "ResourceProperties": stack.definition.masked(_json(event.properties)) if event.properties else None,
        "ClientRequestToken": event.operation.token,
        "OperationId": event.operation.id,
    }


def resource(stack: Stack, resource: StackResource, time_member: str) -> Members:
    return _names(stack) | {
        "LogicalResourceId": resource.logical_id,
        "PhysicalResourceId": resource.physical_id,
        "ResourceType": resource.type,
        "ResourceStatus": resource.status,
        "ResourceStatusReason": resource.reason,
        time_member: time(resource.time),
        "DriftInformation": {"StackResourceDriftStatus": "NOT_CHECKED"},
    }


def change_set_summary(stack: Stack, change_set: ChangeSet) -> Members:
    return _names(stack) | {
        "ChangeSetId": change_set.id,
        "ChangeSetName": change_set.name,
        "Description": change_set.description,
        "CreationTime": time(change_set.created),
        "Status": "FAILED" if change_set.failure else "CREATE_COMPLETE",
        "StatusReason": change_set.failure,
        "ExecutionStatus": change_set.execution_status,
        "IncludeNestedStacks": bool(change_set.request.get("IncludeNestedStacks")),
        "ParentChangeSetId": change_set.parent and change_set.parent.id,
        "RootChangeSetId": change_set.parent and change_set.root.id,
    }


def change_set_details(stack: Stack, change_set: ChangeSet) -> Members:
    options = {name: change_set.options.get(name) for name in ("RollbackConfiguration", "DeploymentConfig")}
    options |= {"NotificationARNs": change_set.options.get("NotificationARNs", [])}
    options |= {"OnStackFailure": change_set.request.get("OnStackFailure")}
    return change_set_summary(stack, change_set) | _given(change_set.definition) | options


def change(change: Change, masked: Callable[[str], str] | None) -> Members:
    """With `masked` it has the values too."""
    policy = "Retain" if change.policy == "RetainExceptOnCreate" else change.policy
    replaces = change.replacement == "True"
    members = {
        "PolicyAction": policy if change.action == "Remove" else f"ReplaceAnd{policy}" if replaces else None,
        "Action": change.action,
        "LogicalResourceId": change.logical_id,
        "PhysicalResourceId": change.physical_id,
        "ResourceType": change.type,
        "Replacement": change.replacement,
        "Scope": sorted({detail["Target"]["Attribute"] for detail in change.details}),
        "Details": [
            each for detail in change.details for each in (_with_values(change, detail, masked) if masked else [detail])
        ],
        "ChangeSetId": change.change_set_id,
    }
    if masked:
        contexts = {"BeforeContext": change.before, "AfterContext": change.after}
        members |= {name: masked(_json(context)) for name, context in contexts.items() if context is not None}
    return {"Type": "Resource", "ResourceChange": members}


def _with_values(change: Change, detail: Members, masked: Callable[[str], str]) -> Iterator[Members]:
    if not (name := detail["Target"]["Name"]):
        yield detail
        return
    sides = [at(context, ["Properties", name]) for context in (change.before, change.after)]
    for path, before, after in _differences(f"/Properties/{name}", *sides):
        values = {"BeforeValue": before, "AfterValue": after}
        target = {key: masked(v if isinstance(v, str) else _json(v)) for key, v in values.items() if v is not None}
        kind = "Add" if before is None else "Remove" if after is None else "Modify"
        yield detail | {"Target": detail["Target"] | target | {"Path": path, "AttributeChangeType": kind}}


def _differences(path: str, before: Any, after: Any) -> Iterator[tuple[str, Any, Any]]:
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            yield from _differences(f"{path}/{key}", before.get(key), after.get(key))
    elif before != after:
        yield path, before, after


def template_text(definition: Definition, is_processed: bool) -> str | None:
    template = definition.template
    if not (is_processed and (template.transforms or template.needs_expansion)):
        return _stored(template.source)
    sections = {name: section for name, section in definition.document.items() if section and name != "Transform"}
    return _stored(json.dumps(sections, ensure_ascii=False))


def template_summary(template: Template, resources: dict[str, Any]) -> Members:
    capability = iam_capability(resources)
    by_type: dict[str, list[str]] = {}
    for name, entry in resources.items():
        by_type.setdefault(entry["Type"], []).append(name)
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
        "CapabilitiesReason": capability
        and f"The following resource(s) require capabilities: [{', '.join(iam_types(resources))}]",
        "ResourceTypes": sorted(by_type),
        "DeclaredTransforms": template.transforms,
        "Version": VERSION,
        "Metadata": _json(all_text(metadata)) if (metadata := template.document.get("Metadata")) else None,
        "ResourceIdentifierSummaries": [
            {"ResourceType": kind, "LogicalResourceIds": names, "ResourceIdentifiers": schema.identifier}
            for kind, names in by_type.items()
            if (schema := find(kind)) and schema.identifier
        ],
    }


def _allowed_values(declaration: dict[str, Any]) -> list[str] | None:
    allowed = declaration.get("AllowedValues")
    return [text(value) for value in allowed] if isinstance(allowed, list) else None


def _headline(stack: Stack) -> Members:
    return {
        "id": stack.id,
        "name": stack.name,
        "status": stack.status,
        "first_failure": stack.first_failure,
        "failed_in": stack.first_failure and stack.failed_in,
        "parent": stack.parent and stack.parent.name,
    }


def briefly(stack: Stack) -> Members:
    placeholders = sum(each.is_placeholder for each in stack.resources.values())
    return _headline(stack) | {"resource_count": len(stack.resources), "placeholders": placeholders}


def for_state(stack: Stack, last_events: int | None = None) -> Members:
    """For `state()` and `deploy`, in the controls' own style."""
    events = list(stack.events)[-last_events:] if last_events else stack.events
    return _headline(stack) | {
        "reason": stack.reason,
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
            {
                "time": time(e.time),
                "logical_id": e.logical_id,
                "type": e.type,
                "status": e.status,
                "reason": e.reason and explained(e.reason, e.hint),
            }
            for e in events
        ],
    }
