"""The actions on change sets."""

from pcs_emulator.cloudformation.api import actions, views
from pcs_emulator.cloudformation.api.actions import BRACKETED, DEPLOYMENT, action, find, once, page
from pcs_emulator.cloudformation.api.query import Members
from pcs_emulator.cloudformation.engine import change_sets
from pcs_emulator.cloudformation.engine.stacks import Stacks
from pcs_emulator.cloudformation.errors import ValidationError
from pcs_emulator.cloudformation.records import ChangeSet, Stack
from pcs_emulator.kernel.errors import Refusal


def find_change_set(stacks: Stacks, given: Members, may_be_deleted: bool = False) -> tuple[Stack, ChangeSet]:
    name, is_named = given["ChangeSetName"], bool(given.get("StackName"))
    if not (is_named or name.startswith("arn:")):
        raise ValidationError("StackName must be specified if ChangeSetName is not specified as an ARN.")
    for stack in stacks.registry.live.values() if name.startswith("arn:") else [find(stacks, given, BRACKETED)]:
        for change_set in stack.change_sets.values():
            if name in (change_set.id, change_set.name) and (may_be_deleted or not change_set.is_deleted):
                return stack, change_set
    raise Refusal("ChangeSetNotFound", f"ChangeSet [{name}] does not exist", 404)


@action(
    f"StackName ChangeSetName ChangeSetType {DEPLOYMENT} UsePreviousTemplate ClientToken Description OnStackFailure "
    "IncludeNestedStacks ImportExistingResources"
)
def create_change_set(stacks: Stacks, given: Members) -> Members:
    kind = given.get("ChangeSetType", "UPDATE")
    if kind == "IMPORT":
        raise Refusal("NotImplemented", "Change sets of the type IMPORT are not implemented.")
    if given.get("OnStackFailure") == "DELETE" and kind != "CREATE":
        raise ValidationError("OnStackFailure parameter can only be specified to DELETE when ChangeSetType is CREATE.")
    execution = actions.operation(f"{kind}_STACK", given)
    stack, change_set = change_sets.create(stacks, given, actions.submission(stacks, given, False), execution)
    return {"Id": change_set.id, "StackId": stack.id}


@action("ChangeSetName StackName NextToken IncludePropertyValues")
def describe_change_set(stacks: Stacks, given: Members) -> Members:
    stack, change_set = find_change_set(stacks, given)
    masked = change_set.definition.masked if given.get("IncludePropertyValues") else None
    changes = page(
        stacks, given, "Changes", change_set.changes, lambda c: c.logical_id, lambda c: views.change(c, masked)
    )
    return views.change_set_details(stack, change_set) | changes


@action("ChangeSetName StackName NextToken LogicalResourceId")
def describe_change_set_hooks(stacks: Stacks, given: Members) -> Members:
    """No hook can be registered, so there is none for any resource."""
    stack, change_set = find_change_set(stacks, given)
    names = {
        "ChangeSetId": change_set.id,
        "ChangeSetName": change_set.name,
        "StackId": stack.id,
        "StackName": stack.name,
    }
    return names | {"Status": "PLANNED"} | page(stacks, given, "Hooks", [], str, str)


@action("ChangeSetName StackName ClientRequestToken DisableRollback RetainExceptOnCreate")
def execute_change_set(stacks: Stacks, given: Members) -> Members:
    def execute() -> Members:
        if given.get("DisableRollback") is not None and "OnStackFailure" in change_set.request:
            raise ValidationError(
                "Either DisableRollback or OnStackFailure can be specified, but not both. "
                "Validation error as OnStackFailure parameter was specified during CreateChangeSet."
            )
        operation = actions.operation(change_set.execution.type, change_set.request | given)
        operation.token, operation.retains_except_on_create = (
            given.get("ClientRequestToken"),
            bool(given.get("RetainExceptOnCreate")),
        )
        change_sets.execute(stacks, stack, change_set, operation)
        return {}

    stack, change_set = find_change_set(stacks, given, may_be_deleted=True)
    return once(stacks, stack, given, "ExecuteChangeSet", execute)


@action("ChangeSetName StackName")
def delete_change_set(stacks: Stacks, given: Members) -> Members:
    try:
        stack, change_set = find_change_set(stacks, given)
    except Refusal as refusal:
        if refusal.code != "ChangeSetNotFound":
            raise
    else:
        change_sets.delete(stack, change_set)
    return {}


@action("StackName NextToken")
def list_change_sets(stacks: Stacks, given: Members) -> Members:
    stack = find(stacks, given, BRACKETED)
    waiting = [each for each in stack.change_sets.values() if not each.was_executed]
    return page(
        stacks, given, "Summaries", waiting, lambda each: each.id, lambda each: views.change_set_summary(stack, each)
    )
