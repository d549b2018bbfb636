"""Creating, executing and deleting change sets."""

from contextlib import suppress

from pcs_emulator.cloudformation.engine import definitions, nesting
from pcs_emulator.cloudformation.engine.plan import NAME_CHECK, PROPERTY_CHECK, Plan
from pcs_emulator.cloudformation.engine.registry import Registry
from pcs_emulator.cloudformation.engine.stacks import LEFT_FAILED, UPDATABLE, Stacks, Submission, check_updatable
from pcs_emulator.cloudformation.errors import ResourceError, ValidationError
from pcs_emulator.cloudformation.language.intrinsics import first_unknown
from pcs_emulator.cloudformation.records import ChangeSet, Desired, Members, Stack, StackOperation
from pcs_emulator.kernel.errors import Refusal

MAX_CHANGE_SETS = 1000
_NO_CHANGES = "The submitted information didn't contain changes. Submit different information to create a change set."
_HOOKS = {
    PROPERTY_CHECK: "AWS::EarlyValidation::PropertyValidation",
    NAME_CHECK: "AWS::EarlyValidation::ResourceExistenceCheck",
}
_ATTRIBUTES = {"TemplateBody": "Template", "TemplateURL": "Template", "UsePreviousTemplate": "Template"}


def create(stacks: Stacks, request: Members, submission: Submission) -> ChangeSet:
    registry = stacks.registry
    stack_name = request["StackName"]
    name = request["ChangeSetName"]
    creates = request.get("ChangeSetType") == "CREATE"
    if stack := registry.get(stack_name):
        if not creates:
            check_updatable(stack, UPDATABLE + LEFT_FAILED)
        elif stack.status != "REVIEW_IN_PROGRESS":
            message = f"Stack [{stack_name}] already exists and cannot be created again with the changeSet [{name}]."
            raise ValidationError(message)
        if earlier := _repeated(stack, request):
            return earlier
        definition = stacks.define(stack, submission)
    elif creates:
        stack = stacks.new_stack(stack_name, submission)
        definition = stack.definition
    else:
        raise ValidationError(f"Stack [{stack_name}] does not exist")
    if len(stack.change_sets) >= MAX_CHANGE_SETS:
        raise Refusal("LimitExceededException", f"A stack may have at most {MAX_CHANGE_SETS} change sets.")
    # AWS holds only an update to ResourceTypes.
    plan = stacks.plan(stack, definition, None if creates else submission.allowed_types)
    if request.get("ImportExistingResources") and any(finding.check == NAME_CHECK for finding in plan.findings):
        raise Refusal("NotImplemented", "A resource's name is taken, and importing resources is not implemented.")

    if stack.name not in registry.live:
        registry.live[stack.name] = stack
        registry.set_status(stack, "REVIEW_IN_PROGRESS", "User Initiated")
    change_set = _store(registry, plan, name, request, None)
    change_set.options = submission.options
    return change_set


def _repeated(stack: Stack, request: Members) -> ChangeSet | None:
    earlier = stack.change_sets.get(request["ChangeSetName"])
    if not earlier or earlier.is_deleted:
        return None
    members = [member for member in ("ClientToken", *_ATTRIBUTES, *request, *earlier.request) if member != "StackName"]
    differing = next((member for member in members if request.get(member) != earlier.request.get(member)), None)
    # The AWS CLI names change sets by the second, and here two deployments can fit into one.
    if earlier.execution_status != "AVAILABLE":
        return earlier if "ClientToken" in request and not differing else None
    if differing:
        attribute = _ATTRIBUTES.get(differing, differing)
        message = f"ChangeSet {earlier.name} cannot be created due to a mismatch with existing attribute {attribute}"
        raise Refusal("AlreadyExistsException", message)
    return earlier


def _store(registry: Registry, plan: Plan, name: str, request: Members, parent: ChangeSet | None) -> ChangeSet:
    now = registry.time_for(plan.stack)
    creation = StackOperation("CREATE_CHANGESET", request.get("ClientToken"), started=now, ended=now)
    if not request.get("DisableValidation"):
        creation.findings = plan.findings
    changes = [] if plan.definition.failure else list(plan.changes.values())
    change_set_id = registry.new_id("changeSet", name)
    change_set = ChangeSet(change_set_id, name, plan.stack, plan.definition, changes, creation, request, parent=parent)
    plan.stack.change_sets[name] = change_set
    if plan.definition.failure:
        change_set.failure = plan.definition.failure.message
    elif creation.findings:
        hooks = ", ".join(dict.fromkeys(_HOOKS[finding.check] for finding in creation.findings))
        change_set.failure = (
            f"The following hook(s)/validation failed: [{hooks}]. "
            "To troubleshoot Early Validation errors, use the DescribeEvents API for detailed failure information."
        )
    elif plan.is_empty and plan.stack.status in UPDATABLE:
        change_set.failure = _NO_CHANGES
    creation.has_failed = bool(change_set.failure)
    if change_set.failure or parent:
        change_set.execution_status = "UNAVAILABLE"
    if request.get("IncludeNestedStacks"):
        _add_nested(registry, plan, change_set)
    return change_set


def _add_nested(registry: Registry, plan: Plan, parent: ChangeSet) -> None:
    """For each nested stack that exists and whose new properties are known."""
    for change in parent.changes:
        child = change.action == "Modify" and plan.stack.resources[change.logical_id].nested
        values = plan.values.get(change.logical_id)
        if child and not first_unknown(values):
            tags = definitions.inherited_tags(plan.stack, plan.definition, change.logical_id)
            desired = Desired(dict(values or {}), tags)
            name = f"{parent.name:.100}-{change.logical_id:.27}"
            with suppress(Refusal, ResourceError, KeyError):
                definition = nesting.define(registry, plan.stack, child.id, desired, plan.definition.capabilities)
                nested = _store(registry, Plan(registry, child, definition), name, parent.request, parent)
                change.change_set_id = nested.id


def execute(stacks: Stacks, change_set: ChangeSet, operation: StackOperation) -> None:
    if change_set.execution_status != "AVAILABLE":
        status = "status of [FAILED]" if change_set.failure else f"execution status of [{change_set.execution_status}]"
        message = f"ChangeSet [{change_set.id}] cannot be executed in its current {status}"
        raise Refusal("InvalidChangeSetStatus", message)
    stack = change_set.stack
    check_updatable(stack, (*UPDATABLE, *LEFT_FAILED, "REVIEW_IN_PROGRESS"))
    plan = Plan(stacks.registry, stack, change_set.definition)
    change_set.execution_status = "EXECUTE_IN_PROGRESS"
    stack.updated = stacks.registry.time_for(stack)
    for member in stack.family():
        member.change_sets = {change_set.name: change_set} if member is stack else {}
    stacks.start(plan, change_set.options | {"ChangeSetId": change_set.id}, operation)

    def finish() -> None:
        change_set.execution_status = "EXECUTE_FAILED" if operation.has_failed else "EXECUTE_COMPLETE"

    assert stack.task
    stack.task.waiters.append(finish)


def delete(change_set: ChangeSet) -> None:
    if change_set.execution_status == "EXECUTE_IN_PROGRESS":
        raise Refusal("InvalidChangeSetStatus", "Cannot delete ChangeSet in execution status EXECUTE_IN_PROGRESS")
    change_set.is_deleted = True
    for member in change_set.stack.family():
        for name, other in list(member.change_sets.items()):
            if other.root.is_deleted and not other.was_executed:  # One that was stays known to ExecuteChangeSet.
                del member.change_sets[name]
