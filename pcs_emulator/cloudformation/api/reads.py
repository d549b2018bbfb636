"""The actions that read stacks, templates and types."""

import json
from functools import partial

from pcs_emulator.cloudformation.api import actions, operation_events, views
from pcs_emulator.cloudformation.api.actions import BRACKETED, COLON, TEMPLATE, action, find, page
from pcs_emulator.cloudformation.api.change_sets import find_change_set
from pcs_emulator.cloudformation.api.query import Members
from pcs_emulator.cloudformation.engine import definitions
from pcs_emulator.cloudformation.engine.stacks import MAX_STACKS, Stacks
from pcs_emulator.cloudformation.errors import ValidationError
from pcs_emulator.cloudformation.language import schemas
from pcs_emulator.cloudformation.language.template import MAX_ENTRIES, check_section, unknown_types
from pcs_emulator.cloudformation.records import Stack
from pcs_emulator.kernel.errors import Refusal


@action("StackName NextToken")
def describe_stacks(stacks: Stacks, given: Members) -> Members:
    stacks.registry.client.timeline.note_poll()
    found = [find(stacks, given)] if given.get("StackName") else list(reversed(stacks.registry.live.values()))
    return page(stacks, given, "Stacks", found, lambda stack: stack.id, views.stack_details)


@action("StackStatusFilter NextToken")
def list_stacks(stacks: Stacks, given: Members) -> Members:
    every = sorted([*stacks.registry.deleted.values(), *stacks.registry.live.values()], key=lambda stack: stack.created)
    wanted = [stack for stack in reversed(every) if stack.status in (given.get("StackStatusFilter") or [stack.status])]
    return page(stacks, given, "StackSummaries", wanted, lambda stack: stack.id, views.stack_listed)


@action("StackName NextToken")
def describe_stack_events(stacks: Stacks, given: Members) -> Members:
    stack = find(stacks, given, BRACKETED)
    return page(stacks, given, "StackEvents", list(reversed(stack.events)), lambda e: e.id, partial(views.event, stack))


@action("StackName ChangeSetName OperationId Filters NextToken")
def describe_events(stacks: Stacks, given: Members) -> Members:
    registry, operation_id = stacks.registry, given.get("OperationId")
    if given.get("ChangeSetName"):
        stack, change_set = find_change_set(stacks, given)
        events = operation_events.of_operation(stack, change_set.operation, [])
    elif given.get("StackName"):
        events = operation_events.of_stack(find(stacks, given, BRACKETED))
    elif operation_id:
        roots = (stack for stack in [*registry.live.values(), *registry.deleted.values()] if not stack.parent)
        events = [event for stack in roots for event in operation_events.of_stack(stack, operation_id)]
    else:
        raise ValidationError("One of ChangeSetName, OperationId or StackName must be specified.")
    only_failed = given.get("Filters", {}).get("FailedEvents")
    events = [
        e
        for e in events
        if operation_id in (None, e["OperationId"]) and (not only_failed or operation_events.is_failure(e))
    ]
    return page(stacks, given, "OperationEvents", events[::-1], lambda event: event["EventId"], dict)


@action("StackName LogicalResourceId")
def describe_stack_resource(stacks: Stacks, given: Members) -> Members:
    stack, name = find(stacks, given, "Stack '{}' does not exist"), given["LogicalResourceId"]
    if not (resource := stack.resources.get(name)):
        raise ValidationError(f"Resource {name} does not exist for stack {given['StackName']}")
    metadata = json.dumps(resource.desired.metadata or {}, default=str)
    return {"StackResourceDetail": views.resource(stack, resource, "LastUpdatedTimestamp") | {"Metadata": metadata}}


@action("StackName LogicalResourceId PhysicalResourceId")
def describe_stack_resources(stacks: Stacks, given: Members) -> Members:
    physical_id = given.get("PhysicalResourceId")
    if bool(physical_id) == bool(given.get("StackName")):
        raise ValidationError("Exactly one of StackName and PhysicalResourceId must be specified.")
    holders = (s for s in stacks.registry.live.values() if any(r.physical_id == physical_id for r in s.live_resources))
    if not (stack := next(holders, None) if physical_id else find(stacks, given)):
        raise ValidationError(f"Stack for {physical_id} does not exist")
    found = [r for name, r in sorted(stack.resources.items()) if given.get("LogicalResourceId") in (None, name)]
    return {"StackResources": [views.resource(stack, resource, "Timestamp") for resource in found[: actions.PAGE_SIZE]]}


@action("StackName NextToken")
def list_stack_resources(stacks: Stacks, given: Members) -> Members:
    stack = find(stacks, given)
    show = lambda name: views.resource(stack, stack.resources[name], "LastUpdatedTimestamp")  # noqa: E731
    return page(stacks, given, "StackResourceSummaries", sorted(stack.resources), str, show)


@action("NextToken")
def list_exports(stacks: Stacks, given: Members) -> Members:
    exports = [
        {"ExportingStackId": stack.id, "Name": name, "Value": value}
        for stack in stacks.registry.live.values()
        for name, value in stack.exports.items()
    ]
    return page(stacks, given, "Exports", exports, lambda export: export["Name"], dict)


@action("ExportName NextToken")
def list_imports(stacks: Stacks, given: Members) -> Members:
    if not stacks.registry.exporter(name := given["ExportName"]):
        raise ValidationError(f"Export '{name}' does not exist.")
    if not (importers := stacks.registry.importers(name)):
        raise ValidationError(f"Export '{name}' is not imported by any stack.")
    return page(stacks, given, "Imports", [stack.name for stack in importers], str, str)


@action("StackName")
def get_stack_policy(stacks: Stacks, given: Members) -> Members:
    return {"StackPolicyBody": find(stacks, given, COLON).policy}


@action("StackName ChangeSetName TemplateStage")
def get_template(stacks: Stacks, given: Members) -> Members:
    holder = find_change_set(stacks, given)[1] if given.get("ChangeSetName") else find(stacks, given)
    is_empty = isinstance(holder, Stack) and holder.status == "REVIEW_IN_PROGRESS"
    source = views.template_text(holder.definition, given.get("TemplateStage") == "Processed")
    return {"TemplateBody": "" if is_empty else source, "StagesAvailable": ["Original", "Processed"]}


@action(f"StackName {TEMPLATE} TemplateSummaryConfig")
def get_template_summary(stacks: Stacks, given: Members) -> Members:
    is_lenient = given.get("TemplateSummaryConfig", {}).get("TreatUnrecognizedResourceTypesAsWarnings")
    if given.get("StackName"):
        definition = find(stacks, given).definition
        return views.template_summary(definition.template, definition.document["Resources"])
    template = actions.template(stacks, given)
    if is_lenient and not template.needs_expansion:
        check_section(template.document, "Resources")
        if unknown := unknown_types(resources := template.document["Resources"], template):
            warnings = {"UnrecognizedResourceTypes": sorted(set(unknown.values()))}
            return views.template_summary(template, resources) | {"Warnings": warnings}
    return views.template_summary(template, definitions.check_unbound(stacks.registry, template))


@action(TEMPLATE)
def validate_template(stacks: Stacks, given: Members) -> Members:
    template = actions.template(stacks, given)
    return views.template_summary(template, definitions.check_unbound(stacks.registry, template))


@action("NextToken")
def describe_account_limits(stacks: Stacks, given: Members) -> Members:
    limits = {"StackLimit": MAX_STACKS, "StackOutputsLimit": MAX_ENTRIES["Outputs"], "ConcurrentResourcesLimit": 2500}
    return page(stacks, given, "AccountLimits", list(limits), str, lambda name: {"Name": name, "Value": limits[name]})


@action("Type TypeName Arn")
def describe_type(stacks: Stacks, given: Members) -> Members:
    if not (name := given.get("TypeName") or given.get("Arn", "").rpartition("/")[2].replace("-", "::")):
        raise Refusal("CFNRegistryException", "Either Arn, or Type and TypeName, must be specified.")
    if given.get("Type", "RESOURCE") != "RESOURCE" or schemas.is_custom(name) or not (schema := schemas.find(name)):
        raise Refusal("TypeNotFoundException", f"The type '{name:.200}' cannot be found.", 404)
    scope = stacks.registry.client.scope
    return {
        "Arn": scope._replace(account="").arn("cloudformation", f"type/resource/{name.replace('::', '-')}"),
        "Type": "RESOURCE",
        "TypeName": name,
        "Schema": json.dumps({"description": name} | schema.document),
        "ProvisioningType": "FULLY_MUTABLE" if "update" in schema.document.get("handlers", {}) else "IMMUTABLE",
        "DeprecatedStatus": "LIVE",
        "Visibility": "PUBLIC",
        "IsDefaultVersion": True,
    }
