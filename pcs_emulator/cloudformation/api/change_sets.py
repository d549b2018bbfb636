"""The actions on change sets."""

from functools import partial

from pcs_emulator.cloudformation.api import views
from pcs_emulator.cloudformation.api.request import BRACKETED, StackRequest
from pcs_emulator.cloudformation.engine import change_sets
from pcs_emulator.cloudformation.errors import ValidationError
from pcs_emulator.cloudformation.records import Members
from pcs_emulator.kernel.errors import Refusal


def create_change_set(request: StackRequest) -> Members:
    if request.get("ChangeSetType") == "IMPORT":
        raise Refusal("NotImplemented", "Change sets of the type IMPORT are not implemented.")
    if request.get("OnStackFailure") == "DELETE" and request.get("ChangeSetType") != "CREATE":
        raise ValidationError("OnStackFailure parameter can only be specified to DELETE when ChangeSetType is CREATE.")
    change_set = change_sets.create(request.stacks, request.data, request.submission())
    return {"Id": change_set.id, "StackId": change_set.stack.id}


def describe_change_set(request: StackRequest) -> Members:
    change_set = request.find_change_set()
    masked = change_set.definition.masked if request.get("IncludePropertyValues") else None
    show = partial(views.resource_change, masked)
    changes = request.page("Changes", change_set.changes, lambda change: change.logical_id, show)
    return views.change_set_details(change_set) | changes


def describe_change_set_hooks(request: StackRequest) -> Members:
    """No hook can be registered, so there is none for any resource."""
    names = views.change_set_names(request.find_change_set())
    return {**names, "Status": "PLANNED", **request.page("Hooks", [], str, str)}


def execute_change_set(request: StackRequest) -> None:
    change_set = request.find_change_set(may_be_deleted=True)
    if "DisableRollback" in request and "OnStackFailure" in change_set.request:
        raise ValidationError(
            "Either DisableRollback or OnStackFailure can be specified, but not both. "
            "Validation error as OnStackFailure parameter was specified during CreateChangeSet."
        )
    kind = change_set.request.get("ChangeSetType", "UPDATE")
    change_sets.execute(request.stacks, change_set, request.operation(f"{kind}_STACK", change_set))


def delete_change_set(request: StackRequest) -> None:
    try:
        change_sets.delete(request.find_change_set())
    except Refusal as refusal:
        if refusal.code != "ChangeSetNotFound":
            raise


def list_change_sets(request: StackRequest) -> Members:
    stack = request.find_stack(BRACKETED)
    waiting = [change_set for change_set in stack.change_sets.values() if not change_set.was_executed]
    return request.page("Summaries", waiting, lambda change_set: change_set.id, views.change_set_summary)
