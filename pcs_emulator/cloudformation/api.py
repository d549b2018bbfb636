"""The operations of the CloudFormation API. Every listing fits one page."""

import json
from collections.abc import Callable

from pydantic.alias_generators import to_pascal

from pcs_emulator.cloudformation import definitions, query, views
from pcs_emulator.cloudformation.errors import ValidationError
from pcs_emulator.cloudformation.language import schemas
from pcs_emulator.cloudformation.language.template import Template, check_capabilities
from pcs_emulator.cloudformation.query import Given
from pcs_emulator.cloudformation.records import ChangeSet, Stack
from pcs_emulator.cloudformation.stacks import Stacks, Submission
from pcs_emulator.cloudformation.views import Members
from pcs_emulator.wire import Refusal, Reply, Request

_OPERATIONS: dict[str, Callable[[Stacks, Given], Members]] = {}


def serve(stacks: Stacks, request: Request) -> Reply:
    given = query.parse(request)
    if given.action not in _OPERATIONS:
        served = ", ".join(sorted(_OPERATIONS))
        raise Refusal(
            "NotImplemented", f"CloudFormation's {given.action:.100} is not implemented. These are: {served}."
        )
    return query.reply(given.action, _OPERATIONS[given.action](stacks, given))


def _operation(function: Callable[[Stacks, Given], Members]) -> Callable[[Stacks, Given], Members]:
    _OPERATIONS[to_pascal(function.__name__)] = function
    return function


def _required(value: str | None, member: str) -> str:
    if not value:
        raise ValidationError(
            f"1 validation error detected: Value at '{member}' failed to satisfy constraint: Member must not be null"
        )
    return value


def _stack(stacks: Stacks, given: Given) -> Stack:
    return stacks.registry.find(_required(given.stack_name, "stackName"))


def _template(stacks: Stacks, given: Given) -> Template:
    if (given.template_body is None) == (given.template_url is None):
        raise ValidationError("Either Template URL or Template Body must be specified.")
    if given.template_body is None:
        return Template(stacks.registry.client.read_url(given.template_url or ""))
    if len(given.template_body.encode()) > query.MAX_TEMPLATE_BODY:
        raise ValidationError(
            "1 validation error detected: Value at 'templateBody' failed to satisfy constraint: "
            f"Member must have length less than or equal to {query.MAX_TEMPLATE_BODY}"
        )
    return Template(given.template_body)


def _submission(stacks: Stacks, given: Given) -> Submission:
    template = None if given.use_previous_template else _template(stacks, given)
    if template and template.transforms and given.action != "CreateChangeSet":
        check_capabilities(["CAPABILITY_AUTO_EXPAND"], list(given.capabilities))
    options = {
        "NotificationARNs": given.notification_arns,
        "RoleARN": given.role_arn,
        "TimeoutInMinutes": given.timeout_in_minutes,
        "EnableTerminationProtection": given.enable_termination_protection,
    }
    return Submission(
        template,
        {p.parameter_key: None if p.use_previous_value else p.parameter_value for p in given.parameters},
        None if given.tags is None else {tag.key: tag.value for tag in given.tags},
        list(given.capabilities),
        {name: value for name, value in options.items() if value is not None},
    )


def _is_retry(stack: Stack | None, given: Given) -> bool:
    return bool(stack and given.client_request_token and stack.token == given.client_request_token)


@_operation
def create_stack(stacks: Stacks, given: Given) -> Members:
    if given.disable_rollback is not None and given.on_failure:
        raise ValidationError("You cannot specify both DisableRollback and OnFailure.")
    stack = stacks.registry.get(_required(given.stack_name, "stackName"))
    if not (stack and _is_retry(stack, given)):
        on_failure = given.on_failure or ("DO_NOTHING" if given.disable_rollback else "ROLLBACK")
        stack = stacks.create(given.stack_name, _submission(stacks, given), on_failure, given.client_request_token)
    return {"StackId": stack.id}


@_operation
def update_stack(stacks: Stacks, given: Given) -> Members:
    if not (stack := stacks.registry.get(_required(given.stack_name, "stackName"))):
        raise ValidationError(f"Stack [{given.stack_name}] does not exist")
    if not _is_retry(stack, given):
        stacks.update(stack, _submission(stacks, given), not given.disable_rollback, given.client_request_token)
    return {"StackId": stack.id}


@_operation
def delete_stack(stacks: Stacks, given: Given) -> Members:
    if stack := stacks.registry.get(_required(given.stack_name, "stackName")):
        stacks.delete(stack, given.retain_resources, given.deletion_mode != "STANDARD", given.client_request_token)
    return {}


@_operation
def cancel_update_stack(stacks: Stacks, given: Given) -> Members:
    stacks.cancel_update(_stack(stacks, given))
    return {}


@_operation
def continue_update_rollback(stacks: Stacks, given: Given) -> Members:
    stacks.continue_rollback(_stack(stacks, given), given.resources_to_skip)
    return {}


@_operation
def update_termination_protection(stacks: Stacks, given: Given) -> Members:
    stack = _stack(stacks, given)
    if stack.parent:
        raise ValidationError(f"Stack [{stack.name}] is nested, so it has the termination protection of its root.")
    stack.options["EnableTerminationProtection"] = bool(given.enable_termination_protection)
    return {"StackId": stack.id}


@_operation
def describe_stacks(stacks: Stacks, given: Given) -> Members:
    stacks.registry.client.state.timeline.note_poll()
    found = [_stack(stacks, given)] if given.stack_name else reversed(stacks.registry.live.values())
    return {"Stacks": [views.stack_details(stack) for stack in found]}


@_operation
def list_stacks(stacks: Stacks, given: Given) -> Members:
    every = sorted([*stacks.registry.deleted.values(), *stacks.registry.live.values()], key=lambda stack: stack.created)
    wanted = [stack for stack in reversed(every) if stack.status in (given.stack_status_filter or [stack.status])]
    summaries = [views.stack_summary(s) | {"TemplateDescription": s.definition.template.description} for s in wanted]
    return {"StackSummaries": summaries}


@_operation
def describe_stack_events(stacks: Stacks, given: Given) -> Members:
    if not (stack := stacks.registry.get(_required(given.stack_name, "stackName"))):
        raise ValidationError(f"Stack [{given.stack_name}] does not exist")
    return {"StackEvents": [views.event(stack, event) for event in reversed(stack.events)]}


@_operation
def describe_stack_resource(stacks: Stacks, given: Given) -> Members:
    stack, name = _stack(stacks, given), _required(given.logical_resource_id, "logicalResourceId")
    if not (resource := stack.resources.get(name)):
        raise ValidationError(f"Resource {name} does not exist for stack {stack.name}")
    metadata = resource.desired.metadata and json.dumps(resource.desired.metadata, default=str)
    return {"StackResourceDetail": views.resource(stack, resource, "LastUpdatedTimestamp") | {"Metadata": metadata}}


@_operation
def describe_stack_resources(stacks: Stacks, given: Given) -> Members:
    if physical_id := given.physical_resource_id:
        holders = (
            s for s in stacks.registry.live.values() if any(r.physical_id == physical_id for r in s.live_resources)
        )
        if not (stack := next(holders, None)):
            raise ValidationError(f"Stack for {physical_id} does not exist")
    else:
        stack = _stack(stacks, given)
    found = [resource for name, resource in stack.resources.items() if given.logical_resource_id in (None, name)]
    return {"StackResources": [views.resource(stack, resource, "Timestamp") for resource in found]}


@_operation
def list_stack_resources(stacks: Stacks, given: Given) -> Members:
    stack = _stack(stacks, given)
    return {
        "StackResourceSummaries": [views.resource(stack, r, "LastUpdatedTimestamp") for r in stack.resources.values()]
    }


@_operation
def list_exports(stacks: Stacks, given: Given) -> Members:
    exports = [(stack.id, *export) for stack in stacks.registry.live.values() for export in stack.exports.items()]
    return {"Exports": [dict(zip(("ExportingStackId", "Name", "Value"), export, strict=True)) for export in exports]}


@_operation
def list_imports(stacks: Stacks, given: Given) -> Members:
    if not (importers := stacks.registry.importers(_required(given.export_name, "exportName"))):
        raise ValidationError(f"Export '{given.export_name}' is not imported by any stack.")
    return {"Imports": [stack.name for stack in importers]}


def _change_set(stacks: Stacks, given: Given) -> tuple[Stack, ChangeSet]:
    name = _required(given.change_set_name, "changeSetName")
    for stack in stacks.registry.live.values() if name.startswith("arn:") else [_stack(stacks, given)]:
        for change_set in stack.change_sets.values():
            if name in (change_set.id, change_set.name):
                return stack, change_set
    raise Refusal("ChangeSetNotFound", f"ChangeSet [{name}] does not exist", 404)


@_operation
def create_change_set(stacks: Stacks, given: Given) -> Members:
    names = _required(given.stack_name, "stackName"), _required(given.change_set_name, "changeSetName")
    stack, change_set = stacks.create_change_set(
        *names, _submission(stacks, given), given.change_set_type == "CREATE", given.description, given.on_stack_failure
    )
    return {"Id": change_set.id, "StackId": stack.id}


@_operation
def describe_change_set(stacks: Stacks, given: Given) -> Members:
    return views.change_set_details(*_change_set(stacks, given))


@_operation
def execute_change_set(stacks: Stacks, given: Given) -> Members:
    stack, change_set = _change_set(stacks, given)
    if not _is_retry(stack, given):
        stacks.execute(stack, change_set, not given.disable_rollback, given.client_request_token)
    return {}


@_operation
def delete_change_set(stacks: Stacks, given: Given) -> Members:
    try:
        stack, change_set = _change_set(stacks, given)
    except Refusal as refusal:
        if refusal.code != "ChangeSetNotFound":
            raise
    else:
        del stack.change_sets[change_set.name]
    return {}


@_operation
def list_change_sets(stacks: Stacks, given: Given) -> Members:
    stack = _stack(stacks, given)
    waiting = [each for each in stack.change_sets.values() if not each.execution_status.startswith("EXECUTE")]
    return {"Summaries": [views.change_set_summary(stack, change_set) for change_set in waiting]}


@_operation
def get_template(stacks: Stacks, given: Given) -> Members:
    holder = _change_set(stacks, given)[1] if given.change_set_name else _stack(stacks, given)
    return {"TemplateBody": holder.definition.template.source, "StagesAvailable": ["Original", "Processed"]}


@_operation
def get_template_summary(stacks: Stacks, given: Given) -> Members:
    if not given.stack_name:
        return validate_template(stacks, given)
    definition = _stack(stacks, given).definition
    return views.template_summary(definition.template, definition.document["Resources"])


@_operation
def validate_template(stacks: Stacks, given: Given) -> Members:
    template = _template(stacks, given)
    return views.template_summary(template, definitions.check_unbound(stacks.registry, template))


@_operation
def describe_type(stacks: Stacks, given: Given) -> Members:
    name = _required(given.type_name or given.arn.rpartition("/")[2].replace("-", "::"), "typeName")
    if schemas.is_custom(name) or not (schema := schemas.find(name)):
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
