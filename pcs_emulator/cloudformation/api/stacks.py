"""The actions that change stacks."""

from pcs_emulator.cloudformation.api.request import BRACKETED, COLON, StackRequest
from pcs_emulator.cloudformation.engine import stack_policy
from pcs_emulator.cloudformation.errors import ValidationError
from pcs_emulator.cloudformation.records import Members
from pcs_emulator.cloudformation.signals import Received


def _policy(request: StackRequest, stem: str = "StackPolicy") -> str | None:
    if (text := request.body_or_url(stem)) is not None:
        stack_policy.statements(text)
    return text


def create_stack(request: StackRequest) -> Members:
    operation = request.operation("CREATE_STACK")
    policy = _policy(request)
    submission = request.submission("TimeoutInMinutes", "EnableTerminationProtection", "RetainExceptOnCreate")
    stack = request.stacks.create(request["StackName"], submission, operation)
    stack.policy = policy
    return {"StackId": stack.id, "OperationId": operation.id}


def update_stack(request: StackRequest) -> Members:
    stack = request.find_stack(BRACKETED)
    operation = request.operation("UPDATE_STACK")
    policy = _policy(request)
    operation.policy = _policy(request, "StackPolicyDuringUpdate")
    request.stacks.update(stack, request.submission("RetainExceptOnCreate"), operation)
    if policy and stack.task:  # It holds from the next update on.
        stack.task.waiters.append(lambda: setattr(stack, "policy", policy))
    return {"StackId": stack.id, "OperationId": operation.id}


def delete_stack(request: StackRequest) -> None:
    if stack := request.registry.get(request["StackName"]):
        operation = request.operation("DELETE_STACK")
        retained = tuple(request.get("RetainResources", ()))
        request.stacks.delete(stack, operation, request["StackName"], retained, request.options("DeletionMode"))


def rollback_stack(request: StackRequest) -> Members:
    stack = request.find_stack(BRACKETED)
    operation = request.operation("ROLLBACK")
    request.stacks.roll_back(stack, operation, request.options())
    return {"StackId": stack.id, "OperationId": operation.id}


def cancel_update_stack(request: StackRequest) -> None:
    request.stacks.cancel_update(request.find_stack(BRACKETED), request.get("ClientRequestToken"))


def continue_update_rollback(request: StackRequest) -> None:
    stack = request.find_stack(COLON)
    to_skip = request.get("ResourcesToSkip", [])
    force = request.get("ForceRollback", False)
    if to_skip and force:
        raise ValidationError("ForceRollback and ResourcesToSkip cannot both be specified.")
    request.stacks.continue_rollback(stack, request.operation("CONTINUE_ROLLBACK"), request.options(), to_skip, force)


def update_termination_protection(request: StackRequest) -> Members:
    stack = request.find_stack(BRACKETED, may_be_deleted=False)
    if stack.parent:
        raise ValidationError(f"Stack [{stack.name}] is nested, so it has the termination protection of its root.")
    stack.options["EnableTerminationProtection"] = request["EnableTerminationProtection"]
    return {"StackId": stack.id}


def set_stack_policy(request: StackRequest) -> None:
    stack = request.find_stack(COLON, may_be_deleted=False)
    if (policy := _policy(request)) is None:
        raise ValidationError("Either StackPolicyBody or StackPolicyURL must be specified.")
    stack.policy = policy


def signal_resource(request: StackRequest) -> None:
    """AWS accepts a signal that nothing waits for."""
    resource = request.find_stack("Stack {} does not exist").resources.get(request["LogicalResourceId"])
    if resource and resource.signals:
        resource.signals.add(request["UniqueId"], Received(request["Status"] == "SUCCESS"))
