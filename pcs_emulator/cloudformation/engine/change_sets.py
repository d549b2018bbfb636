"""Creating, executing and deleting change sets."""

import dataclasses
from contextlib import suppress
from typing import Any

from pcs_emulator.cloudformation.engine import definitions, nesting
from pcs_emulator.cloudformation.engine.plan import NAME_CHECK, PROPERTY_CHECK, Plan
from pcs_emulator.cloudformation.engine.stacks import LEFT_FAILED, UPDATABLE, Stacks, Submission, check_updatable
from pcs_emulator.cloudformation.errors import ResourceError, ValidationError
from pcs_emulator.cloudformation.language.intrinsics import first_unknown
from pcs_emulator.cloudformation.records import ChangeSet, Definition, Desired, Stack, StackOperation
from pcs_emulator.kernel.errors import Refusal

MAX_CHANGE_SETS = 1000
_NO_CHANGES = "The submitted information didn't contain changes. Submit different information to create a change set."
_HOOKS = {
    PROPERTY_CHECK: "AWS::EarlyValidation::PropertyValidation",
    NAME_CHECK: "AWS::EarlyValidation::ResourceExistenceCheck",
}
_ATTRIBUTES = {"TemplateBody": "Template", "TemplateURL": "Template", "UsePreviousTemplate": "Template"}


def create(
    stacks: Stacks, request: dict[str, Any], submission: Submission, execution: StackOperation
) -> tuple[Stack, ChangeSet]:
    registry, stack_name, name = stacks.registry, request["StackName"], request["ChangeSetName"]
    stack, creates = registry.get(stack_name), execution.type == "CREATE_STACK"
    if not creates and not stack:
        raise ValidationError(f"Stack [{stack_name}] does not exist")
    if stack and creates and stack.status != "REVIEW_IN_PROGRESS":
        raise ValidationError(
            f"Stack [{stack_name}] already exists and cannot be created again with the changeSet [{name}]."
        )
    if stack and not creates:
        check_updatable(stack, UPDATABLE + LEFT_FAILED)
    if stack and (earlier := _repeated(stack, request)):
        return stack, earlier
    definition = stacks.define(stack, submission) if stack else None
    stack = stack or stacks.new_stack(stack_name, submission)
    if len(stack.change_sets) >= MAX_CHANGE_SETS:
        raise Refusal("LimitExceededException", f"A stack may have at most {MAX_CHANGE_SETS} change sets.")
    # AWS holds only an update to ResourceTypes.
    plan = stacks.plan(
        stack,
        definition or stack.definition,
        dataclasses.replace(submission, allowed_types=None) if creates else submission,
    )
    if request.get("ImportExistingResources") and any(finding.check == NAME_CHECK for finding in plan.findings):
        raise Refusal("NotImplemented", "A resource's name is taken, and importing resources is not implemented.")

    if not definition:
        registry.live[stack.name] = stack
        registry.set_status(stack, "REVIEW_IN_PROGRESS", "User Initiated")
    change_set = _store(stacks, stack, name, definition or stack.definition, plan, execution, request, None)
    change_set.options = submission.options
    return stack, change_set


def _repeated(stack: Stack, request: dict[str, Any]) -> ChangeSet | None:
    earlier = stack.change_sets.get(name := request["ChangeSetName"])
    if not earlier or earlier.is_deleted:
        return None
    members = [member for member in ("ClientToken", *_ATTRIBUTES, *request, *earlier.request) if member != "StackName"]
    differing = next((member for member in members if request.get(member) != earlier.request.get(member)), None)
    # The AWS CLI names change sets by the second, and here two deployments can fit into one.
    if earlier.execution_status != "AVAILABLE":
        return earlier if "ClientToken" in request and not differing else None
    if differing:
        attribute = _ATTRIBUTES.get(differing, differing)
        message = f"ChangeSet {name} cannot be created due to a mismatch with existing attribute {attribute}"
        raise Refusal("AlreadyExistsException", message)
    return earlier


def _store(
    stacks: Stacks,
    stack: Stack,
    name: str,
    definition: Definition,
    plan: Plan,
    execution: StackOperation,
    request: dict[str, Any],
    parent: ChangeSet | None,
) -> ChangeSet:
    now, findings = stacks.registry.now, plan.findings if execution.validates else []
    own = StackOperation("CREATE_CHANGESET", request.get("ClientToken"), started=now, ended=now, findings=findings)
    change_set_id, changes = stacks.registry.new_id("changeSet", name), list(plan.changes.values())
    change_set = ChangeSet(
        change_set_id, name, request.get("Description"), definition, changes, now, own, execution, {}, request
    )
    stack.change_sets[name], change_set.parent = change_set, parent
    if definition.failure:
        change_set.failure, change_set.changes = definition.failure.message, []
    elif findings:
        hooks = ", ".join(dict.fromkeys(_HOOKS[finding.check] for finding in findings))
        change_set.failure = (
            f"The following hook(s)/validation failed: [{hooks}]. "
            "To troubleshoot Early Validation errors, use the DescribeEvents API for detailed failure information."
        )
    elif plan.is_empty and stack.status in UPDATABLE:
        change_set.failure = _NO_CHANGES
    own.has_failed = bool(change_set.failure)
    if change_set.failure or parent:
        change_set.execution_status = "UNAVAILABLE"
    if request.get("IncludeNestedStacks"):
        _add_nested(stacks, stack, plan, change_set)
    return change_set


def _add_nested(stacks: Stacks, stack: Stack, plan: Plan, parent: ChangeSet) -> None:
    """For each nested stack that exists and whose new properties are known."""
    for change in parent.changes:
        resource, values = stack.resources.get(change.logical_id), plan.values.get(change.logical_id)
        if change.action == "Modify" and resource and (child := resource.nested) and not first_unknown(values):
            desired = Desired(
                dict(values or {}), definitions.inherited_tags(stack, parent.definition, change.logical_id)
            )
            with suppress(Refusal, ResourceError, KeyError):
                definition = nesting.define(stacks.registry, stack, child.id, desired, parent.definition.capabilities)
                nested = Plan(stacks.registry, child, definition)
                name = f"{parent.name:.100}-{change.logical_id:.27}"
                change.change_set_id = _store(
                    stacks, child, name, definition, nested, parent.execution, parent.request, parent
                ).id


def execute(stacks: Stacks, stack: Stack, change_set: ChangeSet, operation: StackOperation) -> None:
    if change_set.execution_status != "AVAILABLE":
        status = "status of [FAILED]" if change_set.failure else f"execution status of [{change_set.execution_status}]"
        raise Refusal(
            "InvalidChangeSetStatus", f"ChangeSet [{change_set.id}] cannot be executed in its current {status}"
        )
    check_updatable(stack, (*UPDATABLE, *LEFT_FAILED, "REVIEW_IN_PROGRESS"))
    plan = Plan(stacks.registry, stack, change_set.definition)
    change_set.execution_status, stack.updated = "EXECUTE_IN_PROGRESS", stacks.registry.now
    for member in stack.family():
        member.change_sets = {change_set.name: change_set} if member is stack else {}
    stacks.start(stack, change_set.definition, plan, change_set.options | {"ChangeSetId": change_set.id}, operation)

    def finish() -> None:
        change_set.execution_status = "EXECUTE_FAILED" if operation.has_failed else "EXECUTE_COMPLETE"

    assert stack.task
    stack.task.waiters.append(finish)


def delete(stack: Stack, change_set: ChangeSet) -> None:
    if change_set.execution_status == "EXECUTE_IN_PROGRESS":
        message = f"Cannot delete ChangeSet in execution status {change_set.execution_status}"
        raise Refusal("InvalidChangeSetStatus", message)
    change_set.is_deleted = True
    for member in stack.family():  # One that was executed stays known to ExecuteChangeSet.
        member.change_sets = {
            name: each for name, each in member.change_sets.items() if each.was_executed or not each.root.is_deleted
        }
