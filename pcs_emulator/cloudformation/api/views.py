"""Stored records in the API's words."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from pcs_emulator.cloudformation.language import parameters
from pcs_emulator.cloudformation.language.decode import all_text, text
from pcs_emulator.cloudformation.language.schemas import at, find
from pcs_emulator.cloudformation.language.template import VERSION, Template, iam_capability, iam_types
from pcs_emulator.cloudformation.records import Change, ChangeSet, Definition, Event, Members, Stack, StackResource
from pcs_emulator.kernel.timeline import iso8601


def timestamp(moment: float | None) -> str | None:
    return None if moment is None else iso8601(moment, 3)


def _stored(value: str | None) -> str | None:
    """AWS keeps templates and tags in ASCII."""
    return value and value.encode("ascii", "replace").decode()


def _json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


def _names(stack: Stack) -> Members:
    return {"StackId": stack.id, "StackName": stack.name}


def _parameter(definition: Definition, name: str, declaration: Members) -> Members:
    if parameters.is_hidden(declaration):
        return {"ParameterKey": name, "ParameterValue": "****"}
    resolved = parameters.as_text(definition.values[name]) if parameters.is_from_ssm(declaration) else None
    return {"ParameterKey": name, "ParameterValue": definition.given[name], "ResolvedValue": resolved}


def _given(definition: Definition) -> Members:
    declared = definition.template.parameters
    return {
        "Parameters": [_parameter(definition, name, declaration) for name, declaration in declared.items()] or None,
        "Tags": [{"Key": key, "Value": _stored(value)} for key, value in definition.tags.items()],
        "Capabilities": definition.capabilities or None,
    }


def _stack_summary(stack: Stack) -> Members:
    return _names(stack) | {
        "StackStatus": stack.status,
        "StackStatusReason": stack.reason,
        "CreationTime": timestamp(stack.created),
        "LastUpdatedTime": timestamp(stack.updated),
        "DeletionTime": timestamp(stack.deleted),
        "ParentId": stack.parent and stack.parent.id,
        "RootId": stack.parent and stack.root.id,
        "DriftInformation": {"StackDriftStatus": "NOT_CHECKED"},
        "LastOperations": [{"OperationType": stack.operation.type, "OperationId": stack.operation.id}],
    }


def stack_listed(stack: Stack) -> Members:
    return _stack_summary(stack) | {"TemplateDescription": _stored(stack.definition.template.description)}


def stack_details(stack: Stack, shown: Callable[[str], str]) -> Members:
    """`shown` gives an output's value as this caller is to see it."""
    is_in_review = stack.status == "REVIEW_IN_PROGRESS"
    outputs = [
        {
            "OutputKey": name,
            "OutputValue": shown(output.value),
            "Description": output.description,
            "ExportName": output.export,
        }
        for name, output in stack.outputs.items()
    ]
    return {
        **_stack_summary(stack),
        **({"Tags": []} if is_in_review else _given(stack.definition)),
        "Description": None if is_in_review else _stored(stack.definition.template.description),
        "RollbackConfiguration": {},
        "Outputs": outputs or None,
        "NotificationARNs": [],
        "DisableRollback": False,
        "EnableTerminationProtection": False,
        **stack.options,
    }


def stack_event(stack: Stack, event: Event) -> Members:
    return _names(stack) | {
        "EventId": event.id,
        "Timestamp": timestamp(event.time),
        "LogicalResourceId": event.logical_id,
        "PhysicalResourceId": event.physical_id or "",
        "ResourceType": event.type,
        "ResourceStatus": event.status,
        "ResourceStatusReason": event.reason,
        "ResourceProperties": stack.definition.masked(_json(event.properties)) if event.properties else None,
        "ClientRequestToken": event.operation.token,
        "OperationId": event.operation.id,
    }


def stack_resource(stack: Stack, resource: StackResource, time_member: str = "LastUpdatedTimestamp") -> Members:
    return _names(stack) | {
        "LogicalResourceId": resource.logical_id,
        "PhysicalResourceId": resource.physical_id,
        "ResourceType": resource.type,
        "ResourceStatus": resource.status,
        "ResourceStatusReason": resource.reason,
        time_member: timestamp(resource.time),
        "DriftInformation": {"StackResourceDriftStatus": "NOT_CHECKED"},
    }


def change_set_names(change_set: ChangeSet) -> Members:
    return _names(change_set.stack) | {"ChangeSetId": change_set.id, "ChangeSetName": change_set.name}


def change_set_summary(change_set: ChangeSet) -> Members:
    return change_set_names(change_set) | {
        "Description": change_set.request.get("Description"),
        "CreationTime": timestamp(change_set.operation.started),
        "Status": "FAILED" if change_set.failure else "CREATE_COMPLETE",
        "StatusReason": change_set.failure,
        "ExecutionStatus": change_set.execution_status,
        "IncludeNestedStacks": bool(change_set.request.get("IncludeNestedStacks")),
        "ParentChangeSetId": change_set.parent and change_set.parent.id,
        "RootChangeSetId": change_set.parent and change_set.root.id,
    }


def change_set_details(change_set: ChangeSet) -> Members:
    shown = ("RollbackConfiguration", "DeploymentConfig", "NotificationARNs")
    options = {name: value for name, value in change_set.options.items() if name in shown}
    choices = {"NotificationARNs": [], **options, "OnStackFailure": change_set.request.get("OnStackFailure")}
    return change_set_summary(change_set) | _given(change_set.definition) | choices


def resource_change(masked: Callable[[str], str] | None, change: Change) -> Members:
    """With `masked` it has the values too."""
    policy = "Retain" if change.policy == "RetainExceptOnCreate" else change.policy
    if change.action != "Remove":
        policy = f"ReplaceAnd{policy}" if change.replacement == "True" else None
    members = {
        "PolicyAction": policy,
        "Action": change.action,
        "LogicalResourceId": change.logical_id,
        "PhysicalResourceId": change.physical_id,
        "ResourceType": change.type,
        "Replacement": change.replacement,
        "Scope": sorted({detail.attribute for detail in change.details}),
        "Details": list(_details(change, masked)),
        "ChangeSetId": change.change_set_id,
    }
    if masked:
        contexts = {"BeforeContext": change.before, "AfterContext": change.after}
        members |= {name: masked(_json(context)) for name, context in contexts.items() if context is not None}
    return {"Type": "Resource", "ResourceChange": members}


def _details(change: Change, masked: Callable[[str], str] | None) -> Iterator[Members]:
    for detail in change.details:
        target = {"Attribute": detail.attribute, "Name": detail.name, "RequiresRecreation": detail.recreation}
        cause = {"Evaluation": detail.evaluation, "ChangeSource": detail.source, "CausingEntity": detail.cause}
        if not (masked and detail.name):
            yield {"Target": target, **cause}
            continue
        sides = [at(context, ["Properties", detail.name]) for context in (change.before, change.after)]
        for path, before, after in _differences(f"/Properties/{detail.name}", *sides):
            values = {"Path": path, "AttributeChangeType": _kind_of_difference(before, after)}
            for name, value in (("BeforeValue", before), ("AfterValue", after)):
                if value is not None:
                    values[name] = masked(value if isinstance(value, str) else _json(value))
            yield {"Target": target | values, **cause}


def _kind_of_difference(before: Any, after: Any) -> str:
    if before is None:
        return "Add"
    return "Remove" if after is None else "Modify"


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
    reason = f"The following resource(s) require capabilities: [{', '.join(iam_types(resources))}]"
    metadata = template.document.get("Metadata")
    by_type: dict[str, list[str]] = {}
    for name, entry in resources.items():
        by_type.setdefault(entry["Type"], []).append(name)
    kinds = []
    for kind, names in by_type.items():
        schema = find(kind)
        if schema and schema.identifier:
            kinds.append({"ResourceType": kind, "LogicalResourceIds": names, "ResourceIdentifiers": schema.identifier})
    return {
        "Parameters": [_declared(name, declaration) for name, declaration in template.parameters.items()],
        "Description": template.description,
        "Capabilities": [capability] if capability else None,
        "CapabilitiesReason": capability and reason,
        "ResourceTypes": sorted(by_type),
        "DeclaredTransforms": template.transforms,
        "Version": VERSION,
        "Metadata": _json(all_text(metadata)) if metadata else None,
        "ResourceIdentifierSummaries": kinds,
    }


def _declared(name: str, declaration: Members) -> Members:
    allowed = declaration.get("AllowedValues")
    return {
        "ParameterKey": name,
        "ParameterType": declaration["Type"],
        "DefaultValue": parameters.as_text(declaration["Default"]) if "Default" in declaration else None,
        "NoEcho": parameters.is_hidden(declaration),
        "Description": text(declaration["Description"]) if "Description" in declaration else None,
        "ParameterConstraints": {"AllowedValues": list(map(text, allowed)) if isinstance(allowed, list) else None},
    }
