"""The actions that read stacks, templates and types."""

import json
from functools import partial

from pcs_emulator.cloudformation.api import operation_events, views
from pcs_emulator.cloudformation.api.request import BRACKETED, COLON, PAGE_SIZE, StackRequest
from pcs_emulator.cloudformation.engine import definitions
from pcs_emulator.cloudformation.engine.stacks import MAX_STACKS
from pcs_emulator.cloudformation.errors import ValidationError
from pcs_emulator.cloudformation.language import schemas
from pcs_emulator.cloudformation.language.template import MAX_ENTRIES, check_section, unknown_types
from pcs_emulator.cloudformation.records import Members, Stack
from pcs_emulator.kernel.errors import Refusal


def describe_stacks(request: StackRequest) -> Members:
    request.timeline.note_poll()
    found = [request.find_stack()] if request.get("StackName") else reversed(request.registry.live.values())
    return request.page(
        "Stacks", found, lambda stack: stack.id, lambda stack: views.stack_details(stack, request.readdressed)
    )


def list_stacks(request: StackRequest) -> Members:
    found = sorted(request.registry.known, key=lambda stack: stack.created)
    if statuses := request.get("StackStatusFilter"):
        found = [stack for stack in found if stack.status in statuses]
    return request.page("StackSummaries", reversed(found), lambda stack: stack.id, views.stack_listed)


def describe_stack_events(request: StackRequest) -> Members:
    stack = request.find_stack(BRACKETED)
    show = partial(views.stack_event, stack)
    return request.page("StackEvents", reversed(stack.events), lambda event: event.id, show)


def describe_events(request: StackRequest) -> Members:
    operation_id = request.get("OperationId")
    if request.get("ChangeSetName"):
        change_set = request.find_change_set()
        events = operation_events.of_operation(change_set.stack, change_set.operation, [])
    elif request.get("StackName"):
        events = operation_events.of_stack(request.find_stack(BRACKETED))
    elif operation_id:
        roots = [stack for stack in request.registry.known if not stack.parent]
        events = [event for stack in roots for event in operation_events.of_stack(stack, operation_id)]
    else:
        raise ValidationError("One of ChangeSetName, OperationId or StackName must be specified.")
    events = [event for event in events if operation_id in (None, event["OperationId"])]
    if request.get("Filters", {}).get("FailedEvents"):
        events = [event for event in events if operation_events.is_failure(event)]
    return request.page("OperationEvents", reversed(events), lambda event: event["EventId"], dict)


def describe_stack_resource(request: StackRequest) -> Members:
    stack = request.find_stack("Stack '{}' does not exist")
    name = request["LogicalResourceId"]
    if not (resource := stack.resources.get(name)):
        raise ValidationError(f"Resource {name} does not exist for stack {request['StackName']}")
    metadata = json.dumps(resource.desired.metadata or {}, default=str)
    return {"StackResourceDetail": views.stack_resource(stack, resource) | {"Metadata": metadata}}


def describe_stack_resources(request: StackRequest) -> Members:
    physical_id = request.get("PhysicalResourceId")
    if bool(physical_id) == bool(request.get("StackName")):
        raise ValidationError("Exactly one of StackName and PhysicalResourceId must be specified.")
    stack = _holder(request, physical_id) if physical_id else request.find_stack()
    names = [name for name in sorted(stack.resources) if request.get("LogicalResourceId") in (None, name)]
    shown = [views.stack_resource(stack, stack.resources[name], "Timestamp") for name in names[:PAGE_SIZE]]
    return {"StackResources": shown}


def _holder(request: StackRequest, physical_id: str) -> Stack:
    for stack in request.registry.live.values():
        if any(resource.physical_id == physical_id for resource in stack.live_resources):
            return stack
    raise ValidationError(f"Stack for {physical_id} does not exist")


def list_stack_resources(request: StackRequest) -> Members:
    stack = request.find_stack()
    resources = [stack.resources[name] for name in sorted(stack.resources)]
    show = partial(views.stack_resource, stack)
    return request.page("StackResourceSummaries", resources, lambda resource: resource.logical_id, show)


def list_exports(request: StackRequest) -> Members:
    exports = [
        {"ExportingStackId": stack.id, "Name": name, "Value": request.readdressed(value)}
        for stack in request.registry.live.values()
        for name, value in stack.exports.items()
    ]
    return request.page("Exports", exports, lambda export: export["Name"], dict)


def list_imports(request: StackRequest) -> Members:
    name = request["ExportName"]
    if not request.registry.exporter(name):
        raise ValidationError(f"Export '{name}' does not exist.")
    if not (importers := request.registry.importers(name)):
        raise ValidationError(f"Export '{name}' is not imported by any stack.")
    return request.page("Imports", [stack.name for stack in importers], str, str)


def get_stack_policy(request: StackRequest) -> Members:
    return {"StackPolicyBody": request.find_stack(COLON).policy}


def get_template(request: StackRequest) -> Members:
    holder = request.find_change_set() if request.get("ChangeSetName") else request.find_stack()
    is_empty = isinstance(holder, Stack) and holder.status == "REVIEW_IN_PROGRESS"
    source = views.template_text(holder.definition, request.get("TemplateStage") == "Processed")
    return {"TemplateBody": "" if is_empty else source, "StagesAvailable": ["Original", "Processed"]}


def get_template_summary(request: StackRequest) -> Members:
    if request.get("StackName"):
        definition = request.find_stack().definition
        return views.template_summary(definition.template, definition.document["Resources"])
    template = request.template()
    is_lenient = request.get("TemplateSummaryConfig", {}).get("TreatUnrecognizedResourceTypesAsWarnings")
    if is_lenient and not template.needs_expansion:
        check_section(template.document, "Resources")
        resources = template.document["Resources"]
        if unknown := unknown_types(resources, template):
            warnings = {"UnrecognizedResourceTypes": sorted(set(unknown.values()))}
            return views.template_summary(template, resources) | {"Warnings": warnings}
    return views.template_summary(template, definitions.check_unbound(request.registry, template))


def validate_template(request: StackRequest) -> Members:
    template = request.template()
    return views.template_summary(template, definitions.check_unbound(request.registry, template))


def describe_account_limits(request: StackRequest) -> Members:
    limits = {"StackLimit": MAX_STACKS, "StackOutputsLimit": MAX_ENTRIES["Outputs"], "ConcurrentResourcesLimit": 2500}
    return request.page("AccountLimits", limits, str, lambda name: {"Name": name, "Value": limits[name]})


def describe_type(request: StackRequest) -> Members:
    name = request.get("TypeName") or request.get("Arn", "").rpartition("/")[2].replace("-", "::")
    if not name:
        raise Refusal("CFNRegistryException", "Either Arn, or Type and TypeName, must be specified.")
    schema = None if schemas.is_custom(name) else schemas.find(name)
    if not schema or request.get("Type", "RESOURCE") != "RESOURCE":
        raise Refusal("TypeNotFoundException", f"The type '{name:.200}' cannot be found.", 404)
    public = request.registry.scope._replace(account="")
    return {
        "Arn": public.arn("cloudformation", f"type/resource/{name.replace('::', '-')}"),
        "Type": "RESOURCE",
        "TypeName": name,
        "Schema": json.dumps({"description": name} | schema.document),
        "ProvisioningType": "FULLY_MUTABLE" if "update" in schema.document.get("handlers", {}) else "IMMUTABLE",
        "DeprecatedStatus": "LIVE",
        "Visibility": "PUBLIC",
        "IsDefaultVersion": True,
    }
