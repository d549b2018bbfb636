"""The actions that change stacks."""

from pcs_emulator.cloudformation.api import actions
from pcs_emulator.cloudformation.api.actions import BRACKETED, COLON, DEPLOYMENT, action, find, once
from pcs_emulator.cloudformation.api.query import Members
from pcs_emulator.cloudformation.engine import stack_policy
from pcs_emulator.cloudformation.engine.stacks import Stacks
from pcs_emulator.cloudformation.errors import ValidationError
from pcs_emulator.cloudformation.records import Stack
from pcs_emulator.cloudformation.signals import Received

_POLICY = "StackPolicyBody StackPolicyURL"
_ROLLBACK = "ClientRequestToken DisableRollback RetainExceptOnCreate"


def _policy(stacks: Stacks, given: Members, stem: str = "StackPolicy") -> str | None:
    if (text := actions.text_or_url(stacks, given, stem)) is not None:
        stack_policy.statements(text)
    return text


def _started(stack: Stack) -> Members:
    return {"StackId": stack.id, "OperationId": stack.operation.id}


@action(f"StackName {DEPLOYMENT} {_POLICY} {_ROLLBACK} OnFailure TimeoutInMinutes EnableTerminationProtection")
def create_stack(stacks: Stacks, given: Members) -> Members:
    def create() -> Members:
        operation, policy = actions.operation("CREATE_STACK", given), _policy(stacks, given)
        options = ("TimeoutInMinutes", "EnableTerminationProtection", "RetainExceptOnCreate")
        stack = stacks.create(given["StackName"], actions.submission(stacks, given, True, *options), operation)
        stack.policy = policy
        return _started(stack)

    return once(stacks, stacks.registry.get(given["StackName"]), given, "CreateStack", create)


@action(
    f"StackName {DEPLOYMENT} {_POLICY} {_ROLLBACK} UsePreviousTemplate StackPolicyDuringUpdateBody "
    "StackPolicyDuringUpdateURL"
)
def update_stack(stacks: Stacks, given: Members) -> Members:
    def update() -> Members:
        operation, policy = actions.operation("UPDATE_STACK", given), _policy(stacks, given)
        operation.policy = _policy(stacks, given, "StackPolicyDuringUpdate")
        stacks.update(stack, actions.submission(stacks, given, True, "RetainExceptOnCreate"), operation)
        if policy and stack.task:
            stack.task.waiters.append(lambda: setattr(stack, "policy", policy))
        return _started(stack)

    stack = find(stacks, given, BRACKETED)
    return once(stacks, stack, given, "UpdateStack", update)


@action("StackName RetainResources RoleARN ClientRequestToken DeletionMode DeploymentConfig")
def delete_stack(stacks: Stacks, given: Members) -> Members:
    def delete() -> Members:
        if stack:
            operation, options = (
                actions.operation("DELETE_STACK", given),
                actions.options(stacks, given, "DeletionMode"),
            )
            stacks.delete(stack, operation, given["StackName"], tuple(given.get("RetainResources", ())), options)
        return {}

    stack = stacks.registry.get(given["StackName"])
    return once(stacks, stack, given, "DeleteStack", delete)


@action("StackName RoleARN ClientRequestToken RetainExceptOnCreate DeploymentConfig")
def rollback_stack(stacks: Stacks, given: Members) -> Members:
    def roll_back() -> Members:
        stacks.roll_back(stack, actions.operation("ROLLBACK", given), actions.options(stacks, given))
        return _started(stack)

    stack = find(stacks, given, BRACKETED)
    return once(stacks, stack, given, "RollbackStack", roll_back)


@action("StackName ClientRequestToken")
def cancel_update_stack(stacks: Stacks, given: Members) -> Members:
    def cancel() -> Members:
        stacks.cancel_update(stack, given.get("ClientRequestToken"))
        return {}

    stack = find(stacks, given, BRACKETED)
    return once(stacks, stack, given, "CancelUpdateStack", cancel)


@action("StackName RoleARN ResourcesToSkip ClientRequestToken ForceRollback")
def continue_update_rollback(stacks: Stacks, given: Members) -> Members:
    def go_on() -> Members:
        skipped, force = given.get("ResourcesToSkip", []), bool(given.get("ForceRollback"))
        if skipped and force:
            raise ValidationError("ForceRollback and ResourcesToSkip cannot both be specified.")
        stacks.continue_rollback(
            stack, actions.operation("CONTINUE_ROLLBACK", given), actions.options(stacks, given), skipped, force
        )
        return {}

    stack = find(stacks, given, COLON)
    return once(stacks, stack, given, "ContinueUpdateRollback", go_on)


@action("StackName EnableTerminationProtection")
def update_termination_protection(stacks: Stacks, given: Members) -> Members:
    stack = find(stacks, given, BRACKETED, may_be_deleted=False)
    if stack.parent:
        raise ValidationError(f"Stack [{stack.name}] is nested, so it has the termination protection of its root.")
    stack.options["EnableTerminationProtection"] = given["EnableTerminationProtection"]
    return {"StackId": stack.id}


@action(f"StackName {_POLICY}")
def set_stack_policy(stacks: Stacks, given: Members) -> Members:
    stack = find(stacks, given, COLON, may_be_deleted=False)
    if (policy := _policy(stacks, given)) is None:
        raise ValidationError("Either StackPolicyBody or StackPolicyURL must be specified.")
    stack.policy = policy
    return {}


@action("StackName LogicalResourceId UniqueId Status")
def signal_resource(stacks: Stacks, given: Members) -> Members:
    """AWS accepts a signal that nothing waits for."""
    resource = find(stacks, given, "Stack {} does not exist").resources.get(given["LogicalResourceId"])
    unique_id, signal = given["UniqueId"], Received(given["Status"] == "SUCCESS")
    if resource and resource.signals:
        resource.signals.add(unique_id, signal)
    return {}
